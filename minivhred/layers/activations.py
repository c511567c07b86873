"""Functions that act on each number by itself."""

from minivhred.backend import Array, array_module
from minivhred.layers.base import Cache, Layer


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
