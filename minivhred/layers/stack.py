"""Recurrent layers on top of one another."""

from collections.abc import Sequence

from minivhred.backend import Array
from minivhred.layers.base import Cache, Layer
from minivhred.layers.cells import State
from minivhred.layers.recurrent import Recurrent
from minivhred.packing import Packing


class Stack(Layer):
    """Each layer reads the states of the one below. All have one size, and start from one h0."""

    def __init__(self, layers: Sequence[Recurrent]) -> None:
        self.layers = list(layers)
        self.size = layers[-1].size

    def forward(self, x: Array, packing: Packing, h0: Array | None = None) -> tuple[Array, Cache]:
        caches = []
        for layer in self.layers:
            x, cache = layer.forward(x, packing, h0)
            caches.append(cache)
        return x, Cache(layers=caches)

    def backward(self, dh: Array, cache: Cache) -> tuple[Array, Array]:
        dh0 = 0
        for layer, layer_cache in zip(reversed(self.layers), reversed(cache.layers)):
            dh, dstart = layer.backward(dh, layer_cache)
            dh0 = dh0 + dstart
        return dh, dh0

    def start(self, h0: Array) -> State:
        """The layers' states in one tuple, the lowest first."""
        return tuple(part for layer in self.layers for part in layer.start(h0))

    def step(self, x: Array, state: State) -> tuple[Array, State]:
        new: State = ()
        for layer in self.layers:
            x, layer_state = layer.step(x, state[len(new) : len(new) + len(layer.cell.states)])
            new += layer_state
        return x, new
