"""Causal multi-head self-attention (Vaswani et al., 2017).

    q, k, v = x W                       a query, a key and a value for each token and head
    p = softmax(q kᵀ / sqrt(K))         over the token itself and the earlier ones
    y = (p v) W_out                     with the heads side by side

The sequences lie end to end in (N, E), with no padding. Sizes: A heads, each K = E / A wide.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minivhred.backend import Array, array_module
from minivhred.layers.base import Cache, Layer
from minivhred.layers.linear import Linear
from minivhred.layers.softmax import softmax

QUERIES_AT_ONCE = 96
HIDDEN = -1e30  # added to a score, it makes that weight zero


class Memory(NamedTuple):
    """The key-value cache: all that later tokens need of T earlier ones, (B, A, T, K) each."""

    keys: Array
    values: Array


class SelfAttention(Layer):
    def __init__(self, size: int, heads: int, rng: np.random.Generator) -> None:
        self.heads, self.scale = heads, (size // heads) ** -0.5
        self.project = Linear(size, 3 * size, rng)
        self.out = Linear(size, size, rng)

    def forward(self, x: Array, sequences: Sequence[slice]) -> tuple[Array, Cache]:
        xp, cache = array_module(x), Cache(sequences=sequences, weights=[])
        qkv, cache.project = self.project.forward(x)  # (N, 3 E)
        q, k, v = self._by_head(qkv)  # (A, N, K) each
        q *= self.scale
        heard = xp.empty_like(x)
        [by_head], places = self._by_head(heard, 1), xp.arange(QUERIES_AT_ONCE)
        future = (places[:, None] > places).astype(x.dtype) * HIDDEN  # a key after its query
        for asking, seen in _blocks(sequences):
            p = k[:, seen] @ q[:, asking].swapaxes(1, 2)  # (A, keys, queries)
            own = p[:, -p.shape[2] :]
            own += future[: p.shape[2], : p.shape[2]]
            p -= p.max(axis=1, keepdims=True)  # the softmax over the keys, in place
            xp.exp(p, out=p)
            p /= p.sum(axis=1, keepdims=True)
            by_head[:, asking] = p.swapaxes(1, 2) @ v[:, seen]
            cache.weights.append(p)
        y, cache.out = self.out.forward(heard)
        cache.q, cache.k, cache.v, cache.heard = q, k, v, by_head
        return y, cache

    def backward(self, dy: Array, cache: Cache) -> Array:
        q, k, v = cache.q, cache.k, cache.v
        [dheard] = self._by_head(self.out.backward(dy, cache.out), 1)
        dqkv = array_module(dy).zeros((len(dy), 3 * dy.shape[1]), dy.dtype)
        dq, dk, dv = self._by_head(dqkv)
        # The softmax's backward needs Σ p dp for each query. That is Σ p (v · dheard), and so:
        expected = (cache.heard * dheard).sum(axis=2)  # (A, N)
        for (asking, seen), p in zip(_blocks(cache.sequences), cache.weights):
            dv[:, seen] += p @ dheard[:, asking]
            dscores = v[:, seen] @ dheard[:, asking].swapaxes(1, 2)  # dp, so far
            dscores -= expected[:, None, asking]
            dscores *= p
            dq[:, asking] = dscores.swapaxes(1, 2) @ k[:, seen]
            dk[:, seen] += dscores @ q[:, asking]
        dq *= self.scale
        return self.project.backward(dqkv, cache.project)

    def step(self, x: Array, memory: Memory, padding: Array) -> tuple[Array, Memory]:
        """One more token x (B, E) for each row. `padding` (B, T + 1) marks the places to ignore."""
        xp = array_module(x)
        q, k, v = self._by_head(self.project.forward(x)[0]).swapaxes(1, 2)[:, :, :, None]
        keys = xp.concatenate([memory.keys, k], axis=2)  # (B, A, T + 1, K)
        values = xp.concatenate([memory.values, v], axis=2)
        scores = self.scale * q @ keys.swapaxes(2, 3)  # (B, A, 1, T + 1)
        p = softmax(scores + padding[:, None, None].astype(x.dtype) * HIDDEN)
        return self.out.forward((p @ values).reshape(x.shape))[0], Memory(keys, values)

    def _by_head(self, x: Array, parts: int = 3) -> Array:
        """(N, parts E) -> (parts, A, N, K), as a view."""
        return x.reshape(len(x), parts, self.heads, -1).transpose(1, 2, 0, 3)


def _blocks(sequences: Sequence[slice]) -> Iterator[tuple[slice, slice]]:
    """A few queries, and the keys up to the last of them: most of the future is never computed."""
    for rows in sequences:
        for start in range(rows.start, rows.stop, QUERIES_AT_ONCE):
            stop = min(start + QUERIES_AT_ONCE, rows.stop)
            yield slice(start, stop), slice(rows.start, stop)
