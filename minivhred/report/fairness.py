"""What would make a comparison mislead."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from minivhred.corpus import Dataset, Dialogue
from minivhred.runs import Run, layout
from minivhred.runs.settings import Origin


def why_not_ranked(runs: Mapping[str, Run], datasets: Sequence[Dataset]) -> str | None:
    """A perplexity is per token, so two compare only if the tokens and the vocabulary are alike."""
    (first_name, first), *others = runs.items()
    for (name, run), data in zip(others, datasets[1:]):
        both = f"{first_name} and {name}"
        ours, theirs = set(first.vocabulary.words), set(run.vocabulary.words)
        if ours != theirs:
            return (
                f"{both} have different vocabularies: {len(ours):,} and {len(theirs):,} words, "
                f"{len(ours & theirs):,} of them shared. The more words a model may call unknown, "
                "the easier its task. Train on one corpus, with one --tokenizer and --vocab-size."
            )
        if _tokens(first, datasets[0]) != _tokens(run, data):
            return (
                f"{both} turn the same text into different tokens: {datasets[0].tokens:,} and "
                f"{data.tokens:,} of them. Train with one --tokenizer and --max-turn-tokens."
            )
    return None


def doubts(
    name: str, run: Run, scored: Sequence[Dialogue], vectors: str | Path | None
) -> Iterator[str]:
    """Reasons why this run's figures may flatter it."""
    origin, held_out = origin_of(run), run.held_out()
    kept_back = set(map(tuple, held_out))
    if outside := sum(tuple(dialogue) not in kept_back for dialogue in scored):
        yield (
            f"Scored dialogues that are not among those held out for {name}: {outside:,} of "
            f"{len(scored):,}. If it was trained on them, its scores are too good."
        )
    elif run.encode(held_out).fingerprint() == origin.valid_fingerprint:
        yield (
            f"The scored dialogues also chose the best weights of {name}, as its validation set. "
            "Its scores may be a little too good."
        )
    if vectors and Path(vectors).resolve().name == origin.vectors:
        yield (
            f"The embedding of {name} started from {origin.vectors}, so those vectors are not an "
            "independent judge of its replies."
        )


def origin_of(run: Run) -> Origin:
    return layout.read_description(run.path)[0].origin


def _tokens(run: Run, data: Dataset) -> list[list[str]]:
    return [run.vocabulary.decode(turn.tolist()) for window in data for turn in window]
