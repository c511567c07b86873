"""The context RNN, which takes one step a turn."""

from minivhred.backend import Array, array_module
from minivhred.layers import Cache, Layer, Recurrent, Stack
from minivhred.packing import Packing


class Context(Layer):
    """From the turns' summaries e (U, H) to the state *before* each turn, c (U, H).

    Row n of c has read turns 1 to n - 1, and never turn n. Before the first turn it is zero.
    """

    def __init__(self, rnn: Recurrent | Stack) -> None:
        self.rnn = rnn
        self.size = rnn.size

    def forward(self, e: Array, dialogues: Packing) -> tuple[Array, Cache]:
        c0 = array_module(e).zeros((len(dialogues), self.size), e.dtype)
        after, rnn = self.rnn.forward(e, dialogues, c0)
        return dialogues.shift(after, c0), Cache(rnn=rnn, dialogues=dialogues)

    def backward(self, dc: Array, cache: Cache) -> Array:
        de, _ = self.rnn.backward(cache.dialogues.unshift(dc), cache.rnn)
        return de
