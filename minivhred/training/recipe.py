"""How a model is trained, and how that changes as training goes on."""

import math
from dataclasses import dataclass

from minivhred.corpus.dataset import BATCH_TOKENS
from minivhred.errors import require
from minivhred.training.optimizers import OPTIMIZERS

WARM_UP = 0.03  # of the run, over which the learning rate rises from zero


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Give one of `steps`, `epochs` and `minutes`."""

    steps: int | None = None
    epochs: int | None = None
    minutes: float | None = None
    seed: int = 0
    batch_size: int = 32  # dialogues
    max_batch_tokens: int = BATCH_TOKENS
    optimizer: str = "adam"
    learning_rate: float = 0.01  # at its peak
    weight_decay: float = 0.0  # times the rate: the share by which a step shrinks each matrix
    clip: float = 1.0
    late_starts: float = 0.0  # the share of the dialogues that are cut in two at a random turn
    freeze_embedding: bool = False
    # The remedies for posterior collapse, for a model with a z:
    anneal: float = 0.0  # the share of the run over which the KL's weight rises from 0 to 1
    word_drop: float = 0.0
    free_nats: float = 0.0  # a turn

    def __post_init__(self) -> None:
        lengths = [x for x in (self.steps, self.epochs, self.minutes) if x is not None]
        require(
            {
                "Give one of --steps, --epochs and --minutes": len(lengths) == 1,
                "--steps, --epochs or --minutes must be a number above 0": all(
                    0 < length < math.inf for length in lengths
                ),
                "--seed must be 0 or more": self.seed >= 0,
                "--batch-size must be 1 or more": self.batch_size >= 1,
                "--max-batch-tokens must be 1 or more": self.max_batch_tokens >= 1,
                "--optimizer must be adam or sgd": self.optimizer in OPTIMIZERS,
                "--learning-rate must be a number above 0": 0 < self.learning_rate < math.inf,
                "--clip must be a number above 0": 0 < self.clip < math.inf,
                "--weight-decay must be from 0 to 1": 0 <= self.weight_decay <= 1,
                "--late-starts must be from 0 to 1": 0 <= self.late_starts <= 1,
                "--anneal must be from 0 to 1": 0 <= self.anneal <= 1,
                "--word-drop must be from 0 to 1": 0 <= self.word_drop <= 1,
                "--free-nats must be a number from 0 up": 0 <= self.free_nats < math.inf,
            }
        )

    def rate(self, done: float) -> float:
        """The learning rate when a share `done` of the run is over: up quickly, then down to 0."""
        return self.learning_rate * min(0.1 + 0.9 * done / WARM_UP, (1 - done) / (1 - WARM_UP))

    def beta(self, done: float) -> float:
        """The weight of the KL."""
        return 1.0 if done >= self.anneal else done / self.anneal
