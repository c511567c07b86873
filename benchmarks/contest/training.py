"""The contestants: HRED and VHRED with `train`'s defaults, for the same time on one core."""

import time
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.trainings import CORPORA
from minivhred import Run
from minivhred.corpus import Dataset, read_corpus
from minivhred.corpus.splits import Seen
from minivhred.models import Architecture, Model, build_model
from minivhred.runs import load_weights, save_weights
from minivhred.runs.held_out import divide
from minivhred.training import Recipe, Trainer
from minivhred.training.defaults import choose_defaults, choose_remedies
from minivhred.training.options import pick
from minivhred.training.warm_start import start_from_counts

MINUTES = 3


@cache
def training_set(language: str) -> Dataset:
    """In the shipped run's subwords, which all the contestants share."""
    splits = divide(read_corpus(CORPORA[language]), None, Seen())
    return Run.open(language).encode(splits.train)


def contestant(language: str, kind: str, seed: int, folder: Path) -> Model:
    """Trained now, unless its weights are in the folder."""
    data, words = training_set(language), len(Run.open(language).vocabulary)
    given = {"model": kind, "minutes": MINUTES, "seed": seed, "vocabulary": words}
    options = choose_defaults(data, given) | (choose_remedies(data) if kind == "vhred" else {})
    model = build_model(pick(Architecture, options | given), np.random.default_rng(seed))
    path = folder / f"contest-{language}-{kind}-{seed}.npz"
    if not path.exists():
        start_from_counts(model, data.counts(words))
        steps = _fit(Trainer(model, data, [data[0]], pick(Recipe, options | given)))
        print(f"{path.stem}: {steps:,} steps", flush=True)
        save_weights(model, path)
    load_weights(model, path)
    return model


def _fit(trainer: Trainer) -> int:
    """The clock is the processor's, so that other work on the machine costs no one a step."""
    with threadpool_limits(1):
        start = time.process_time()
        while trainer.done < 1:
            trainer.step()
            trainer.progress.seconds = time.process_time() - start
    return trainer.progress.step
