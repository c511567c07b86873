"""Grouping dialogues into batches of bounded size."""

from collections.abc import Iterable, Sequence

from minivhred.batch import Turns


def count_tokens(dialogue: Turns) -> int:
    """The tokens that a model must predict: each turn's words, and its end token."""
    return sum(len(turn) + 1 for turn in dialogue)


def group(
    order: Iterable[int], tokens: Sequence[int], max_dialogues: int, max_tokens: int
) -> list[list[int]]:
    """Cut `order` into runs within both limits. A dialogue past the token limit goes alone."""
    groups: list[list[int]] = []
    room = 0
    for index in order:
        if tokens[index] > room or len(groups[-1]) == max_dialogues:
            groups.append([])
            room = max_tokens
        groups[-1].append(index)
        room -= tokens[index]
    return groups
