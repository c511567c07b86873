"""How probable a model finds held-out dialogues."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minivhred.backend import Array, to_device, to_host
from minivhred.batch import Batch, Dialogues, Noise
from minivhred.batching import count_tokens, group
from minivhred.errors import require
from minivhred.models import VHRED, DialogueModel

SAMPLES = 25
MOST_SAMPLES = 10_000
BATCH_TOKENS = 2048


@dataclass(frozen=True)
class Score:
    """A model's score on each turn, in the order of the dialogues, and what follows from them."""

    turn_tokens: Array  # (turns,) with the end token
    log_weights: Array  # (turns, K) log P(turn, z) / Q(z) for K draws; with no z, log P(turn)
    turn_reconstruction: Array = None  # (turns,) the mean over those draws of -log P(turn | z)
    turn_kl: Array = None  # (turns, Z)

    def turn_nll(self, samples: int | None = None) -> Array:
        """(turns,) -log of the mean weight, over the first `samples` draws or all of them."""
        log_weights = self.log_weights[:, :samples]
        return math.log(log_weights.shape[1]) - np.logaddexp.reduce(log_weights, axis=1)

    @property
    def turns(self) -> int:
        return len(self.turn_tokens)

    @property
    def tokens(self) -> int:
        return int(self.turn_tokens.sum())

    @property
    def nll(self) -> float:
        """Nats per token. For VHRED it is an estimate that errs high, less so with more draws."""
        return float(self.turn_nll().sum()) / self.tokens

    @property
    def perplexity(self) -> float:
        return math.exp(self.nll) if self.nll < 700 else math.inf

    @property
    def kl_per_turn(self) -> float:
        """Nats. Zero for a model with no z."""
        return 0.0 if self.turn_kl is None else float(self.turn_kl.sum()) / self.turns

    @property
    def bound(self) -> float:
        """Reconstruction plus KL, in nats per token: at least the true nll. With no z, the nll."""
        if self.turn_kl is None:
            return self.nll
        return float(self.turn_reconstruction.sum() + self.turn_kl.sum()) / self.tokens

    def summary(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("turns", "tokens", "nll", "perplexity")}
        if self.turn_kl is None:
            return figures
        return figures | {
            "kl_per_turn": self.kl_per_turn,
            "bound": self.bound,
            "reconstruction": float(self.turn_reconstruction.sum()) / self.tokens,
            "samples": self.log_weights.shape[1],
        }

    def __repr__(self) -> str:
        return f"Score({', '.join(f'{name}={x:.6g}' for name, x in self.summary().items())})"


def score(
    model: DialogueModel, dialogues: Dialogues, samples: int = SAMPLES, seed: int = 0
) -> Score:
    """Score every turn. VHRED's probabilities are estimated from `samples` draws of z a turn."""
    require(
        {
            f"--samples must be from 1 to {MOST_SAMPLES}": 1 <= samples <= MOST_SAMPLES,
            "--seed must be 0 or more": seed >= 0,
            "Scoring needs at least one dialogue": len(dialogues) > 0,
        }
    )
    parts = []
    for indices, batch in batches(model, dialogues):
        if isinstance(model, VHRED):
            # Each dialogue has its own random numbers, so batching changes no score.
            eps = [_draw(model, len(dialogues[i]), samples, [seed, i]) for i in indices]
            found = _sample(model, *to_device((batch, batch.dialogues.pack(eps)), model.xp))
        else:
            found = [-model.forward(to_device(batch, model.xp), Noise())[0].nll[:, None]]
        in_order = np.argsort(batch.dialogues.source)
        tokens = np.bincount(batch.turns.packing.sequence)
        parts.append([tokens[in_order], *(to_host(x)[in_order].astype(float) for x in found)])
    return Score(*(np.concatenate(column) for column in zip(*parts)))


def batches(model: DialogueModel, dialogues: Dialogues) -> Iterator[tuple[list[int], Batch]]:
    """The dialogues in order, as batches on the host, each with its dialogues' indices."""
    tokens = [count_tokens(dialogues[i]) for i in range(len(dialogues))]
    for indices in group(range(len(tokens)), tokens, len(tokens), BATCH_TOKENS):
        yield indices, model.batch([dialogues[i] for i in indices])


def _draw(model: VHRED, turns: int, samples: int, seed: list[int]) -> Array:
    return model.draw_eps(turns * samples, np.random.default_rng(seed)).reshape(turns, samples, -1)


def _sample(model: VHRED, batch: Batch, eps: Array) -> list[Array]:
    """Importance sampling: P(w) = E_q[P(w | z) p(z) / q(z)], turn by turn. eps is (U, K, Z)."""
    xp = model.xp
    c, p, q = model.infer(batch)  # once for all the draws
    nll, log_ratio = xp.empty((2, *eps.shape[:2]), eps.dtype)  # (U, K) each
    for k in range(eps.shape[1]):
        z, _ = model.sample.forward(q, eps[:, k])
        nll[:, k] = model.decoder.score(xp.hstack([c, z]), batch)
        log_ratio[:, k] = p.log_density(z) - q.log_density(z)
    return [log_ratio - nll, nll.mean(axis=1), model.kl.forward(q, p)[0]]
