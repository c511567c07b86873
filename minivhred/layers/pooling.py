"""From all the states of a sequence, (N, H), to one vector for it, (S, H)."""

from minivhred.backend import Array, array_module
from minivhred.layers.base import Cache, Layer
from minivhred.packing import Packing


class LastState(Layer):
    """The state that has read the whole sequence."""

    def forward(self, h: Array, packing: Packing) -> tuple[Array, Cache]:
        return h[packing.last], Cache(h=h, packing=packing)

    def backward(self, dlast: Array, cache: Cache) -> Array:
        dh = array_module(dlast).zeros_like(cache.h)
        dh[cache.packing.last] = dlast
        return dh


class BothEnds(Layer):
    """For a bidirectional RNN, whose leftward half finishes at the first position."""

    def forward(self, h: Array, packing: Packing) -> tuple[Array, Cache]:
        half = h.shape[1] // 2
        ends = [h[packing.last, :half], h[packing.first, half:]]
        return array_module(h).concatenate(ends, axis=1), Cache(h=h, packing=packing)

    def backward(self, dends: Array, cache: Cache) -> Array:
        half = dends.shape[1] // 2
        dh = array_module(dends).zeros_like(cache.h)
        dh[cache.packing.last, :half] = dends[:, :half]
        dh[cache.packing.first, half:] = dends[:, half:]
        return dh
