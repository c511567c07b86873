"""The baseline: an n-gram model with interpolated, modified Kneser-Ney smoothing.

    P(w | h) = (count(h w) - D) / count(h)  +  leftover(h) P(w | h without its oldest token)

The discount D frees the leftover mass, and the recursion ends in the uniform distribution
(Chen and Goodman, 1998). A turn is read as START w … END, with no view of the other turns.

Each n-gram has a number: its rank among the keys `number of its first n - 1 tokens × V + last
token`. So counting is one sort for each n, and looking up is one binary search.
"""

from typing import NamedTuple

import numpy as np

from minivhred.backend import Array
from minivhred.batch import Dialogues
from minivhred.errors import require
from minivhred.evaluation.likelihood import Score
from minivhred.symbols import END, START

HIGHEST_ORDER = 10
PLAIN_DISCOUNTS = (0.5, 1.0, 1.5)  # for a corpus too small or too regular to estimate them


class Table(NamedTuple):
    """The n-grams of one length."""

    keys: Array  # (n-grams,) sorted
    share: Array  # (n-grams,) the first term of P(w | h)
    leftover: Array  # (histories,) 1 for a history that nothing follows


class KneserNey:
    """Counts the n-grams of `dialogues`, whose token ids lie below `vocabulary`."""

    def __init__(self, dialogues: Dialogues, vocabulary: int, order: int = 3) -> None:
        require({f"The order must be from 1 to {HIGHEST_ORDER}": 1 <= order <= HIGHEST_ORDER})
        self.vocabulary, self.order = vocabulary, order
        self._tables: list[Table] = []
        ids = self._stream(dialogues)
        keys, counts = np.arange(vocabulary), np.bincount(ids[ids != START], minlength=vocabulary)
        grams, histories = ids, 1  # grams: the number of the n-gram that ends at each token, or -1
        for _ in range(order - 1):
            ends, longer_keys = self._extend(grams, ids)
            longer_keys, numbers, longer_counts = np.unique(
                longer_keys, return_inverse=True, return_counts=True
            )
            # Kneser and Ney's idea: a shorter n-gram counts the distinct tokens that come before
            # it. None comes before START, so an n-gram that opens a turn keeps its plain count.
            shortened = np.empty_like(longer_keys)
            shortened[numbers] = grams[ends]
            before = np.bincount(shortened, minlength=len(keys))
            self._add_table(keys, np.where(before > 0, before, counts), histories)
            keys, counts, histories = longer_keys, longer_counts, len(keys)
            grams = np.full_like(ids, -1)
            grams[ends] = numbers
        self._add_table(keys, counts, histories)

    def score(self, dialogues: Dialogues) -> Score:
        """Score every turn, on the same tokens as a neural model."""
        ids = self._stream(dialogues)
        unigrams, *tables = self._tables
        p = unigrams.share[ids] + np.float64(unigrams.leftover[0]) / (self.vocabulary - 1)
        grams = ids
        for table in tables:
            ends, keys = self._extend(grams, ids)
            p[ends] *= table.leftover[grams[ends - 1]]
            numbers = table.keys.searchsorted(keys)
            seen = np.append(table.keys, -1)[numbers] == keys
            p[ends[seen]] += table.share[numbers[seen]]
            grams = np.full_like(ids, -1)
            grams[ends[seen]] = numbers[seen]
        scored = ids != START
        turn = np.cumsum(~scored)[scored] - 1
        return Score(np.bincount(turn), np.bincount(turn, np.log(p[scored]))[:, None])

    def _stream(self, dialogues: Dialogues) -> Array:
        """Every turn as START w … END, laid end to end."""
        require({"An n-gram model needs at least one dialogue": len(dialogues) > 0})
        start, end = np.array([START]), np.array([END])
        streams = []
        for index in range(len(dialogues)):
            pieces = [piece for turn in dialogues[index] for piece in (start, turn, end)]
            streams.append(np.concatenate(pieces).astype(np.int32))
        ids = np.concatenate(streams)
        if not 0 <= ids.min() <= ids.max() < self.vocabulary:
            raise ValueError(f"Token ids must lie between 0 and {self.vocabulary - 1}.")
        return ids

    def _extend(self, grams: Array, ids: Array) -> tuple[Array, Array]:
        """Add the next token of its turn to each n-gram. Return where they end, and their keys."""
        ends = np.flatnonzero((grams[:-1] >= 0) & (ids[1:] != START)) + 1
        return ends, grams[ends - 1].astype(np.int64) * self.vocabulary + ids[ends]

    def _add_table(self, keys: Array, counts: Array, histories: int) -> None:
        history = keys // self.vocabulary
        discount = discounts(counts)[np.minimum(counts, 3)]
        total = np.bincount(history, counts, histories)
        freed = np.bincount(history, discount, histories)
        share = (counts - discount) / total[history]
        leftover = np.divide(freed, total, out=np.ones(histories), where=total > 0)
        self._tables.append(Table(keys, share.astype(np.float32), leftover.astype(np.float32)))


def discounts(counts: Array) -> Array:
    """What is taken from a count of 0, of 1, of 2, and of 3 or more.

    D_k = k - (k + 1) Y n_{k+1} / n_k, where n_k n-grams have the count k and Y = n_1/(n_1 + 2 n_2).
    """
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if n[1:5].all():
        k = np.arange(1, 4)
        estimates = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        if (estimates > 0).all():
            return np.array([0, *estimates])
    return np.array([0, *PLAIN_DISCOUNTS])
