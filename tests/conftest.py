"""Fixtures that every test folder shares."""

import pytest

from minivhred.backend import device_module
from minivhred.errors import InputError


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """The name of each device in turn."""
    try:
        device_module(request.param)
    except InputError as error:
        pytest.skip(f"no usable GPU: {error}")
    return request.param
