"""The packed loop against the textbook equations, one sequence and one step at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minivhred import layers
from minivhred.layers.cells import CELLS
from minivhred.packing import Packing

LENGTHS = [2, 1, 4, 2, 3]
PACKING = Packing.of(LENGTHS)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def by_the_book(layer, xs, h):
    c, states, gates = np.zeros_like(h), [], len(layer.cell.gates)
    for x in xs:
        ax = np.split(x @ layer.Wx.value + layer.bx.value, gates)
        ah = np.split(h @ layer.Wh.value + layer.bh.value, gates)
        a = np.add(ax, ah)
        if gates == 1:
            h = np.tanh(a[0])
        elif gates == 3:
            r, u = logistic(a[:2])
            h = u * h + (1 - u) * np.tanh(ax[2] + r * ah[2])
        else:
            c = logistic(a[1]) * c + logistic(a[0]) * np.tanh(a[2])
            h = logistic(a[3]) * np.tanh(c)
        states.append(h)
    return np.array(states)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def sequences(rng):
    return [rng.normal(size=(length, 2)) for length in LENGTHS]


def recurrent(cell, inputs, rng):
    layer = layers.Recurrent(CELLS[cell](), inputs, 3, rng).to(dtype=float)
    layer.bh.value += rng.normal(size=layer.bh.value.shape)
    return layer


@pytest.mark.parametrize("cell", CELLS)
def test_each_cell(cell, sequences, rng):
    layer, h0 = recurrent(cell, 2, rng), rng.normal(size=(5, 3))
    h, _ = layer.forward(PACKING.pack(sequences), PACKING, h0)
    expected = [by_the_book(layer, xs, start) for xs, start in zip(sequences, h0)]
    assert_allclose(h, PACKING.pack(expected))
    assert_allclose(layers.LastState().forward(h, PACKING)[0], [hs[-1] for hs in expected])


def test_a_stack_keeps_its_sequences_apart(sequences, rng):
    low, high, h0 = recurrent("lstm", 2, rng), recurrent("gru", 3, rng), rng.normal(size=(5, 3))
    h, _ = layers.Stack([low, high]).forward(PACKING.pack(sequences), PACKING, h0)
    expected = [by_the_book(high, by_the_book(low, xs, s), s) for xs, s in zip(sequences, h0)]
    assert_allclose(h, PACKING.pack(expected))


def test_each_half_of_a_bidirectional_summary_has_read_everything(sequences, rng):
    right, left, zero = recurrent("gru", 2, rng), recurrent("gru", 2, rng), np.zeros(3)
    h, _ = layers.Bidirectional(right, left).forward(PACKING.pack(sequences), PACKING)
    expected = [
        np.r_[by_the_book(right, xs, zero)[-1], by_the_book(left, xs[::-1], zero)[-1]]
        for xs in sequences
    ]
    assert_allclose(layers.BothEnds().forward(h, PACKING)[0], expected)


def test_initial_weights_are_orthogonal_and_favour_remembering(rng):
    layer = layers.Recurrent(layers.LSTMCell(), 2, 3, rng)
    for block in np.split(layer.Wh.value, 4, axis=1):
        assert_allclose(block.T @ block, np.eye(3), atol=1e-6)
    assert layer.bx.value.tolist() == [0] * 3 + [1] * 3 + [0] * 6
