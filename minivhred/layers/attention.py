"""Luong's attention: each decoder state looks back at the encoder's states.

Sizes: S sequences, T queries and M memory rows in each, H query width, K memory width.
"""

import numpy as np

from minivhred.backend import Array, array_module
from minivhred.layers.activations import Tanh
from minivhred.layers.base import Cache, Layer
from minivhred.layers.chain import Chain
from minivhred.layers.linear import Linear
from minivhred.layers.softmax import Softmax


class Attention(Layer):
    """weights = softmax(query(h) · memory), and y = tanh(W [weights memory; h]).

    h is (S, T, H) and memory is (S, M, K), both padded. `real` (S, M) is False on the padding.
    """

    def __init__(self, size: int, memory_size: int, rng: np.random.Generator) -> None:
        self.query = Linear(size, memory_size, rng)
        self.softmax = Softmax()
        self.mix = Chain(Linear(memory_size + size, size, rng), Tanh())

    def forward(self, h: Array, memory: Array, real: Array) -> tuple[Array, Cache]:
        xp, (S, T, _) = array_module(h), h.shape
        flat_h = h.reshape(S * T, -1)
        q, query = self.query.forward(flat_h)
        q = q.reshape(S, T, -1)
        scores = xp.where(real[:, None], q @ memory.swapaxes(1, 2), -xp.inf)  # (S, T, M)
        weights, softmax = self.softmax.forward(scores)
        found = (weights @ memory).reshape(S * T, -1)  # (S T, K)
        y, mix = self.mix.forward(xp.concatenate([found, flat_h], axis=1))
        cache = Cache(q=q, memory=memory, weights=weights, query=query, softmax=softmax, mix=mix)
        return y.reshape(h.shape), cache

    def backward(self, dy: Array, cache: Cache) -> tuple[Array, Array]:
        """Return dh and dmemory. Padding has weight zero, so it gets no gradient."""
        S, T, K = cache.q.shape
        dboth = self.mix.backward(dy.reshape(S * T, -1), cache.mix)
        dfound = dboth[:, :K].reshape(S, T, K)
        dscores = self.softmax.backward(dfound @ cache.memory.swapaxes(1, 2), cache.softmax)
        dq = dscores @ cache.memory
        dmemory = cache.weights.swapaxes(1, 2) @ dfound + dscores.swapaxes(1, 2) @ cache.q
        dh = dboth[:, K:] + self.query.backward(dq.reshape(S * T, K), cache.query)
        return dh.reshape(dy.shape), dmemory
