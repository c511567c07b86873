"""Layer normalization (Ba et al., 2016)."""

import numpy as np

from minivhred.backend import Array, array_module
from minivhred.layers.base import Cache, Layer, Parameter, zeros


class LayerNorm(Layer):
    """y = gain (x - mean) / sqrt(variance + eps) + b, for each row of (N, size) by itself."""

    def __init__(self, size: int, eps: float = 1e-5) -> None:
        self.gain = Parameter(np.ones(size, np.float32))
        self.b = zeros(size)
        self.eps = eps

    def forward(self, x: Array) -> tuple[Array, Cache]:
        normal = x - _mean(x)
        std = array_module(x).sqrt(_mean(normal * normal) + self.eps)  # (N, 1)
        normal /= std
        return normal * self.gain.value + self.b.value, Cache(normal=normal, std=std)

    def backward(self, dy: Array, cache: Cache) -> Array:
        self.gain.grad += (dy * cache.normal).sum(axis=0)
        self.b.grad += dy.sum(axis=0)
        dnormal = dy * self.gain.value
        # x reaches `normal` directly, through the mean, and through the variance.
        dx = dnormal - _mean(dnormal)
        dx -= cache.normal * _mean(dnormal * cache.normal)
        return dx / cache.std


def _mean(x: Array) -> Array:
    """(N, size) -> (N, 1), as a product, which is several times faster on short rows."""
    return x @ array_module(x).full((x.shape[1], 1), 1 / x.shape[1], x.dtype)
