"""Recurrent cells: the arithmetic of one time step, with no weights and no loop.

`Recurrent` does the matrix products, and hands a cell one (B, H) array for each of its gates:

    ax = x Wx + bx      from the input
    ah = h Wh + bh      from the previous state

The state is a tuple whose first entry, h, is the output. A cell's `dstate` covers only the
direct paths from the old state to the new one; `Recurrent` adds the path through `ah`.
These are the plain forms. `fast` has the GRU and the LSTM again, in fewer operations.
"""

from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from minivhred.backend import Array, array_module
from minivhred.layers.activations import sigmoid, tanh
from minivhred.layers.base import Cache, Layer

Gates: TypeAlias = Sequence[Array]
State: TypeAlias = tuple[Array, ...]


class Cell(Layer):
    """Subclass this, and your cell runs in every model."""

    gates: ClassVar[tuple[str, ...]]
    states: ClassVar[tuple[str, ...]] = ("h",)
    initial_bias: ClassVar[dict[str, float]] = {}  # by gate; the others start at zero

    def forward(self, ax: Gates, ah: Gates, state: State) -> tuple[State, Cache]:
        """Return the new state and a cache."""
        raise NotImplementedError

    def backward(self, dnew: State, cache: Cache) -> tuple[Gates, Gates, State]:
        """Return dax, dah and dstate."""
        raise NotImplementedError


class TanhCell(Cell):
    """h' = tanh(ax + ah)."""

    gates = ("candidate",)

    def forward(self, ax: Gates, ah: Gates, state: State) -> tuple[State, Cache]:
        h = tanh(ax[0] + ah[0])
        return (h,), Cache(h=h)

    def backward(self, dnew: State, cache: Cache) -> tuple[Gates, Gates, State]:
        (dh,) = dnew
        da = dh * (1 - cache.h * cache.h)
        return (da,), (da,), (array_module(dh).zeros_like(dh),)


class GRUCell(Cell):
    """h' = update * h + (1 - update) * candidate.

    The reset gate acts after the product h Wh, as in cuDNN, so a step needs only one product.
    """

    gates = ("reset", "update", "candidate")
    initial_bias: ClassVar = {"update": 1.0}  # begin by remembering

    def forward(self, ax: Gates, ah: Gates, state: State) -> tuple[State, Cache]:
        (h,) = state
        reset = sigmoid(ax[0] + ah[0])
        update = sigmoid(ax[1] + ah[1])
        candidate = tanh(ax[2] + reset * ah[2])
        h_new = update * h + (1 - update) * candidate
        return (h_new,), Cache(h=h, ah=ah[2], reset=reset, update=update, candidate=candidate)

    def backward(self, dnew: State, cache: Cache) -> tuple[Gates, Gates, State]:
        (dh_new,) = dnew
        reset, update, candidate = cache.reset, cache.update, cache.candidate
        dh = dh_new * update
        dupdate = dh_new * (cache.h - candidate)
        dcandidate = dh_new * (1 - update)
        # Each da is the gradient before the gate's tanh or sigmoid.
        da_candidate = dcandidate * (1 - candidate * candidate)
        da_update = dupdate * update * (1 - update)
        da_reset = da_candidate * cache.ah * reset * (1 - reset)
        dax = (da_reset, da_update, da_candidate)
        dah = (da_reset, da_update, da_candidate * cache.reset)
        return dax, dah, (dh,)


class LSTMCell(Cell):
    """c' = forget * c + input * candidate, and h' = output * tanh(c')."""

    gates = ("input", "forget", "candidate", "output")
    states = ("h", "c")
    initial_bias: ClassVar = {"forget": 1.0}  # begin by remembering

    def forward(self, ax: Gates, ah: Gates, state: State) -> tuple[State, Cache]:
        _, c = state
        i = sigmoid(ax[0] + ah[0])
        f = sigmoid(ax[1] + ah[1])
        g = tanh(ax[2] + ah[2])
        o = sigmoid(ax[3] + ah[3])
        c_new = f * c + i * g
        squashed = tanh(c_new)
        cache = Cache(input=i, forget=f, candidate=g, output=o, c=c, squashed=squashed)
        return (o * squashed, c_new), cache

    def backward(self, dnew: State, cache: Cache) -> tuple[Gates, Gates, State]:
        dh_new, dc_later = dnew
        i, f, g, o = cache.input, cache.forget, cache.candidate, cache.output
        do = dh_new * cache.squashed
        dc_new = dc_later + dh_new * o * (1 - cache.squashed * cache.squashed)
        df, di, dg = dc_new * cache.c, dc_new * g, dc_new * i
        dc = dc_new * f  # the path on which a gradient can last
        da = (di * i * (1 - i), df * f * (1 - f), dg * (1 - g * g), do * o * (1 - o))
        return da, da, (array_module(dc).zeros_like(dc), dc)


CELLS: dict[str, type[Cell]] = {"gru": GRUCell, "lstm": LSTMCell, "rnn": TanhCell}
