"""The tasks of chapters 4 and 5."""

from math import hypot, tanh
from typing import Any

from minivhred import layers
from minivhred.backend import Array
from minivhred.course.grading.expect import expect_forward, expect_gradients, expect_output
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng, entries, expect_cell, logistic, randomize
from minivhred.training.optimizers import clip_gradients


@task(
    "Go from the last step to the first. Each h_t went to the loss and also to step t + 1.",
    layers.Recurrent.backward,
)
def ch04_rnn_backward(rng: Rng, RNN: Any) -> None:
    layer, x, h0 = RNN(2, 3, rng), rng.normal(size=(4, 5, 2)), rng.normal(size=(5, 3))
    Wx, Wh, b = randomize(layer, rng, "Wx", "Wh", "b")
    h = [h0]
    for t in range(4):
        h.append(
            entries((5, 3), lambda s, j, t=t: tanh(x[t, s] @ Wx[:, j] + h[t][s] @ Wh[:, j] + b[j]))
        )
    expect_forward(layer, (x, h0), h[1:], "h")
    expect_gradients(rng, layer, x, h0)


@task("Two arrays have lengths 3 and 4. How long are they, joined into one?", clip_gradients)
def ch04_clipping_bug(rng: Rng, clip: Any) -> None:
    grads = [rng.normal(size=shape) for shape in [(2, 3), (4,), (3, 1)]]
    norm = hypot(*(entry for grad in grads for entry in grad.flat))
    for share in (rng.uniform(0.2, 0.8), rng.uniform(1.01, 1.2)):
        expected = {f"grads[{i}]": min(share, 1) * grad for i, grad in enumerate(grads)}
        expect_output(clip, (grads, share * norm), expected)


@task("h' has two terms. One leads back to ax and ah, and the other to h.", variant=True)
def ch04_leaky_cell(rng: Rng, LeakyCell: Any) -> None:
    leak = rng.uniform(0.1, 0.4)
    expect_cell(rng, LeakyCell(leak), lambda j, a, h: [h + leak * (tanh(a[0]) - h)])


@task(
    "Keep ax and ah apart: the reset gate scales ah[2], with its bias, and not ax[2].",
    layers.GRUCell.forward,
)
def ch05_gru_forward(rng: Rng, gru_step: Any) -> None:
    x, h, Wx, Wh = (rng.normal(0, 0.7, shape) for shape in [(5, 2), (5, 4), (2, 12), (4, 12)])
    bx, bh = rng.normal(0, 0.7, (2, 12))

    def new(b: int, j: int) -> float:
        (xr, xu, xc), (hr, hu, hc) = (x[b] @ Wx + bx)[j::4], (h[b] @ Wh + bh)[j::4]
        return h[b, j] + logistic(-xu - hu) * (tanh(xc + logistic(xr + hr) * hc) - h[b, j])

    expect_output(gru_step, (x, h, Wx, bx, Wh, bh), entries((5, 4), new), "h'")


def _lstm_unit(write: float, keep: float, candidate: float, show: float, c: float) -> list[float]:
    """One unit's (h', c'), from what goes into its gates."""
    c = logistic(keep) * c + logistic(write) * tanh(candidate)
    return [logistic(show) * tanh(c), c]


@task(
    "c' is used twice, by h' and by the next step. Add those two gradients before you go on.",
    layers.LSTMCell.backward,
)
def ch05_lstm_backward(rng: Rng, LSTMCell: Any) -> None:
    expect_cell(rng, LSTMCell(), lambda j, a, h, c: _lstm_unit(a[0], a[1], a[2], a[3], c))


@task(
    "f appears twice in c', so its gradient has two terms.",
    layers.LSTMCell.forward,
    layers.LSTMCell.backward,
    variant=True,
)
def ch05_coupled_lstm(rng: Rng, CoupledLSTMCell: Any) -> None:
    expect_cell(rng, CoupledLSTMCell(), lambda j, a, h, c: _lstm_unit(-a[0], a[0], a[1], a[2], c))


@task("Count the places where h is used. There are four, and each adds to dh.", variant=True)
def ch05_gru_2014(rng: Rng, GRU2014: Any) -> None:
    layer, ax, h = GRU2014(4, rng), tuple(rng.normal(size=(3, 2, 4))), rng.normal(size=(2, 4))
    Wr, Wu, Wc = randomize(layer, rng, "Wr", "Wu", "Wc")

    def new(b: int, j: int) -> float:
        recalled = [logistic(ax[0][b, k] + h[b] @ Wr[:, k]) * h[b, k] for k in range(4)]
        update = logistic(ax[1][b, j] + h[b] @ Wu[:, j])
        return update * h[b, j] + (1 - update) * tanh(ax[2][b, j] + recalled @ Wc[:, j])

    expect_forward(layer, (ax, h), entries((2, 4), new), "h'")
    expect_gradients(rng, layer, ax, h)


@task("Begin with the output gate: it now adds a third term to the gradient of c'.", variant=True)
def ch05_peephole_lstm(rng: Rng, PeepholeLSTMCell: Any) -> None:
    cell = PeepholeLSTMCell(3)
    wi, wf, wo = randomize(cell, rng, "wi", "wf", "wo")

    def unit(j: int, a: Array, h: float, c: float) -> list[float]:
        _, c = _lstm_unit(a[0] + wi[j] * c, a[1] + wf[j] * c, a[2], 0, c)
        return [logistic(a[3] + wo[j] * c) * tanh(c), c]

    expect_cell(rng, cell, unit)


@task(
    "tanh's derivative is 1 - tanh², and the cache holds the tanh already. Where else is h used?",
    layers.TanhCell.backward,
)
def ch04_tanh_cell(rng: Rng, TanhCell: Any) -> None:
    expect_cell(rng, TanhCell(), lambda j, a, h: [tanh(a[0])])


@task(
    "update appears twice in h'. And for one gate dax and dah differ: reset stands between.",
    layers.GRUCell.backward,
)
def ch05_gru_backward(rng: Rng, GRUCell: Any) -> None:
    (ax, ah), h = rng.normal(size=(2, 3, 2, 4)), rng.normal(size=(2, 4))
    (h_new,), _ = layers.GRUCell().forward(ax, ah, (h,))
    expect_forward(GRUCell(), (ax, ah, (h,)), {"h'": h_new})
    expect_cell(rng, GRUCell())
