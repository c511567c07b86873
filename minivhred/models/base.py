"""What the dialogue models share: each gives P(turn | earlier turns) for every turn of a batch.

Sizes in this package: U turns and N tokens in a batch; E embedding, H state, Z latent, V words.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from minivhred.backend import Array, array_module
from minivhred.batch import Batch, Noise, Turns
from minivhred.layers import Cache, Layer
from minivhred.layers.cells import State
from minivhred.models.decoder import Decoder
from minivhred.models.encoder import Encoder


class Terms(NamedTuple):
    """The parts of the loss, in nats, or their gradients."""

    nll: Array  # (U,) -log P(turn | its condition)
    kl: Array = None  # (U, Z) for a model with a latent variable


class DialogueModel(Layer):
    """`forward` and `backward` train a model. `start` and `step` make it speak."""

    encoder: Encoder
    decoder: Decoder
    latent = 0  # the size of z
    context_turns: int | None = None  # for a flat encoder, how many earlier turns it reads

    def forward(self, batch: Batch, noise: Noise) -> tuple[Terms, Cache]:
        raise NotImplementedError

    def backward(self, dterms: Terms, cache: Cache) -> None:
        raise NotImplementedError

    def start(self, batch: Batch, turns: Array, eps: Array) -> State:
        """The decoder's state just before each of `turns` (B,), knowing only what came earlier.

        eps is (B, Z). Every array of the state has B rows.
        """
        raise NotImplementedError

    def step(self, ids: Array, state: State) -> tuple[Array, State]:
        """Feed one token to each row. Return the next token's logits (B, V) and the new state."""
        h, x, state = self.decoder.speaker.step(ids, state)
        return self.decoder.readout.logits(h, x), state

    @property
    def xp(self) -> ModuleType:
        """The array module of the device that the model is on."""
        return array_module(self.encoder.embedding.W.value)

    def batch(self, dialogues: Sequence[Turns]) -> Batch:
        """Pack dialogues for this model, on the host."""
        batch = Batch.of(dialogues, self.context_turns)
        vocabulary = len(self.encoder.embedding.W.value)
        if not 0 <= batch.turns.ids.min() <= batch.turns.ids.max() < vocabulary:
            raise ValueError(f"Token ids must lie between 0 and {vocabulary - 1}.")
        return batch

    def draw_eps(self, rows: int, rng: np.random.Generator) -> Array:
        """(rows, Z) on the host, in the model's own float type."""
        return rng.standard_normal((rows, self.latent)).astype(self.encoder.embedding.W.value.dtype)

    def draw_noise(self, batch: Batch, rng: np.random.Generator) -> Noise:
        """The noise for one training step, on the host."""
        encoder, speaker, readout = self.encoder, self.decoder.speaker, self.decoder.readout
        return Noise(
            encoder=encoder.dropout.draw((len(batch.sources.ids), encoder.embedding.size), rng),
            decoder=speaker.dropout.draw((len(batch.inputs), speaker.embedding.size), rng),
            readout=readout.dropout.draw((len(batch.inputs), speaker.rnn.size), rng),
            eps=self.draw_eps(len(batch.turns.packing), rng),
        )
