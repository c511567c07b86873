"""Diagonal Gaussians: making one, drawing from it, and comparing two. All are (N, Z)."""

import math
from typing import NamedTuple

import numpy as np

from minivhred.backend import Array, array_module
from minivhred.layers.activations import Softplus, Tanh
from minivhred.layers.base import Cache, Layer
from minivhred.layers.chain import Chain
from minivhred.layers.linear import Linear

VARIANCE_SCALE = 0.1  # the VHRED paper's: z begins with little noise, so the decoder can use it


class Gaussian(NamedTuple):
    """A Gaussian for each row, or the gradients of one."""

    mean: Array
    variance: Array

    def log_density(self, z: Array) -> Array:
        """log N(z; mean, variance), summed over the last axis."""
        log_scale = array_module(z).log(2 * math.pi * self.variance)
        return -0.5 * (log_scale + (z - self.mean) ** 2 / self.variance).sum(axis=-1)


class GaussianHead(Layer):
    """g = tanh(W2 tanh(W1 x)), mean = Wm g, and variance = 0.1 softplus(Wv g)."""

    def __init__(self, inputs: int, hidden: int, size: int, rng: np.random.Generator) -> None:
        self.size = size
        self.body = Chain(Linear(inputs, hidden, rng), Tanh(), Linear(hidden, hidden, rng), Tanh())
        self.mean = Linear(hidden, size, rng)
        self.variance = Chain(Linear(hidden, size, rng), Softplus())

    def forward(self, x: Array) -> tuple[Gaussian, Cache]:
        g, body = self.body.forward(x)
        mu, mean = self.mean.forward(g)
        positive, variance = self.variance.forward(g)
        cache = Cache(body=body, mean=mean, variance=variance)
        return Gaussian(mu, VARIANCE_SCALE * positive), cache

    def backward(self, dgaussian: Gaussian, cache: Cache) -> Array:
        dg_variance = self.variance.backward(VARIANCE_SCALE * dgaussian.variance, cache.variance)
        dg_mean = self.mean.backward(dgaussian.mean, cache.mean)
        return self.body.backward(dg_mean + dg_variance, cache.body)


class Reparameterize(Layer):
    """z = mean + sqrt(variance) eps. All the chance is in eps ~ N(0, I), so z has a gradient."""

    def forward(self, q: Gaussian, eps: Array) -> tuple[Array, Cache]:
        std = array_module(eps).sqrt(q.variance)
        return q.mean + std * eps, Cache(std=std, eps=eps)

    def backward(self, dz: Array, cache: Cache) -> Gaussian:
        return Gaussian(dz, dz * cache.eps / (2 * cache.std))


class GaussianKL(Layer):
    """KL[q ‖ p] = ½ (ln(vp / vq) + (vq + (mq - mp)²) / vp - 1), for each row and dimension."""

    def forward(self, q: Gaussian, p: Gaussian) -> tuple[Array, Cache]:
        gap = q.mean - p.mean
        ratio = (q.variance + gap * gap) / p.variance
        kl = 0.5 * (array_module(gap).log(p.variance / q.variance) + ratio - 1)
        return kl, Cache(gap=gap, ratio=ratio, vq=q.variance, vp=p.variance)

    def backward(self, dkl: Array, cache: Cache) -> tuple[Gaussian, Gaussian]:
        """Return dq and dp."""
        dmq = dkl * cache.gap / cache.vp
        dvq = dkl * 0.5 * (1 / cache.vp - 1 / cache.vq)
        dvp = dkl * 0.5 * (1 - cache.ratio) / cache.vp
        return Gaussian(dmq, dvq), Gaussian(-dmq, dvp)
