"""Functions that act on each number by itself."""

import math

from minivhred.backend import Array, array_module, in_blocks
from minivhred.layers.base import Cache, Layer

GELU_SCALE = math.sqrt(8 / math.pi)  # GPT-2 writes the gate with a tanh, and half of this


def tanh(x: Array) -> Array:
    return array_module(x).tanh(x)


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), as (tanh(x / 2) + 1) / 2, which cannot overflow."""
    y = tanh(0.5 * x)
    y += 1
    y *= 0.5
    return y


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), a smooth max(0, x)."""
    return array_module(x).logaddexp(0, x)


class Tanh(Layer):
    def forward(self, x: Array) -> tuple[Array, Cache]:
        y = tanh(x)
        return y, Cache(y=y)

    def backward(self, dy: Array, cache: Cache) -> Array:
        return dy * (1 - cache.y * cache.y)


class Sigmoid(Layer):
    def forward(self, x: Array) -> tuple[Array, Cache]:
        y = sigmoid(x)
        return y, Cache(y=y)

    def backward(self, dy: Array, cache: Cache) -> Array:
        return dy * cache.y * (1 - cache.y)


class Softplus(Layer):
    def forward(self, x: Array) -> tuple[Array, Cache]:
        return softplus(x), Cache(x=x)

    def backward(self, dy: Array, cache: Cache) -> Array:
        # sigmoid(x), in a form that keeps its digits where x is far below zero
        return dy * array_module(dy).exp(-softplus(-cache.x))


class GELU(Layer):
    """y = x gate, where gate = sigmoid(a x + b x³) is close to P(a standard normal number < x).

    It works on a block of rows at a time, since a Transformer's widest array passes through here.
    """

    a, b = GELU_SCALE, 0.044715 * GELU_SCALE

    def forward(self, x: Array) -> tuple[Array, Cache]:
        xp = array_module(x)
        y, gates = xp.empty((2, *x.shape), x.dtype)
        for part, gate, out in in_blocks(x, gates, y):
            gate[...] = sigmoid(part * (self.a + self.b * (part * part)))
            xp.multiply(part, gate, out=out)
        return y, Cache(x=x, y=y, gate=gates)

    def backward(self, dy: Array, cache: Cache) -> Array:
        dx = dy.copy()
        for part, x, y, gate in in_blocks(dx, cache.x, cache.y, cache.gate):
            slope = self.a + 3 * self.b * (x * x)
            slope *= y * (1 - gate)  # through the gate
            slope += gate  # and directly
            part *= slope
        return dx
