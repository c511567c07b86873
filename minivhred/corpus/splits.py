"""Holding dialogues out."""

import numpy as np

from minivhred.corpus.dialogues import Corpus, Dialogue, Splits, counted
from minivhred.errors import InputError

HELD_OUT_SHARE = 0.05  # for validation, and again for test
CLOSED_WORLD_COPIES = 5


class TooSmallToSplit(InputError):
    """Fewer than three distinct dialogues."""


def split_corpus(corpus: Corpus, seed: int = 0) -> Splits:
    """The official split, or else 90/5/5 by dialogue, with all copies of a dialogue on one side."""
    if corpus.official is not None:
        return corpus.official
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    groups: dict[str, int] = {}
    group_of = [groups.setdefault(_spelling(turns), len(groups)) for turns in corpus.dialogues]
    notices = []
    if groups and len(group_of) >= CLOSED_WORLD_COPIES * len(groups):
        notices.append(
            f"The {len(group_of):,} dialogues are copies of {len(groups):,}, like draws from a "
            "small generated world. They are split by draw, because holding out every copy would "
            "change the distribution. So held-out dialogues also occur in training."
        )
        group_of = list(range(len(group_of)))
    elif copies := len(group_of) - len(groups):
        notices.append(f"Kept {counted(copies, 'duplicate')} on the same side as the original.")

    count = max(group_of, default=-1) + 1
    if count < 3:
        raise TooSmallToSplit(
            f"{corpus.name}: {counted(count, 'distinct dialogue')} cannot be split into training, "
            "validation and test sets. Add dialogues, or name a second corpus with --valid."
        )
    held_out = max(1, round(HELD_OUT_SHARE * count))
    place = np.random.default_rng(seed).permutation(count)[group_of]
    sides: list[list[Dialogue]] = [[], [], []]
    for dialogue, side in zip(corpus.dialogues, np.minimum(place // held_out, 2).tolist()):
        sides[side].append(dialogue)
    test, valid, train = sides
    return Splits(train, valid, test, notices)


def _spelling(dialogue: Dialogue) -> str:
    """The same for two dialogues that differ only in letter case and spacing."""
    return "\n".join("".join(turn.split()) for turn in dialogue).casefold()
