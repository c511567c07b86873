"""The settings that `train` chooses from the corpus. docs/training.md gives the reasons."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from minivhred.corpus import Dataset, Dialogue
from minivhred.corpus.subwords import BYTES

LARGE_TOKENS = 500_000
LARGE_CHARACTERS = 2_000_000
SAMPLE = 2000  # dialogues, by which a closed world is known

COLUMNS = ("embed", "hidden", "latent", "batch_size", "dropout", "tied")
SIZES = {
    "closed": (32, 64, 8, 32, 0.0, False),
    "small": (64, 128, 16, 16, 0.3, True),
    "large": (128, 256, 32, 12, 0.1, True),
}
FOR_A_LARGE_CORPUS = {"shortlist": 0.1, "weight_decay": 0.05, "late_starts": 0.25}
FINE_TUNING = {  # published weights need small steps, and small batches to stay within 4 GB
    "learning_rate": 2e-4,
    "batch_size": 4,
    "max_batch_tokens": 2048,
    "dropout": 0.0,
    "shortlist": 0.1,
    "weight_decay": 0.0,
}


def choose_tokenizer(text: Sequence[Dialogue], vocab_size: int, has_vectors: bool) -> str:
    """Subwords need much text, since a model must learn to spell with them."""
    is_large = sum(len(turn) for turns in text for turn in turns) >= LARGE_CHARACTERS
    is_open = not _repeats_itself([turn for turns in text[:SAMPLE] for turn in turns])
    return "bpe" if is_large and is_open and vocab_size > BYTES and not has_vectors else "words"


def choose_defaults(data: Dataset, given: dict[str, Any]) -> dict[str, Any]:
    """A value for each option, for this training set. Some follow from the `given` ones."""
    size = "small" if data.tokens < LARGE_TOKENS else "large"
    kind = "closed" if _is_closed_world(data) else size
    chosen: dict[str, Any] = dict(zip(COLUMNS, SIZES[kind]))
    if kind == "large":
        chosen |= FOR_A_LARGE_CORPUS
    width = given.get("hidden", chosen["hidden"])
    rate = (2 if kind == "large" else 0.8) / width
    if given["model"] == "transformer":
        width = given.get("embed", chosen["embed"])
        chosen, rate = chosen | {"hidden": min(4 * width, 4096), "layers": 2}, 0.6 / width
    chosen["learning_rate"] = 1.0 if given.get("optimizer") == "sgd" else min(0.01, rate)
    if not given.keys() & {"steps", "epochs", "minutes"}:
        epoch = math.ceil(len(data) / given.get("batch_size", chosen["batch_size"]))
        chosen["steps"] = 2000 if kind == "closed" else max(500, 4 * epoch)
    return chosen


def choose_remedies(data: Dataset) -> dict[str, Any]:
    """Those for posterior collapse, which a model with a z needs."""
    if _is_closed_world(data):
        return {"anneal": 0.8, "free_nats": 0.7, "word_drop": 0.25}
    return {"anneal": 0.3, "free_nats": 2.4}


def _is_closed_world(data: Dataset) -> bool:
    return _repeats_itself([x.tobytes() for i in range(min(len(data), SAMPLE)) for x in data[i]])


def _repeats_itself(turns: Sequence[Hashable]) -> bool:
    """Whether the same few turns come again and again, as in a generated corpus."""
    return len(set(turns)) < 0.25 * len(turns)
