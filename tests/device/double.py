"""A strict stand-in for CuPy, backed by NumPy, so that the GPU's code is tested with no GPU.

It raises where CuPy would, and counts what would be slow. It is stricter in two ways: it offers
only what `allowed.py` lists, and no NumPy function accepts its arrays.
"""

from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import numpy as np

from tests.device import allowed


@dataclass
class Traffic:
    transfers: int = 0  # from the host to the device
    waits: int = 0  # the host stops until the device has caught up
    operations: int = 0  # every call and every indexing, even one that only makes a view

    def reset(self):
        self.transfers = self.waits = self.operations = 0


traffic = Traffic()


class DeviceArray:
    """Plays `cupy.ndarray`. There are no scalars: a single number is an array with no axes."""

    __slots__ = ("_host",)
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, host):
        self._host = np.asarray(host)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("A device array never becomes a host array implicitly. Use .get().")

    def __getattr__(self, name):
        if name not in allowed.ATTRIBUTES:
            raise AttributeError(f"The double's arrays have no {name!r}: see allowed.py.")
        return _wrap(getattr(self._host, name))

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index):
        return _wrap(self._host[_index(index)])

    def __setitem__(self, index, value):
        index = _index(index)
        self._host[index] = _scattered(value, index)

    def __repr__(self):
        return f"DeviceArray({self._host!r})"

    def get(self):
        traffic.waits += 1
        return self._host.copy()


def _wrap(result):
    if isinstance(result, list):
        return [_wrap(item) for item in result]
    return DeviceArray(result) if isinstance(result, (np.ndarray, np.generic)) else result


def _unwrap(argument):
    """Any argument, such as a shape or a list of arrays, as NumPy wants it."""
    if isinstance(argument, np.ndarray):
        raise TypeError("A host array was mixed with device arrays.")
    if isinstance(argument, (tuple, list)):
        return tuple(_unwrap(item) for item in argument)
    return argument._host if isinstance(argument, DeviceArray) else argument


def _operand(argument):
    """A device array or a plain number."""
    if isinstance(argument, (tuple, list)):
        raise TypeError("A list is not a device array.")
    return _unwrap(argument)


def _on_device(*arrays):
    if not all(isinstance(x, DeviceArray) for x in arrays):
        raise TypeError("This function takes only device arrays.")


def _index(index):
    """CuPy accepts an index from the host, and moves it. It must count a mask's True entries."""
    traffic.operations += 1
    parts = index if isinstance(index, tuple) else (index,)
    parts = [asarray(x) if isinstance(x, (list, tuple, np.ndarray)) else x for x in parts]
    traffic.waits += sum(isinstance(x, DeviceArray) and x.dtype == bool for x in parts)
    parts = _unwrap(parts)
    return parts if any(x is Ellipsis for x in parts) else (*parts, ...)  # x[0] is a view too


def _scattered(value, index):
    """To write a plain number through an array of indices, CuPy first moves it to the device."""
    if np.isscalar(value) and any(isinstance(part, np.ndarray) for part in index):
        traffic.transfers += 1
    return _operand(value)


def _strict(function, keywords=frozenset(), check=lambda *arguments: None):
    """NumPy's `function`, for device arrays. `check` sees the positional arguments first."""

    def on_device(*arguments, **named):
        if unknown := named.keys() - keywords:
            raise TypeError(f"The double's {function.__name__} takes no {unknown}: see allowed.py.")
        check(*arguments)
        traffic.operations += 1
        result = function(*_unwrap(arguments), **{key: _unwrap(x) for key, x in named.items()})
        for given in (*arguments, named.get("out")):  # `x += 1` and `out=x` give x itself
            if isinstance(given, DeviceArray) and result is given._host:
                return given
        return _wrap(result)

    return on_device


def _operands(*arguments):
    for argument in arguments:
        _operand(argument)


def _reader(name):
    def read(self, *arguments):
        traffic.waits += 1
        return getattr(self._host, name)(*arguments)

    return read


for _name, _keywords in allowed.METHODS.items():
    setattr(DeviceArray, _name, _strict(getattr(np.ndarray, _name), _keywords))
for _name in allowed.OPERATORS:
    setattr(DeviceArray, _name, _strict(getattr(np.ndarray, _name), check=_operands))
for _name in allowed.READERS:
    setattr(DeviceArray, _name, _reader(_name))


def asarray(a, dtype=None):
    if isinstance(a, DeviceArray):
        return a.astype(dtype or a.dtype, copy=False)
    host = np.array(a, dtype)
    if host.dtype.kind not in "biuf":
        raise ValueError(f"A device holds only numbers, not {host.dtype}.")
    traffic.transfers += 1
    return DeviceArray(host)


def _add_at(a, indices, b):
    _on_device(a)
    if a.dtype.kind != "f":
        raise TypeError("CuPy's add.at lacks several integer types, so the double takes floats.")
    indices = _index(indices)
    np.add.at(a._host, indices, _scattered(b, indices))


def _synchronize():
    traffic.waits += 1


def _where(condition, x, y):
    """With the condition alone, it would be `nonzero`, which waits."""
    return np.where(condition, x, y)


def make_module():
    """A new module to put in `sys.modules["cupy"]`."""
    cupy = ModuleType("cupy")
    for table, check in [
        (allowed.CREATORS, lambda *arguments: None),
        (allowed.UFUNCS, _operands),
        (allowed.JOINERS, lambda arrays, *rest: _on_device(*arrays)),
        (allowed.FUNCTIONS, lambda array, *rest: _on_device(array)),
    ]:
        for name, keywords in table.items():
            function = _where if name == "where" else getattr(np, name)
            setattr(cupy, name, _strict(function, keywords, check))
    for name in allowed.CONSTANTS:
        setattr(cupy, name, getattr(np, name))
    cupy.ndarray, cupy.asarray, cupy.add.at = DeviceArray, asarray, _add_at
    runtime = SimpleNamespace(getDeviceCount=lambda: 1, deviceSynchronize=_synchronize)
    cupy.cuda = SimpleNamespace(runtime=runtime)
    return cupy
