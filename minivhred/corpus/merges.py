"""Byte-pair encoding (Sennrich et al., 2016): join the commonest pair of neighbours, and repeat.

A token here is a string with one letter for each of its bytes.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from minivhred.backend import Array

__all__ = ["apply_merges", "learn_merges"]

Pair = tuple[str, str]
GAP = -1  # stands between two pieces, and where a token was joined to the one before it
SEVERAL = -1  # the owner of a piece that is in more than one dialogue


def apply_merges(piece: str, ranks: Mapping[Pair, int]) -> list[str]:
    """Begin with single bytes, and always join the pair that was learned earliest."""
    tokens, never = list(piece), len(ranks)
    rank = [ranks.get(pair, never) for pair in pairwise(piece)]  # of tokens i and i + 1
    while rank and (first := min(rank)) < never:
        i = rank.index(first)
        tokens[i] += tokens.pop(i + 1)
        del rank[i]
        if i > 0:
            rank[i - 1] = ranks.get((tokens[i - 1], tokens[i]), never)
        if i < len(rank):
            rank[i] = ranks.get((tokens[i], tokens[i + 1]), never)
    return tokens


def learn_merges(dialogues: Iterable[Iterable[str]], alphabet: str, count: int) -> list[Pair]:
    """Up to `count` merges, from each dialogue's pieces. No merge crosses a piece's edge.

    A pair from a single dialogue may be part of a name or a password, so it is never joined.
    """
    text, tokens, merges = Text(dialogues, alphabet), list(alphabet), list[Pair]()
    while len(merges) < count and (found := text.commonest()):
        left, right, places = found
        if text.in_several_dialogues(places):
            merges.append((tokens[left], tokens[right]))
            text.join(places, len(tokens))
            tokens.append(tokens[left] + tokens[right])
    return merges


class Text:
    """Each distinct piece once, as a linked list of token ids, and the places of every pair.

    A merge visits only its own places, so nothing is counted twice.
    """

    def __init__(self, dialogues: Iterable[Iterable[str]], alphabet: str) -> None:
        counts, owners = defaultdict[str, int](int), dict[str, int]()
        for number, pieces in enumerate(dialogues):
            for piece in pieces:
                counts[piece] += 1
                if owners.setdefault(piece, number) != number:
                    owners[piece] = SEVERAL
        sizes = [1] + [len(piece) + 1 for piece in counts]
        self.ids = _numbered(" ".join(["", *counts, ""]), alphabet)
        self.counts = np.repeat(np.array([0, *counts.values()], np.int32), sizes)
        self.owners = np.repeat(np.array([SEVERAL, *owners.values()], np.int32), sizes)
        self.before = np.arange(-1, len(self.ids) - 1, dtype=np.int32)
        self.after = self.before + 2
        self._pairs: list[tuple[int, int, int, Array]] = []  # a heap of (-count, ids, places)
        self._add_pairs(np.flatnonzero(self.ids != GAP).astype(np.int32))

    def commonest(self) -> tuple[int, int, Array] | None:
        """Take out the commonest pair: its two ids, and the places of the left one."""
        while self._pairs:
            listed, left, right, places = heapq.heappop(self._pairs)
            places = places[(self.ids[places] == left) & (self.ids[self.after[places]] == right)]
            count = int(self.counts[places].sum())
            if count == -listed:
                return left, right, places
            if count > 1:  # other merges have used some of its places
                heapq.heappush(self._pairs, (-count, left, right, places))
        return None

    def in_several_dialogues(self, places: Array) -> bool:
        owners = self.owners[places]
        return owners[0] == SEVERAL or bool((owners != owners[0]).any())

    def join(self, places: Array, new: int) -> None:
        # In a run such as "aaaa" the places overlap, so take every other one.
        index, overlaps = np.arange(len(places)), np.isin(self.before[places], places)
        places = places[(index - np.maximum.accumulate(np.where(overlaps, 0, index))) % 2 == 0]
        rights = self.after[places]
        self.ids[places], self.ids[rights] = new, GAP
        self.after[places] = self.after[rights]
        self.before[self.after[places]] = places
        lefts = self.before[places]
        lefts = lefts[(self.ids[lefts] != GAP) & (self.ids[lefts] != new)]
        self._add_pairs(np.concatenate([lefts, places]))

    def _add_pairs(self, places: Array) -> None:
        """List the pairs that begin at these places."""
        places = places[self.ids[self.after[places]] != GAP]
        keys = self.ids[places].astype(np.int64) << 32 | self.ids[self.after[places]]
        order = np.argsort(keys, kind="stable")
        keys, places = keys[order], places[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        counts, ends = np.add.reduceat(self.counts[places], starts), [*starts[1:], len(keys)]
        for key, count, start, end in zip(keys[starts].tolist(), counts.tolist(), starts, ends):
            if count > 1:
                heapq.heappush(self._pairs, (-count, *divmod(key, 1 << 32), places[start:end]))


def _numbered(text: str, alphabet: Sequence[str]) -> Array:
    """Each letter's place in the alphabet, and GAP for any other."""
    ids = np.full(1 << 16, GAP, np.int32)
    ids[[ord(letter) for letter in alphabet]] = np.arange(len(alphabet))
    return ids[np.frombuffer(text.encode("utf-16-le"), "<u2")]
