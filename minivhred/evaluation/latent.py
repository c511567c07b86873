"""Does VHRED use z?

Its prior moves with the context, so a z that varies may only be following the context. Every
measure here therefore asks what z says about a turn *given* its context.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minivhred.backend import Array, to_device, to_host
from minivhred.batch import Dialogues, Tokens
from minivhred.decoding import Decoding, decode
from minivhred.evaluation.intervals import Estimate, bootstrap
from minivhred.evaluation.likelihood import Score, batches
from minivhred.evaluation.sampling import Exchange, as_dialogues, owners
from minivhred.layers import Gaussian
from minivhred.models import VHRED

ACTIVE = 0.01  # the threshold of Burda et al. (2016)
COLLAPSED = 0.1  # nats of KL a turn
REPLIES = 64


@dataclass(frozen=True, eq=False)
class LatentUse:
    """What each dimension of z carries."""

    kl: Array  # (Z,) nats per turn
    activity: Array  # (Z,) the variance, over turns, of (q's mean - p's mean) / p's deviation

    @property
    def active_units(self) -> int:
        """With a standard normal prior, this is the usual count."""
        return int((self.activity > ACTIVE).sum())


def latent_use(model: VHRED, dialogues: Dialogues) -> LatentUse:
    """Compare the posterior with the prior on every turn."""
    parts = []
    for _, batch in batches(model, dialogues):
        _, p, q = model.infer(to_device(batch, model.xp))
        shift = (q.mean - p.mean) / p.variance**0.5
        parts.append(to_host(model.xp.stack([model.kl.forward(q, p)[0], shift])))
    kl, shift = np.concatenate(parts, axis=1, dtype=float)
    return LatentUse(kl.mean(axis=0), shift.var(axis=0))


def mutual_information(
    model: VHRED, exchanges: Sequence[Exchange], replies: int = REPLIES, seed: int = 0
) -> Estimate:
    """I(turn; z | context) in nats, with z from the posterior: a lower bound, at most log(replies).

    It needs many turns for one context, and a corpus has one. So the model writes them, and the
    figure is about the model's own replies to these histories.
    """
    rng, xp = np.random.default_rng(seed), model.xp
    sampling = Decoding("sample", no_repeat=0)
    nats = []
    for _, batch in batches(model, as_dialogues(exchanges)):
        batch = to_device(batch, xp)
        contexts, priors, _ = model.infer(batch)
        for row in to_host(batch.dialogues.last).tolist():
            eps = to_device((model.draw_eps(replies, rng), model.draw_eps(replies, rng)), xp)
            c = xp.tile(contexts[row], (replies, 1))
            z, _ = model.sample.forward(Gaussian(priors.mean[row], priors.variance[row]), eps[0])
            written = decode(model, model.decoder.speaker.start(xp.hstack([c, z])), sampling, rng)
            (_, e), _ = model.encoder.forward(to_device(Tokens.of(written), xp))
            q, _ = model.posterior.forward(xp.hstack([c, e]))
            nats.append(mixture_information(q, model.sample.forward(q, eps[1])[0]))
    return bootstrap(np.array(nats), owners(exchanges))


def mixture_information(q: Gaussian, z: Array) -> float:
    """How well each z_i ~ q_i points to its own q_i among the M: log q_i(z_i) / mean_j q_j(z_i)."""
    log_q = to_host(q.log_density(z[:, None])).astype(float)  # (M, M) log q_j(z_i)
    log_mixture = np.logaddexp.reduce(log_q, axis=1) - math.log(len(z))
    return float((log_q.diagonal() - log_mixture).mean())


def nll_by_samples(score: Score) -> dict[int, float]:
    """The importance-sampled nll from the first 1, 2, 4, … draws, up to all of them."""
    most = score.log_weights.shape[1]
    counts = sorted({most, *(2**power for power in range(most.bit_length()))})
    return {count: float(score.turn_nll(count).sum()) / score.tokens for count in counts}
