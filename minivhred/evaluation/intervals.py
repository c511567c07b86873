"""How much a figure depends on which dialogues happened to be held out.

The turns of a dialogue resemble each other, so the bootstrap draws whole dialogues. The draws
depend only on the number of dialogues. Two models therefore meet the same ones, and the interval
of their difference is a paired one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from minivhred.backend import Array
from minivhred.batch import Dialogues
from minivhred.evaluation.likelihood import Score

RESAMPLES = 2000
BLOCK = 1_000_000  # indices drawn at once


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure with its 95% interval. `a - b` is the paired difference of two of them."""

    value: float
    resamples: Array  # the figure in each resample
    dialogues: Array  # the dialogues that it was measured on

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the resamples. One dialogue gives no interval, so (nan, nan)."""
        defined = self.resamples[np.isfinite(self.resamples)]
        if len(self.dialogues) < 2 or len(defined) == 0:
            return math.nan, math.nan
        low, high = np.quantile(defined, [0.025, 0.975]).tolist()
        return low, high

    def __sub__(self, other: "Estimate") -> "Estimate":
        if not np.array_equal(self.dialogues, other.dialogues):
            raise ValueError("A paired difference needs two figures from the same dialogues.")
        return Estimate(self.value - other.value, self.resamples - other.resamples, self.dialogues)

    def exp(self) -> "Estimate":
        """From an nll to a perplexity, or from a difference of nlls to a ratio of perplexities."""
        with np.errstate(over="ignore"):
            return Estimate(float(np.exp(self.value)), np.exp(self.resamples), self.dialogues)

    def __repr__(self) -> str:
        low, high = self.interval
        return f"{self.value:#.4g}" + ("" if math.isnan(low) else f" ({low:#.4g} to {high:#.4g})")


def bootstrap(amounts: Array, dialogue: Array, per: Array = None) -> Estimate:
    """Σ amounts / Σ per, or else the mean amount. Row i comes from `dialogue[i]`."""
    dialogues, owner = np.unique(dialogue, return_inverse=True)
    above, below = np.bincount(owner, amounts), np.bincount(owner, per)
    with np.errstate(invalid="ignore"):  # 0 / 0 is a figure that does not exist
        value = float(above.sum() / below.sum())
        return Estimate(value, _resampled_sums(above) / _resampled_sums(below), dialogues)


def nll_estimate(score: Score, dialogues: Dialogues, per: Array = None) -> Estimate:
    """`score.nll` with its interval. `dialogues` are those that were scored.

    For nats per character, give `per=count_characters(text)`.
    """
    turns = [len(dialogues[i]) for i in range(len(dialogues))]
    owner = np.repeat(dialogue_of_window(dialogues), turns)
    return bootstrap(score.turn_nll(), owner, per=score.turn_tokens if per is None else per)


def distinct_share(items: Sequence[Sequence[Hashable]], dialogue: Array) -> Estimate:
    """Different items / all items. Row i has the items `items[i]` and comes from `dialogue[i]`.

    A dialogue drawn twice would repeat all its items, so the plain bootstrap falls far too low.
    Instead, find each dialogue's effect by leaving it out (the jackknife), and resample those.
    """
    dialogues, owner = np.unique(dialogue, return_inverse=True)
    used: dict[int, set[Hashable]] = defaultdict(set)
    for index, row in zip(owner.tolist(), items):
        used[index] |= set(row)
    users = Counter(item for kinds in used.values() for item in kinds)
    alone = np.array([sum(users[item] == 1 for item in used[i]) for i in range(len(dialogues))])
    sizes = np.bincount(owner, [len(row) for row in items])
    with np.errstate(invalid="ignore"):
        value = float(len(users) / sizes.sum())
        without = (len(users) - alone) / (sizes.sum() - sizes)
    return Estimate(value, value + _resampled_sums(without.mean() - without), dialogues)


def dialogue_of_window(dialogues: Dialogues) -> Array:
    """A `Dataset` cuts a long dialogue into several windows. In a plain list, each stands alone."""
    return getattr(dialogues, "dialogue_of_window", np.arange(len(dialogues)))


def _resampled_sums(x: Array) -> Array:
    """(D,) -> (RESAMPLES,): the sum of D draws from x, with replacement."""
    rng = np.random.default_rng(0)
    blocks = np.array_split(np.arange(RESAMPLES), math.ceil(RESAMPLES * len(x) / BLOCK))
    sums = [x[rng.integers(len(x), size=(len(block), len(x)))].sum(axis=1) for block in blocks]
    return np.concatenate(sums)
