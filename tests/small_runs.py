"""Trainings that take a fraction of a second."""

import numpy as np

from minivhred import Run, train
from minivhred.corpus import ToyWorld, write_jsonl
from tests.tiny import weights

SMALL = {"steps": 12, "embed": 4, "hidden": 6, "batch_size": 4}


def write_toy(path, dialogues=40, language="en", seed=0):
    write_jsonl(ToyWorld(language).sample(dialogues, np.random.default_rng(seed)), path)
    return path


def train_small(corpus, out, model="hred", **options):
    """An option that is None is left out."""
    return train(corpus, model=model, out=out, progress=False, **SMALL | options)


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def saved_weights(path, latest=True):
    return weights(Run.open(path, latest=latest).model)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}
