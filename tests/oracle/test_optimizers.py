"""The optimizers and clipping against PyTorch's."""

import numpy as np
import pytest
import torch

from minivhred.layers import Parameter
from minivhred.training import SGD, Adam, clip_gradients, gradient_norm
from minivhred.training.optimizers import decay_weights
from tests.oracle.compare import assert_same, tracked

SHAPES = [(3,), (4, 5), (300, 250)]  # the last takes several blocks of rows


def pairs(rng):
    ours = {str(shape): Parameter(rng.normal(size=shape)) for shape in SHAPES}
    return ours, tracked(*(parameter.value for parameter in ours.values()))


def give_gradients(ours, theirs, scale, rng):
    for parameter, tensor in zip(ours.values(), theirs):
        parameter.grad[...] = rng.normal(0, scale, tensor.shape)
        parameter.grad[rng.random(len(tensor)) < 0.5] = 0  # as for words that a batch lacks
        tensor.grad = torch.tensor(parameter.grad)


@pytest.mark.parametrize("scale", [1, 1e-8], ids=["usual", "as small as eps"])
@pytest.mark.parametrize(
    ("kind", "oracle"),
    [
        (SGD, lambda tensors: torch.optim.SGD(tensors)),
        (Adam, lambda tensors: torch.optim.Adam(tensors, betas=(0.9, 0.99), eps=1e-8)),
    ],
    ids=["sgd", "adam"],
)
def test_steps_at_a_changing_rate(kind, oracle, scale, rng):
    ours, theirs = pairs(rng)
    optimizer, expected = kind(ours), oracle(theirs)
    for rate in np.linspace(0.1, 0.01, 8).tolist():
        give_gradients(ours, theirs, scale, rng)
        optimizer.step(rate)
        expected.param_groups[0]["lr"] = rate
        expected.step()
    for parameter, tensor in zip(ours.values(), theirs):
        assert_same(parameter.value, tensor)


@pytest.mark.parametrize("limit", [1, 1e6], ids=["too long", "short enough"])
def test_clipping(limit, rng):
    """PyTorch divides by norm + 1e-6, so the gradients are large enough for that not to show."""
    ours, theirs = pairs(rng)
    give_gradients(ours, theirs, 100, rng)
    norm = gradient_norm(ours.values())
    clip_gradients(ours.values(), norm, limit)
    assert_same(norm, torch.nn.utils.clip_grad_norm_(theirs, limit))
    for parameter, tensor in zip(ours.values(), theirs):
        assert_same(parameter.grad, tensor.grad)


def test_weight_decay_is_adamws(rng):
    ours, theirs = pairs(rng)
    groups = [
        {"params": theirs[:1], "weight_decay": 0},
        {"params": theirs[1:], "weight_decay": 0.3},
    ]
    optimizer, expected = Adam(ours), torch.optim.AdamW(groups, 0.1, betas=(0.9, 0.99))
    for _ in range(3):
        give_gradients(ours, theirs, 1, rng)
        decay_weights(ours.values(), 0.1 * 0.3)
        optimizer.step(0.1)
        expected.step()
    for parameter, tensor in zip(ours.values(), theirs):
        assert_same(parameter.value, tensor)
