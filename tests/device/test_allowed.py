"""The double offers nothing that CuPy lacks. These need CuPy, which imports without a GPU."""

import inspect
import re

import pytest

from tests.device import allowed
from tests.device.double import DeviceArray, make_module


@pytest.fixture(scope="module")
def cupy():
    return pytest.importorskip("cupy", reason="CuPy is not installed", exc_type=ImportError)


def keywords_of(function):
    """A compiled function has no signature, but its docstring begins with one."""
    if inspect.isfunction(function):
        return set(inspect.signature(function).parameters)
    return set(re.findall(r"(\w+)(?=[=,)])", function.__doc__.strip().splitlines()[0]))


def test_cupy_has_every_name(cupy):
    double = make_module()
    for ours, real in [
        (double, cupy),
        (double.add, cupy.add),
        (double.cuda.runtime, cupy.cuda.runtime),
    ]:
        names = [name for name in vars(ours) if not name.startswith("_")]
        assert names
        assert [name for name in names if not hasattr(real, name)] == []


def test_its_arrays_have_every_name(cupy):
    names = {*vars(DeviceArray), *allowed.ATTRIBUTES} - {"_host", "__slots__", "__getattr__"}
    names -= {"__firstlineno__", "__static_attributes__", "__slotnames__"}  # added by Python
    assert [name for name in names if not hasattr(cupy.ndarray, name)] == []


def test_cupy_takes_every_keyword(cupy):
    functions = allowed.CREATORS | allowed.UFUNCS | allowed.JOINERS | allowed.FUNCTIONS
    for owner, table in [
        (cupy, functions | {"asarray": {"dtype"}}),
        (cupy.ndarray, allowed.METHODS),
    ]:
        for name, keywords in table.items():
            assert keywords <= keywords_of(getattr(owner, name)), name


def test_a_keyword_that_only_numpy_has_would_be_noticed(cupy):
    assert "where" not in keywords_of(cupy.exp)
    assert "initial" not in keywords_of(cupy.ndarray.max) | keywords_of(cupy.max)
