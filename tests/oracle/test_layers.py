"""The losses and attention against PyTorch's own functions."""

import numpy as np
import pytest
import torch

from minivhred import layers
from minivhred.layers import Gaussian
from minivhred.layers.base import normal
from tests.oracle.compare import (
    assert_same,
    assert_same_input_gradients,
    assert_same_weight_gradients,
    mirror_of,
    tracked,
    unsettle,
)

functional = torch.nn.functional


def both_backward(layer, y, cache, expected, rng):
    """Compare the outputs, send one random gradient back through both, and return our dx."""
    assert_same(y, expected)
    dy = rng.normal(size=y.shape)
    expected.backward(torch.from_numpy(dy))
    return layer.backward(dy, cache)


@pytest.mark.parametrize("scale", [1, 1000])
def test_softmax_cross_entropy(scale, rng):
    layer = layers.SoftmaxCrossEntropy()
    logits, targets = scale * rng.normal(size=(9, 5)), rng.integers(5, size=9)
    tensors = tracked(logits)
    expected = functional.cross_entropy(*tensors, torch.from_numpy(targets), reduction="none")
    dlogits = both_backward(layer, *layer.forward(logits, targets), expected, rng)
    assert_same_input_gradients([dlogits], tensors)


@pytest.mark.parametrize(("rows", "words", "scale"), [(9, 5, 1), (9, 5, 1000), (150, 3000, 1)])
def test_the_fused_output_layer(rows, words, scale, rng):
    """The largest takes several blocks of rows."""
    layer = unsettle(layers.SoftmaxOutput(normal((words, 4), 1, rng)), rng)
    x, targets = scale * rng.normal(size=(rows, 4)), rng.integers(words, size=rows)
    mirror, tensors = mirror_of(layer), tracked(x)
    logits = mirror(layer)(*tensors)
    expected = functional.cross_entropy(logits, torch.from_numpy(targets), reduction="none")
    assert_same(layer.logits(x), logits)
    dx = both_backward(layer, *layer.forward(x, targets), expected, rng)
    assert_same_input_gradients([dx], tensors)
    assert_same_weight_gradients(layer, mirror)


def gaussian(rng):
    return Gaussian(rng.normal(size=(5, 3)), rng.uniform(0.01, 3, (5, 3)))


def as_normal(mean, variance):
    return torch.distributions.Normal(mean, variance.sqrt())


def test_the_kl(rng):
    layer, q, p = layers.GaussianKL(), gaussian(rng), gaussian(rng)
    tensors = tracked(*q, *p)
    expected = torch.distributions.kl_divergence(as_normal(*tensors[:2]), as_normal(*tensors[2:]))
    dq, dp = both_backward(layer, *layer.forward(q, p), expected, rng)
    assert_same_input_gradients([*dq, *dp], tensors)


def test_the_gaussian_density(rng):
    q, z = gaussian(rng), rng.normal(size=(5, 3))
    assert_same(q.log_density(z), as_normal(*tracked(*q)).log_prob(torch.from_numpy(z)).sum(1))


def test_attention(rng):
    layer = unsettle(layers.Attention(4, 5, rng), rng)
    h, memory = rng.normal(size=(3, 2, 4)), rng.normal(size=(3, 6, 5))
    real = np.arange(6) < np.array([[6], [1], [3]])
    mirror, tensors = mirror_of(layer), tracked(h, memory)
    query, mask = mirror(layer.query)(tensors[0]), torch.from_numpy(real)[:, None]
    found = functional.scaled_dot_product_attention(query, tensors[1], tensors[1], mask, scale=1)
    expected = mirror(layer.mix)(torch.cat([found, tensors[0]], 2))
    gradients = both_backward(layer, *layer.forward(h, memory, real), expected, rng)
    assert_same_input_gradients(gradients, tensors)
    assert_same_weight_gradients(layer, mirror)


def test_a_sampled_softmax_is_the_full_one_with_the_others_struck_out(rng):
    layer = unsettle(layers.SoftmaxOutput(normal((30, 4), 1, rng), share=0.3), rng)
    x, targets = rng.normal(size=(9, 4)), rng.integers(30, size=9)
    shortlist, mirror, tensors = layer.draw(targets, rng), mirror_of(layer), tracked(x)
    log_count = np.full(30, -np.inf)
    log_count[shortlist.words], log_count[targets] = -np.log(0.3), 0
    logits = mirror(layer)(*tensors) + torch.from_numpy(log_count)
    expected = functional.cross_entropy(logits, torch.from_numpy(targets), reduction="none")
    dx = both_backward(layer, *layer.forward(x, targets, shortlist), expected, rng)
    assert_same_input_gradients([dx], tensors)
    assert_same_weight_gradients(layer, mirror)
