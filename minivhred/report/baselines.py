"""Kneser-Ney models, counted on a run's training dialogues and scored on its tokens."""

from collections.abc import Sequence
from contextlib import suppress

from minivhred.corpus import Corpus, Dataset, Dialogue, split_corpus
from minivhred.corpus.splits import TooSmallToSplit
from minivhred.errors import InputError
from minivhred.evaluation import Estimate, KneserNey, nll_estimate
from minivhred.report.fairness import origin_of
from minivhred.runs import Run

ORDERS = {"Kneser-Ney trigram": 3, "Kneser-Ney 5-gram": 5}


def training_set(run: Run, corpus: Corpus) -> Dataset | None:
    """The part of the corpus that the run learned from: its training split, all of it, or None."""
    parts = [corpus.dialogues]
    with suppress(TooSmallToSplit):
        parts.insert(0, split_corpus(corpus).train)
    fingerprint = origin_of(run).train_fingerprint
    return next((x for x in map(run.encode, parts) if x.fingerprint() == fingerprint), None)


def all_except(run: Run, corpus: Corpus, held_out: Sequence[Dialogue]) -> Dataset:
    kept_back = set(map(tuple, held_out))
    rest = [dialogue for dialogue in corpus.dialogues if tuple(dialogue) not in kept_back]
    if not rest:
        raise InputError(
            f"{corpus.name} holds only dialogues that are to be scored. "
            "Give --baseline the corpus that the runs were trained on."
        )
    return run.encode(rest)


def score_baselines(train: Dataset, scored: Dataset, vocabulary: int) -> dict[str, Estimate]:
    return {
        name: nll_estimate(KneserNey(train, vocabulary, order).score(scored), scored)
        for name, order in ORDERS.items()
    }
