"""Every layer and model computes on a GPU what it computes on the host."""

import copy

import numpy as np
import pytest

from minivhred.backend import array_module, device_module, map_arrays, to_device, to_host
from minivhred.gradcheck.cases import library_cases

TOLERANCE = {np.float32: 1e-4, np.float64: 1e-10}


def leaves(tree):
    if isinstance(tree, (tuple, list)):
        return [leaf for item in tree for leaf in leaves(item)]
    return [] if tree is None else [tree]


def both_passes(case, device, dtype):
    """The outputs and all the gradients, on the host."""
    xp, rng = device_module(device), np.random.default_rng(0)

    def moved(tree):
        return to_device(
            map_arrays(lambda x: x.astype(dtype if x.dtype.kind == "f" else x.dtype), tree), xp
        )

    def random_like(y):
        if isinstance(y, (tuple, list)):
            items = [random_like(item) for item in y]
            return type(y)(*items) if hasattr(y, "_fields") else type(y)(items)
        return None if y is None else xp.asarray(rng.normal(size=y.shape), dtype)

    layer = copy.deepcopy(case.layer).to(device, dtype)
    keywords = {name: moved(x) for name, x in case.keywords.items() if isinstance(x, np.ndarray)}
    y, cache = layer.forward(*moved(case.inputs), **keywords)
    dx = layer.backward(random_like(y), cache)
    found = leaves([y, dx, [parameter.grad for parameter in layer.parameters().values()]])
    assert all(array_module(x) is xp and x.dtype == dtype for x in found)
    return [to_host(x) for x in found]


@pytest.mark.parametrize("case", library_cases(), ids=lambda case: case.name)
def test_forward_and_backward_match_the_host(gpu, case):
    for dtype, tolerance in TOLERANCE.items():
        found, expected = both_passes(case, gpu, dtype), both_passes(case, "cpu", dtype)
        for x, on_host in zip(found, expected, strict=True):
            np.testing.assert_allclose(x, on_host, rtol=tolerance, atol=tolerance)
