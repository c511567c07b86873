"""The tasks of chapters 6 to 9."""

import math
from typing import Any

import numpy as np

from minivhred import decoding, layers, models
from minivhred.backend import Array
from minivhred.course.grading.expect import expect_forward, expect_gradients, expect_output
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng, entries, ragged, randomize, shares
from minivhred.languages import _
from minivhred.packing import Packing
from minivhred.symbols import START


def _read(x: Array, Wx: Array, Wh: Array) -> Array:
    """A tanh RNN's state after the rows of x."""
    return np.tanh(x[-1] @ Wx + _read(x[:-1], Wx, Wh) @ Wh) if len(x) else np.zeros(len(Wh))


@task("Follow a sequence of length 1 by hand. At which values of t does its state change?")
def ch06_padding_bug(rng: Rng, encode: Any) -> None:
    x, Wx, Wh = (rng.normal(0, 0.7, shape) for shape in [(4, 5, 2), (2, 3), (3, 3)])
    lengths = rng.permutation([1, 2, 4, 5])
    e = [_read(sequence[:length], Wx, Wh) for sequence, length in zip(x, lengths)]
    expect_output(encode, (x, lengths, Wx, Wh), e, "e")


@task("Take it in three steps: square, mean and root. Each sequence has its own T.", variant=True)
def ch06_l2_pooling(rng: Rng, L2Pooling: Any) -> None:
    layer, packing = L2Pooling(), ragged(rng)
    h = rng.uniform(0.3, 2, (7, 5)) * rng.choice([-1, 1], (7, 5))  # away from the kink at 0
    own = packing.unpack(h)
    e = entries((3, 5), lambda s, j: math.hypot(*own[s][:, j]) / math.sqrt(len(own[s])))
    expect_forward(layer, (h, packing), e, "e")
    expect_gradients(rng, layer, h, packing)


@task("States can be negative. And a small change to a state that lost does nothing.", variant=True)
def ch06_max_pooling(rng: Rng, MaxPooling: Any) -> None:
    layer, packing = MaxPooling(), ragged(rng)
    h = (rng.permutation(35) + rng.uniform(0, 0.5, 35)).reshape(7, 5) / 20 - 1  # with no near tie
    h[:, 0] -= 1  # all below zero
    e = entries((3, 5), lambda s, j: max(h[n, j] for n in range(7) if packing.sequence[n] == s))
    expect_forward(layer, (h, packing), e, "e")
    expect_gradients(rng, layer, h, packing)


@task(
    "Rank all B × V extensions together. Each that you keep needs its parent's tokens and state.",
    decoding.decode,
    decoding._beam_search,
)
def ch07_beam_search(rng: Rng, beam_search: Any) -> None:
    embedding, Wh, Wo = (rng.normal(size=shape) for shape in [(6, 4), (4, 4), (4, 6)])

    def step(ids: Array, state: Array) -> tuple[Array, Array]:
        state = np.asarray(state)
        if np.ndim(ids) != 1 or state.shape != (len(ids), 4):
            message = _("step takes ids (B,) and a state (B, H), and was given {ids} and {state}.")
            raise ValueError(message.format(ids=np.shape(ids), state=state.shape))
        state = np.tanh(embedding[np.asarray(ids)] + state @ Wh)
        return layers.log_softmax(state @ Wo), state

    for width, length in [(1, 3), (3, 1), (2, 4), (3, 5), (5, 4), (6, 4)]:
        first = rng.normal(size=(1, 4))
        beams = [(0.0, [START], first)]
        for _step in range(length):
            longer = []
            for score, ids, state in beams:
                (log_p,), after = step(ids[-1:], state)
                longer += [(score + log_p[word], [*ids, word], after) for word in range(6)]
            beams = sorted(longer, key=lambda beam: -beam[0])[:width]
        expected = {"tokens": [b[1][1:] for b in beams], "scores": [b[0] for b in beams]}
        expect_output(beam_search, (step, first, width, length), expected)


@task("Each row has its own bar, and the likeliest token always clears it.", variant=True)
def ch07_min_p(rng: Rng, min_p_probabilities: Any) -> None:
    logits = rng.normal(size=(4, 9)) * [[0.3], [1], [2], [4]]
    for min_p in (0.0, rng.uniform(0.05, 0.2), rng.uniform(0.3, 0.6), 1.0):
        temperature = rng.uniform(0.5, 0.9) if rng.random() < 0.5 else rng.uniform(1.2, 2)
        expected = np.zeros_like(logits)
        for row, scores in zip(expected, logits / temperature):
            stay = [i for i in range(9) if math.exp(scores[i] - max(scores)) >= min_p]
            row[stay] = shares(scores[stay])
        name = _("p for min_p = {min_p:.2g}").format(min_p=min_p)
        expect_output(min_p_probabilities, (logits, min_p, temperature), expected, name)


def _memory(rng: Rng) -> tuple[Array, Array, list[Array]]:
    """A padded memory (2, 5, 4), where it is real, and each sequence's real rows."""
    memory, real = rng.normal(size=(2, 5, 4)), np.arange(5) < rng.permutation([[3], [5]])
    return memory, real, [memory[s, real[s]] for s in range(2)]


@task(
    "The memory is used twice: in the scores, and in the weighted sum.", layers.Attention.backward
)
def ch08_attention_backward(rng: Rng, DotAttention: Any) -> None:
    layer, q = DotAttention(), rng.normal(0, 0.6, (2, 3, 4))
    memory, real, rows = _memory(rng)
    found = [[shares(rows[s] @ query) @ rows[s] for query in q[s]] for s in range(2)]
    expect_forward(layer, (q, memory, real), found, "found")
    expect_gradients(rng, layer, q, memory, real)


@task("h is copied to all M scores, so its gradient is a sum. memory is used twice.", variant=True)
def ch08_additive_attention(rng: Rng, AdditiveAttention: Any) -> None:
    layer, h = AdditiveAttention(3, 4, 6, rng), rng.normal(size=(2, 3))
    Wh, Wm, w = randomize(layer, rng, "Wh", "Wm", "w")
    memory, real, rows = _memory(rng)
    scores = [[np.tanh(h[s] @ Wh + row @ Wm) @ w for row in rows[s]] for s in range(2)]
    expect_forward(layer, (h, memory, real), [shares(scores[s]) @ rows[s] for s in (0, 1)], "found")
    expect_gradients(rng, layer, h, memory, real)


@task(
    "Forward copied rows of `after` into c. Backward copies the same rows the other way.",
    models.Context.backward,
)
def ch09_context_backward(rng: Rng, Context: Any) -> None:
    rnn = layers.Recurrent(layers.TanhCell(), 2, 4, rng)
    layer, dialogues = Context(rnn), Packing.of([2, *rng.permutation([1, 4, 3])])
    Wx, Wh = randomize(layer, rng, "rnn.Wx", "rnn.Wh")
    e = rng.normal(size=(10, 2))
    turns = dialogues.unpack(e)
    c = [_read(turns[d][:n], Wx, Wh) for d, n in zip(dialogues.sequence, dialogues.position)]
    expect_forward(layer, (e, dialogues), c, "c")
    expect_gradients(rng, layer, e, dialogues)


@task("Which turns has the condition for turn n read? Which may it read?", models.Context.forward)
def ch09_context_bug(rng: Rng, conditions: Any) -> None:
    for turns in (5, 1):
        e, We, Wc = (rng.normal(0, 0.7, shape) for shape in [(turns, 2), (2, 3), (3, 3)])
        expect_output(conditions, (e, We, Wc), [_read(e[:n], We, Wc) for n in range(turns)], "u")


@task(
    "Go from the last step to the first. The old state's gradient has two paths: the cell's "
    "direct one, and the one through ah. dh0 must come back in the caller's order.",
    layers.Recurrent.backward,
    layers.Recurrent._back_through_time,
)
def ch06_packed_backward(rng: Rng, Recurrent: Any) -> None:
    layer, real = (kind(layers.GRUCell(), 2, 4, rng) for kind in (Recurrent, layers.Recurrent))
    names, real = ("Wx", "bx", "Wh", "bh"), real.to(dtype=np.float64)
    for name, value in zip(names, randomize(layer, rng, *names)):
        getattr(real, name).value[...] = value
    inputs = rng.normal(size=(7, 2)), ragged(rng), rng.normal(size=(3, 4))
    expect_forward(layer, inputs, real.forward(*inputs)[0], "h")
    expect_gradients(rng, layer, *inputs)
