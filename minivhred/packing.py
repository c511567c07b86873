"""Sequences of different lengths in one array, with no padding.

The sequences are sorted, longest first, and stored one time step after another:

    sequence 0:  a0 a1            rows:  b0 a0 c0 | b1 a1 | b2
    sequence 1:  b0 b1 b2                  t = 0    t = 1   t = 2
    sequence 2:  c0

So each step is one block of rows, and the sequences still alive are its first ones.
Sizes: S sequences, N rows in all, T steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minivhred.backend import Array, array_module

__all__ = ["Packing"]


@dataclass(frozen=True)
class Packing:
    """Where every item of every sequence lies. Arrays of size S keep the caller's order."""

    steps: list[slice]  # T blocks of rows
    sequence: Array  # (N,) the sequence that a row belongs to
    position: Array  # (N,) the row's time step
    first: Array  # (S,) the row of each sequence's first item
    last: Array  # (S,) and of its last
    previous: Array  # (N - S,) for each row after step 0, the row one step earlier
    reverse: Array  # (N,) x[reverse] is every sequence read backward
    source: Array  # (N,) a row's index among the sequences laid end to end

    @classmethod
    def of(cls, lengths: Sequence[int] | Array) -> "Packing":
        """The packing of sequences with these lengths."""
        lengths = np.asarray(lengths, np.int64)
        if lengths.size == 0 or lengths.min() < 1:
            raise ValueError("A packing needs at least one sequence, and no empty one.")
        order = np.argsort(-lengths, kind="stable")
        first = np.argsort(order)
        alive = np.bincount(lengths)[:0:-1].cumsum()[::-1]  # (T,) sequences longer than t
        start = alive.cumsum() - alive  # (T,) each step's first row
        position = np.repeat(np.arange(len(alive)), alive)
        rank = np.arange(len(position)) - start[position]  # (N,) a row's place in its step
        sequence = order[rank]
        return cls(
            steps=[slice(at, at + count) for at, count in zip(start.tolist(), alive.tolist())],
            sequence=sequence,
            position=position,
            first=first,
            last=start[lengths - 1] + first,
            previous=(start[position - 1] + rank)[len(lengths) :],
            reverse=start[lengths[sequence] - 1 - position] + rank,
            source=(lengths.cumsum() - lengths)[sequence] + position,
        )

    def __len__(self) -> int:
        """The number of sequences."""
        return len(self.first)

    @property
    def order(self) -> Array:
        """(S,) the sequences, longest first."""
        return self.sequence[: len(self)]

    def pack(self, sequences: Sequence[Array]) -> Array:
        """S arrays (length, ...) -> (N, ...), on the host."""
        return np.concatenate(sequences)[self.source]

    def unpack(self, x: Array) -> list[Array]:
        """(N, ...) -> S arrays (length, ...), on the host."""
        ends = np.bincount(self.sequence).cumsum()
        return np.split(x[np.argsort(self.source)], ends[:-1])

    # Three pairs follow. In each pair, one method is the backward pass of the other.

    def spread(self, x: Array) -> Array:
        """(S, ...) -> (N, ...): copy each sequence's value to all its rows."""
        return x[self.sequence]

    def sum(self, x: Array) -> Array:
        """(N, ...) -> (S, ...): add up each sequence's rows."""
        total = array_module(x).zeros_like(x[: len(self)])
        if x.ndim == 1:  # add.at is quick on single numbers, and slow on rows
            array_module(x).add.at(total, self.sequence, x)
            return total
        for rows in self.steps:
            alive = total[: rows.stop - rows.start]
            alive += x[rows]
        return total[self.first]

    def shift(self, x: Array, x0: Array) -> Array:
        """(N, ...) -> (N, ...): each row gets the item before it, and step 0 gets x0 (S, ...)."""
        return array_module(x).concatenate([x0[self.order], x[self.previous]])

    def unshift(self, x: Array) -> Array:
        """(N, ...) -> (N, ...): each row gets the item after it, and a last row gets zero."""
        after = array_module(x).zeros_like(x)
        after[self.previous] = x[len(self) :]
        return after

    def pad(self, x: Array) -> Array:
        """(N, ...) -> (S, T, ...), with zeros after each sequence's end."""
        padded = array_module(x).zeros((len(self), len(self.steps), *x.shape[1:]), x.dtype)
        padded[self.sequence, self.position] = x
        return padded

    def unpad(self, padded: Array) -> Array:
        """(S, T, ...) -> (N, ...)."""
        return padded[self.sequence, self.position]
