"""The double is worth something only if it refuses and counts."""

import copy

import numpy as np
import pytest

from minivhred.backend import array_module, device_module
from tests.device.double import traffic

HOST = np.arange(6, dtype=np.float32).reshape(2, 3)

# CuPy refuses these too, so they also run on a GPU.
MISTAKES = {
    "device + host": lambda xp, x: x + HOST,
    "host + device": lambda xp, x: HOST + x,
    "device += host": lambda xp, x: x.__iadd__(HOST),
    "device @ host": lambda xp, x: x @ HOST.T,
    "device + list": lambda xp, x: x + [1, 2, 3],  # noqa: RUF005
    "host into device": lambda xp, x: x.__setitem__(0, HOST[0]),
    "device into host": lambda xp, x: HOST.copy().__setitem__(0, x[0]),
    "device index of host": lambda xp, x: HOST[xp.arange(2)],
    "implicit conversion": lambda xp, x: np.asarray(x),
    "conversion in a list": lambda xp, x: np.array([x.sum(), x.sum()]),
    "function of host": lambda xp, x: xp.exp(HOST),
    "function of list": lambda xp, x: xp.exp([1.0]),
    "out on host": lambda xp, x: xp.exp(x, out=HOST.copy()),
    "joining host": lambda xp, x: xp.concatenate([x, HOST]),
    "joining a list": lambda xp, x: xp.concatenate([x[0], [1.0]]),
    "ufunc keyword": lambda xp, x: xp.exp(x, where=x > 0),
    "method keyword": lambda xp, x: x.max(initial=0),
    "missing function": lambda xp, x: xp.errstate,
    "missing method": lambda xp, x: x.resize,
}
COSTS = {  # transfers, waits
    "arithmetic": (lambda xp, x: xp.exp(x @ x.T).sum() * 2 > 1, 0, 0),
    "device index": (lambda xp, x: x[xp.arange(2), 1:], 0, 0),
    "fill": (lambda xp, x: x.__setitem__(slice(1), 0), 0, 0),
    "asarray of device": (lambda xp, x: xp.asarray(x), 0, 0),
    "asarray of host": (lambda xp, x: xp.asarray(HOST), 1, 0),
    "host index": (lambda xp, x: x[np.arange(2)], 1, 0),
    "list index": (lambda xp, x: x[:, [0, 2]], 1, 0),
    "scattered number": (lambda xp, x: xp.add.at(x, xp.arange(2), 1), 1, 0),
    "get": (lambda xp, x: x.get(), 0, 1),
    "float": (lambda xp, x: float(x.sum()), 0, 1),
    "int": (lambda xp, x: int(x[0, 0]), 0, 1),
    "bool": (lambda xp, x: bool(x.sum() > 0), 0, 1),
    "item": (lambda xp, x: x.sum().item(), 0, 1),
    "tolist": (lambda xp, x: x.tolist(), 0, 1),
    "format": (lambda xp, x: f"{x.sum():.1f}", 0, 1),
    "mask": (lambda xp, x: x[x > 2], 0, 1),
    "synchronize": (lambda xp, x: xp.cuda.runtime.deviceSynchronize(), 0, 1),
}


@pytest.fixture
def xp(gpu):
    return device_module(gpu)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_raises(xp, mistake):
    x = xp.asarray(HOST)
    with pytest.raises((TypeError, ValueError, AttributeError, IndexError)):
        MISTAKES[mistake](xp, x)


@pytest.mark.parametrize("name", COSTS)
def test_transfers_and_waits_are_counted(double, name):
    action, transfers, waits = COSTS[name]
    x = double.asarray(HOST)
    traffic.reset()
    action(double, x)
    assert (traffic.transfers, traffic.waits) == (transfers, waits)


def test_a_single_number_stays_on_the_device(xp):
    x = xp.asarray(HOST)
    for number in (
        x.sum(),
        x.max(),
        x[1, 2],
        x[0] @ x[1],
        xp.sqrt(x.sum()),
        np.float32(2) * x[0, 0],
    ):
        assert array_module(number) is xp
        assert isinstance(number, xp.ndarray)
        assert (number.shape, number.dtype) == ((), np.float32)


def test_the_two_sides_share_no_memory(xp):
    host = HOST.copy()
    x = xp.asarray(host)
    host += 1
    x.get()[...] = 0
    copy.deepcopy(x).fill(0)
    np.testing.assert_array_equal(x.get(), HOST)


def test_views_write_through(xp):
    x = xp.zeros((2, 3), np.float32)
    first, second = x
    first += 1
    xp.concatenate([first[:1] * 2, first[1:] * 3], out=second)
    xp.add.at(x.reshape(-1), xp.asarray([0, 0]), xp.ones(2, np.float32))
    assert x.tolist() == [[3, 1, 1], [2, 3, 3]]
