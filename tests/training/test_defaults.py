import numpy as np
import pytest

from minivhred.batch import cut_some
from minivhred.training.defaults import choose_tokenizer

OPEN = [[f"{n} {'word ' * 200}"] for n in range(2500)]


@pytest.mark.parametrize(
    ("text", "size", "has_vectors", "expected"),
    [
        (OPEN, 5000, False, "bpe"),
        (OPEN[:100], 5000, False, "words"),
        (OPEN[:5] * 500, 5000, False, "words"),
        (OPEN, 100, False, "words"),
        (OPEN, 5000, True, "words"),
    ],
    ids=["large", "small", "closed", "fewer tokens than bytes", "word vectors"],
)
def test_subwords_are_for_much_real_text(text, size, has_vectors, expected):
    assert choose_tokenizer(text, size, has_vectors) == expected


def test_late_starts_lose_no_turn():
    dialogues = [[[1]], [[2], [3]], [[4], [5], [6]]]
    parts = cut_some(dialogues, 1, np.random.default_rng(0))
    assert len(parts) == 5 and all(parts)
    assert [turn for part in parts for turn in part] == [[n] for n in range(1, 7)]
