"""Fixtures that every test folder shares."""

import sys

import pytest
from hypothesis import settings

from minivhred.backend import device_module
from minivhred.errors import InputError
from tests.device.double import make_module

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def double(monkeypatch):
    """A stand-in for CuPy, which is what the device "cuda" means during the test."""
    monkeypatch.setitem(sys.modules, "cupy", make_module())
    return sys.modules["cupy"]


@pytest.fixture(params=["cpu", "double", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """The name of each device in turn: "cpu", "cuda" played by the double, and "cuda" itself."""
    return _prepare(request)


@pytest.fixture(params=["double", pytest.param("cuda", marks=pytest.mark.cuda)])
def gpu(request):
    """As `device`, without "cpu": for a test that compares a device with the host."""
    return _prepare(request)


def _prepare(request):
    if request.param == "double":
        request.getfixturevalue("double")
        return "cuda"
    try:
        device_module(request.param)
    except InputError as error:
        pytest.skip(f"no usable GPU: {error}")
    return request.param
