import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minivhred.packing import Packing

lengths = st.lists(st.integers(1, 7), min_size=1, max_size=8)


def numbered(lengths):
    return [100.0 * (s + 1) + np.arange(length) for s, length in enumerate(lengths)]


def test_the_example_in_the_docstring():
    packing = Packing.of([2, 3, 1])
    rows = packing.pack([["a0", "a1"], ["b0", "b1", "b2"], ["c0"]])
    assert [list(rows[step]) for step in packing.steps] == [
        ["b0", "a0", "c0"],
        ["b1", "a1"],
        ["b2"],
    ]


@given(lengths)
def test_unpack_undoes_pack(lengths):
    packing, sequences = Packing.of(lengths), numbered(lengths)
    assert list(map(list, packing.unpack(packing.pack(sequences)))) == list(map(list, sequences))


@given(lengths)
def test_each_index_means_what_it_says(lengths):
    packing, sequences = Packing.of(lengths), numbered(lengths)
    x = packing.pack(sequences)
    assert list(x[packing.first]) == [s[0] for s in sequences]
    assert list(x[packing.last]) == [s[-1] for s in sequences]
    assert list(x[packing.reverse]) == list(packing.pack([s[::-1] for s in sequences]))
    assert list(packing.sum(x)) == [s.sum() for s in sequences]
    x0 = -np.arange(len(lengths), dtype=float)
    shifted = [np.r_[start, s[:-1]] for start, s in zip(x0, sequences)]
    assert list(packing.shift(x, x0)) == list(packing.pack(shifted))
    assert packing.pad(x).tolist() == [[*s, *[0] * (max(lengths) - len(s))] for s in sequences]


@given(lengths)
def test_each_pair_is_a_forward_and_its_backward(lengths):
    """For a linear map A and its backward pass B, (A x) · y = x · (B y)."""
    packing, rng = Packing.of(lengths), np.random.default_rng(0)
    x, y = rng.normal(size=(2, sum(lengths)))
    each, padded = rng.normal(size=len(lengths)), rng.normal(size=(len(lengths), max(lengths)))
    assert packing.spread(each) @ y == pytest.approx(each @ packing.sum(y))
    assert packing.shift(x, 0 * each) @ y == pytest.approx(x @ packing.unshift(y))
    assert (packing.pad(x) * padded).sum() == pytest.approx(x @ packing.unpad(padded))


@pytest.mark.parametrize("lengths", [[], [2, 0]])
def test_an_empty_sequence_is_refused(lengths):
    with pytest.raises(ValueError, match="no empty one"):
        Packing.of(lengths)
