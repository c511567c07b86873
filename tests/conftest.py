"""Fixtures that every test folder shares."""

import pytest
from hypothesis import settings

from minivhred.backend import device_module
from minivhred.errors import InputError

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """The name of each device in turn."""
    try:
        device_module(request.param)
    except InputError as error:
        pytest.skip(f"no usable GPU: {error}")
    return request.param
