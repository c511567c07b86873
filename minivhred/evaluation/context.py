"""Does a model use its context? Damage the history, and see how much less likely the reply is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minivhred.backend import Array, to_device, to_host
from minivhred.batch import Batch, Noise, Tokens, Turns, join_turns
from minivhred.evaluation.intervals import Estimate, bootstrap
from minivhred.evaluation.likelihood import Score, batches
from minivhred.evaluation.sampling import Exchange, owners
from minivhred.models import HRED, VHRED, DialogueModel

SAMPLES = 5


def context_use(
    model: DialogueModel, exchanges: Sequence[Exchange], samples: int = SAMPLES, seed: int = 0
) -> dict[str, Estimate]:
    """The rise in the replies' nll, in nats per token, for each kind of damage.

    "older" means every earlier turn but the last. A swapped turn comes from another dialogue, so
    with one dialogue there are no swaps. VHRED meets the same noise each time.
    """
    rng = np.random.default_rng(seed)
    histories = [exchange.history for exchange in exchanges]
    damaged: dict[str, list[Turns]] = {
        "all_dropped": [[] for _ in histories],
        "older_dropped": [history[-1:] for history in histories],
        "reversed": [history[::-1] for history in histories],
    }
    if len(set(owners(exchanges))) > 1:
        others = _other_histories(exchanges, rng)
        damaged["all_swapped"] = others
        damaged["older_swapped"] = [[*other[:-1], own[-1]] for other, own in zip(others, histories)]
    eps = model.draw_eps(len(exchanges) * samples, rng).reshape(len(exchanges), samples, -1)
    replies = [exchange.reply for exchange in exchanges]

    def estimate(histories: Sequence[Turns]) -> Estimate:
        found = score_replies(model, histories, replies, eps)
        return bootstrap(found.turn_nll(), owners(exchanges), per=found.turn_tokens)

    intact = estimate(histories)
    return {name: estimate(changed) - intact for name, changed in damaged.items()}


def score_replies(
    model: DialogueModel, histories: Sequence[Turns], replies: Turns, eps: Array
) -> Score:
    """Score each reply after its history. A history is only read, which is far cheaper."""
    parts = []
    for indices, whole in batches(model, [[*h, reply] for h, reply in zip(histories, replies)]):
        last = Batch.of([[replies[i]] for i in indices])
        if isinstance(model, (HRED, VHRED)):
            found = _after_context(model, *to_device((whole, last, eps[indices]), model.xp))
        else:
            assert model.context_turns
            sources = Tokens.of([join_turns(histories[i][-model.context_turns :]) for i in indices])
            last = to_device(replace(last, sources=sources), model.xp)
            found = -model.forward(last, Noise())[0].nll[:, None]
        parts.append(to_host(found).astype(float))
    return Score(np.array([len(reply) + 1 for reply in replies]), np.concatenate(parts))


def _after_context(model: HRED | VHRED, whole: Batch, last: Batch, eps: Array) -> Array:
    """The log-weights (B, K) of `last`, which holds the last turn of each dialogue of `whole`."""
    xp, rows = model.xp, whole.dialogues.last
    (_, e), _ = model.encoder.forward(whole.turns)
    c = model.context.forward(e, whole.dialogues)[0][rows]
    if isinstance(model, HRED):
        return -model.decoder.score(c, last)[:, None]
    p = model.prior.forward(c)[0]
    q = model.posterior.forward(xp.hstack([c, e[rows]]))[0]
    zs, _ = model.sample.forward(q, eps.swapaxes(0, 1))  # (K, B, Z)
    nll = xp.stack([model.decoder.score(xp.hstack([c, z]), last) for z in zs])
    return (p.log_density(zs) - q.log_density(zs) - nll).T


def _other_histories(exchanges: Sequence[Exchange], rng: np.random.Generator) -> list[Turns]:
    """For each exchange, a history from another dialogue, of the same length if there is one."""
    owner = owners(exchanges)
    lengths = np.array([len(exchange.history) for exchange in exchanges])
    others = []
    for dialogue, length in zip(owner, lengths):
        gap = np.where(owner == dialogue, np.inf, abs(lengths - length))
        others.append(exchanges[rng.choice(np.flatnonzero(gap == gap.min()))].history)
    return others
