"""How probable a model finds some dialogues."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minivhred.backend import Array
from minivhred.batch import Dialogues
from minivhred.errors import require
from minivhred.evaluation.draws import batches, draw
from minivhred.models import Model

SAMPLES = 25
MOST_SAMPLES = 10_000


@dataclass(frozen=True)
class Score:
    """A model's score on each turn, in the order of the dialogues, and what follows from them."""

    turn_tokens: Array  # (turns,) with the end token
    log_weights: Array  # (turns, K) log P(turn, z) / Q(z) for K draws; with no z, log P(turn)
    turn_reconstruction: Array = None  # (turns,) the mean over those draws of -log P(turn | z)
    turn_kl: Array = None  # (turns, Z)
    shares_draw: Array = None  # (turns,) True where a turn's draws are those of the turn before
    only_bound: bool = False  # the model does not show its z, so its nll is just its bound

    def turn_nll(self, samples: int | None = None) -> Array:
        """(turns,) -log of the mean weight, over the first `samples` draws or all of them."""
        log_weights = self.log_weights[:, :samples]
        if self.shares_draw is not None:
            return _shared_nll(log_weights, self.shares_draw)
        return math.log(log_weights.shape[1]) - np.logaddexp.reduce(log_weights, axis=1)

    @property
    def turns(self) -> int:
        return len(self.turn_tokens)

    @property
    def tokens(self) -> int:
        return int(self.turn_tokens.sum())

    @property
    def nll(self) -> float:
        """Nats per token. With a z it is an estimate that errs high, less so with more draws."""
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
            **({"only_bound": True} if self.only_bound else {"samples": self.log_weights.shape[1]}),
        }

    def __repr__(self) -> str:
        return f"Score({', '.join(f'{name}={x:.6g}' for name, x in self.summary().items())})"


def score(
    model: Model,
    dialogues: Dialogues,
    samples: int = SAMPLES,
    seed: int = 0,
    *,
    longest: int | None = None,
    from_last: bool = False,
) -> Score:
    """Score every token. With a z, by importance sampling: P(w) = E_q[P(w | z) p(z) / q(z)].

    The model reads `longest` tokens of each turn: by default, as many as the dialogues' `Limits`.
    `from_last` deals the noise from the last turn back, so that a shorter history changes none.
    """
    require(
        {
            f"--samples must be from 1 to {MOST_SAMPLES}": 1 <= samples <= MOST_SAMPLES,
            "--seed must be 0 or more": seed >= 0,
            "Scoring needs at least one dialogue": len(dialogues) > 0,
        }
    )
    K, parts, orders = samples if model.latent else 1, [], []
    for indices, batch in batches(model, dialogues, longest):
        some = [dialogues[i] for i in indices]
        # Each dialogue has its own random numbers, so batching changes no score.
        eps = [_eps(model, len(turns), K, [seed, i]) for i, turns in zip(indices, some)]
        eps = [x[::-1] for x in eps] if from_last else eps
        parts.append(draw(model, some, batch, batch.dialogues.pack(eps)))
        orders.append(np.argsort(batch.dialogues.source))

    def joined(name: str) -> Array:
        return np.concatenate([getattr(part, name)[order] for part, order in zip(parts, orders)])

    lengths = [[len(turn) + 1 for turn in dialogues[i]] for i in range(len(dialogues))]
    tokens, nll = np.concatenate(lengths), joined("nll")
    if parts[0].kl is None and not model.latent:
        return Score(tokens, -nll)
    require({"A model with a z needs a term whose name begins with kl": parts[0].kl is not None})
    reconstruction, kl = nll.mean(axis=1), joined("kl")
    if any(part.log_ratio is None for part in parts):
        bound = reconstruction + kl.sum(axis=1)
        return Score(tokens, -bound[:, None], reconstruction, kl, only_bound=True)
    later = np.concatenate([np.arange(len(turns)) > 0 for turns in lengths])
    shares_draw = later if any(part.shared for part in parts) else None
    return Score(tokens, joined("log_ratio") - nll, reconstruction, kl, shares_draw)


def count_characters(text: Iterable[Iterable[str]]) -> list[int]:
    """For each turn of some dialogues, with one more for its end. No tokenizer changes these."""
    return [len(turn) + 1 for dialogue in text for turn in dialogue]


def _eps(model: Model, turns: int, samples: int, seed: list[int]) -> Array:
    if not model.latent:
        return np.zeros((turns, samples, 0), np.float32)
    return model.draw_eps(turns * samples, np.random.default_rng(seed)).reshape(turns, samples, -1)


def _shared_nll(log_weights: Array, shares_draw: Array) -> Array:
    """A draw's weight is the product over its turns. Each turn is charged what it adds."""
    nll = []
    for dialogue in np.split(log_weights, np.flatnonzero(~shares_draw)[1:]):
        so_far = math.log(dialogue.shape[1]) - np.logaddexp.reduce(dialogue.cumsum(axis=0), axis=1)
        nll.append(np.diff(so_far, prepend=0))
    return np.concatenate(nll)
