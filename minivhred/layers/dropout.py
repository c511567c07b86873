"""Dropout. The mask is an argument, so the forward pass can be repeated and checked."""

import numpy as np

from minivhred.backend import Array
from minivhred.layers.base import Cache, Layer


class Dropout(Layer):
    """y = x * keep / (1 - rate), which leaves the mean of x as it was. With no mask, y = x."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array | None:
        """A mask for training: True where a number is kept."""
        return rng.random(shape, np.float32) >= self.rate if self.rate else None

    def forward(self, x: Array, keep: Array | None = None) -> tuple[Array, Cache]:
        if keep is None:
            return x, Cache(mask=None)
        mask = keep.astype(x.dtype) / (1 - self.rate)
        return x * mask, Cache(mask=mask)

    def backward(self, dy: Array, cache: Cache) -> Array:
        return dy if cache.mask is None else dy * cache.mask
