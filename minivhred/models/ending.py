"""The ending loss, which makes z hold what a turn's last token tells: a question, or a tone.

Left alone, z mostly holds how a turn begins. But a question may be marked only at its end.
"""

import numpy as np

from minivhred.backend import Array
from minivhred.batch import Batch, Noise
from minivhred.layers import Cache, Linear
from minivhred.models.decoder import Decoder, Readout, Speaker


class EndingDecoder(Decoder):
    """In training, u alone must also predict the turn's last token.

    With a training step's noise, `forward` returns nll + weight * that loss. A score is the nll.
    """

    def __init__(
        self, speaker: Speaker, readout: Readout, weight: float, rng: np.random.Generator
    ) -> None:
        super().__init__(speaker, readout)
        self.weight = weight
        self.ending = Linear(len(speaker.hint.W.value), speaker.embedding.size, rng)

    def forward(self, u: Array, batch: Batch, noise: Noise) -> tuple[Array, Cache]:
        nll, decoder = super().forward(u, batch, noise)
        if not noise.training:
            return nll, Cache(decoder=decoder, ending=None)
        ids, packing = batch.turns.ids, batch.turns.packing
        before_end = packing.shift(ids, ids[packing.first])[packing.last]  # (U,)
        x, ending = self.ending.forward(u)  # (U, E)
        ending_nll, output = self.readout.output.forward(x, before_end)  # (U,)
        return nll + self.weight * ending_nll, Cache(decoder=decoder, ending=ending, output=output)

    def backward(self, dnll: Array, cache: Cache) -> Array:
        du = super().backward(dnll, cache.decoder)
        if cache.ending is None:
            return du
        dx = self.readout.output.backward(self.weight * dnll, cache.output)
        return du + self.ending.backward(dx, cache.ending)

    def draw_noise(self, batch: Batch, rng: np.random.Generator) -> dict[str, Array]:
        return super().draw_noise(batch, rng) | {"training": True}
