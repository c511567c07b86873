"""A gradient check shows that a backward matches its forward. These show the forward is right."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minivhred import layers
from minivhred.backend import device_module, to_host
from minivhred.layers import Parameter

rng = np.random.default_rng(0)


def test_linear(device):
    layer = layers.Linear(2, 2, rng)
    layer.W.value[...], layer.b.value[...] = [[1, 2], [3, 4]], [10, 20]
    x = device_module(device).asarray(np.float32([[1, -1]]))
    assert to_host(layer.to(device).forward(x)[0]).tolist() == [[8, 18]]


def test_embedding_counts_a_repeated_id_each_time(device):
    layer, xp = layers.Embedding(4, 2, rng).to(device), device_module(device)
    x, cache = layer.forward(xp.asarray([3, 1, 3]))
    layer.backward(xp.ones_like(x), cache)
    assert_allclose(to_host(x), to_host(layer.W.value)[[3, 1, 3]])
    assert to_host(layer.W.grad)[:, 0].tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("layer", "formula", "limits"),
    [
        (layers.Tanh(), math.tanh, [-1, 1]),
        (layers.Sigmoid(), lambda x: 1 / (1 + math.exp(-x)), [0, 1]),
        (layers.Softplus(), lambda x: math.log(1 + math.exp(x)), [0, 1e4]),
    ],
)
def test_activations_follow_their_formulas_and_never_overflow(layer, formula, limits):
    assert_allclose(layer.forward(np.array([-2, 0, 0.5]))[0], [formula(x) for x in (-2, 0, 0.5)])
    y, cache = layer.forward(np.float32([-1e4, 1e4]))
    assert y.tolist() == limits
    assert np.isfinite(layer.backward(np.ones_like(y), cache)).all()


def test_softmax_ignores_a_shift_however_large():
    logits = np.log([[1.0, 3.0]])
    for shift in (0, 1e4):
        assert_allclose(layers.Softmax().forward(logits + shift)[0], [[0.25, 0.75]])
        nll, _ = layers.SoftmaxCrossEntropy().forward(logits + shift, np.array([0]))
        assert_allclose(nll, [math.log(4)])


@pytest.mark.parametrize("scale", [1, 300])
def test_the_fast_output_layer_is_linear_then_cross_entropy(scale):
    """There are enough rows for several blocks, and at 300 a plain exp would overflow."""
    x, targets, dnll = scale * rng.normal(size=(90, 3)), rng.integers(999, size=90), rng.random(90)
    linear, entropy = layers.Linear(3, 999, rng).to(dtype=float), layers.SoftmaxCrossEntropy()
    fast = layers.SoftmaxOutput(Parameter(linear.W.value.T.copy())).to(dtype=float)
    fast.b.value[...] = linear.b.value[...] = rng.normal(size=999)

    logits, linear_cache = linear.forward(x)
    nll, entropy_cache = entropy.forward(logits, targets)
    dx = linear.backward(entropy.backward(dnll, entropy_cache), linear_cache)
    fast_nll, cache = fast.forward(x, targets)
    assert_allclose(fast_nll, nll, atol=1e-9)
    assert_allclose(fast.backward(dnll, cache), dx, atol=1e-9)
    assert_allclose(fast.W.grad.T, linear.W.grad, atol=1e-9)
    assert_allclose(fast.logits(x), logits)


def test_dropout_keeps_the_mean_and_is_off_without_a_mask():
    layer, x = layers.Dropout(0.2), np.ones((300, 300))
    y, _ = layer.forward(x, layer.draw(x.shape, rng))
    assert set(np.unique(y)) == {0, 1.25}
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert layer.forward(x)[0] is x


def test_attention_is_a_weighted_mean_of_the_real_rows():
    layer = layers.Attention(2, 3, rng).to(dtype=float)
    h, memory = rng.normal(size=(1, 1, 2)), rng.normal(size=(1, 4, 3))
    y, cache = layer.forward(h, memory, np.array([[True, True, False, False]]))
    scores = np.exp(memory[0, :2] @ (h[0, 0] @ layer.query.W.value))
    weights = scores / scores.sum()
    assert_allclose(cache.weights[0, 0], [*weights, 0, 0])
    both = np.r_[weights @ memory[0, :2], h[0, 0]]
    assert_allclose(y[0, 0], np.tanh(both @ layer.mix.layers[0].W.value))


def test_a_layer_applied_twice_adds_up_both_gradients():
    layer = layers.Linear(1, 1, rng)
    layer.W.value[...] = 3
    twice = layers.Chain(layer, layer)  # y = 3 (3 x), so dy/dW = 2 W x
    y, cache = twice.forward(np.float32([[2]]))
    twice.backward(np.ones_like(y), cache)
    assert layer.W.grad.tolist() == [[12]]
    assert len(twice.parameters()) == 2
