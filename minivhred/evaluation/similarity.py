"""The VHRED paper's three embedding metrics: is a reply about the same thing as the true one?

Each takes the word vectors of two replies, a (A, E) and b (B, E), and gives a cosine.
"""

from collections.abc import Sequence

import numpy as np

from minivhred.backend import Array
from minivhred.batch import Turns
from minivhred.evaluation.intervals import Estimate, bootstrap
from minivhred.evaluation.sampling import Exchange, owners
from minivhred.symbols import FIRST_WORD


def average(a: Array, b: Array) -> float:
    """The cosine between the mean vectors."""
    return float(_unit(a.mean(axis=0)) @ _unit(b.mean(axis=0)))


def greedy(a: Array, b: Array) -> float:
    """Each word's best cosine with a word of the other reply: the mean, over both directions."""
    cosines = _unit(a) @ _unit(b).T  # (A, B)
    return float(cosines.max(axis=1).mean() + cosines.max(axis=0).mean()) / 2


def extrema(a: Array, b: Array) -> float:
    """The cosine between the vectors that keep, in each dimension, the value farthest from 0."""
    a, b = (np.where(x.max(axis=0) >= -x.min(axis=0), x.max(axis=0), x.min(axis=0)) for x in (a, b))
    return float(_unit(a) @ _unit(b))


def embedding_metrics(
    replies: Turns, exchanges: Sequence[Exchange], vectors: Array
) -> dict[str, Estimate]:
    """Compare one reply to each exchange with its true reply.

    `vectors` is (V, E), with zeros for a word that has no vector. Such words are passed over. A
    reply made of them scores 0, and an exchange whose true reply is made of them is not counted.
    """

    def look_up(reply: Array) -> Array:
        rows = vectors[[token for token in reply if token >= FIRST_WORD]]
        return rows[rows.any(axis=1)].astype(float)

    pairs = [(look_up(reply), look_up(e.reply)) for reply, e in zip(replies, exchanges)]
    counted = [len(b) > 0 for _, b in pairs]
    return {
        f"embedding_{metric.__name__}": bootstrap(
            [metric(a, b) if len(a) and len(b) else 0 for a, b in pairs], owners(exchanges), counted
        )
        for metric in (average, greedy, extrema)
    }


def _unit(x: Array) -> Array:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-30)
