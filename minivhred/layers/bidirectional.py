"""Reading a sequence from both ends."""

from minivhred.backend import Array, array_module
from minivhred.layers.base import Cache, Layer
from minivhred.layers.recurrent import Recurrent
from minivhred.layers.stack import Stack
from minivhred.packing import Packing


class Bidirectional(Layer):
    """h = [rightward state; leftward state] at each position, from (N, D) to (N, 2 H)."""

    def __init__(self, rightward: Recurrent | Stack, leftward: Recurrent | Stack) -> None:
        self.rightward = rightward
        self.leftward = leftward
        self.size = rightward.size + leftward.size

    def forward(self, x: Array, packing: Packing) -> tuple[Array, Cache]:
        right, rightward = self.rightward.forward(x, packing)
        left, leftward = self.leftward.forward(x[packing.reverse], packing)
        h = array_module(x).concatenate([right, left[packing.reverse]], axis=1)
        return h, Cache(rightward=rightward, leftward=leftward, reverse=packing.reverse)

    def backward(self, dh: Array, cache: Cache) -> tuple[Array, None]:
        """Return dx, and None where the other RNNs return dh0: this one has no h0."""
        dright, dleft = dh[:, : self.rightward.size], dh[:, self.rightward.size :]
        dx_reversed, _ = self.leftward.backward(dleft[cache.reverse], cache.leftward)
        dx, _ = self.rightward.backward(dright, cache.rightward)
        return dx + dx_reversed[cache.reverse], None  # reversing is its own backward pass
