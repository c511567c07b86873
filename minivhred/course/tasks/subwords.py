"""The tasks of chapter 16."""

import heapq
from itertools import product
from typing import Any

from minivhred.backend import Array
from minivhred.corpus.merges import apply_merges
from minivhred.course.grading.expect import expect_output
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng
from minivhred.languages import _


@task("Take the merges in their order. Each joins every place of its pair.", apply_merges)
def ch16_bpe_encode(rng: Rng, encode: Any) -> None:
    a, b, c, d = rng.choice(256, 4, replace=False).tolist()
    merges = [(b, c), (a, b), (a, a), (256, d), (257, 257), (a, 259), (d, c), (258, a)]
    pieces = [[a, b, c], [a, b, a, b], [a, a, a], [a] * 5, [a, b, c, d], [d], []]
    for ids in pieces + rng.choice([a, b, c, d], (3, 20)).tolist():
        text = "".join(map(chr, ids))
        for new, (left, right) in enumerate(merges, 256):
            text = text.replace(chr(left) + chr(right), chr(new))
        name = _("the encoding of {ids}").format(ids=ids)
        expect_output(encode, (ids, merges), list(map(ord, text)), name)


@task("The cheapest way ends in some token. What do you know of the rest of it?", variant=True)
def ch16_unigram_split(rng: Rng, split: Any) -> None:
    longer = ["".join(letters) for n in (2, 3, 4) for letters in product("abc", repeat=n)]
    tokens = rng.permutation([*"abc", *rng.choice(longer, 50, replace=False)]).tolist()
    for length in (0, 1, 6, 12, 12, 40, 200):
        tied = True
        while tied:  # as "aa" + "a" is with "a" + "aa"
            text, nll = "".join(rng.choice(list("abc"), length)), rng.uniform(1, 9, len(tokens))
            (cost, ids), *others = _two_cheapest(text, tokens, nll)
            tied = bool(others) and others[0][0] - cost < 1e-6
        name = _("the ids of {count} characters").format(count=length)
        expect_output(split, (text, tokens, nll), ids, name)


def _two_cheapest(text: str, tokens: list[str], nll: Array) -> list[tuple[float, list[int]]]:
    """Ways to cut the text, with their costs, by Dijkstra's search for the shortest paths."""
    ways: list[list[tuple[float, list[int]]]] = [[] for _end in range(len(text) + 1)]
    waiting: list[tuple[float, int, list[int]]] = [(0, 0, [])]
    while waiting:
        cost, at, ids = heapq.heappop(waiting)
        if len(ways[at]) < 2:
            ways[at].append((cost, ids))
            for i, token in enumerate(tokens):
                if text.startswith(token, at):
                    heapq.heappush(waiting, (cost + nll[i], at + len(token), [*ids, i]))
    return ways[-1]
