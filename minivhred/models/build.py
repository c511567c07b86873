"""Assembling a model from its description."""

import math
from dataclasses import dataclass

import numpy as np

from minivhred.errors import InputError
from minivhred.layers import (
    Attention,
    Bidirectional,
    Cell,
    Embedding,
    GaussianHead,
    Recurrent,
    SoftmaxOutput,
    Stack,
)
from minivhred.layers.base import normal
from minivhred.layers.cells import CELLS
from minivhred.models.attentive import AttentiveSeq2Seq
from minivhred.models.bag_of_words import BagOfWordsDecoder
from minivhred.models.base import DialogueModel
from minivhred.models.context import Context
from minivhred.models.decoder import Decoder, Readout, Speaker
from minivhred.models.encoder import Encoder
from minivhred.models.hred import HRED
from minivhred.models.seq2seq import Seq2Seq
from minivhred.models.vhred import VHRED

MODELS = ("seq2seq", "hred", "vhred")
LARGEST = {"embed": 4096, "hidden": 4096, "latent": 4096, "layers": 16, "context_turns": 1000}
MOST_WEIGHTS = 500_000_000  # with their gradients and Adam's sums, 8 GB


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """Everything that decides a model's parts and their shapes."""

    model: str  # one of MODELS
    vocabulary: int  # token ids, the reserved ones included
    embed: int = 32
    hidden: int = 64
    cell: str = "gru"
    layers: int = 1  # in the encoder and the decoder
    bidirectional: bool = False
    tied: bool = False  # the output layer uses the embedding's weights
    dropout: float = 0.0
    attention: bool = False  # Seq2Seq only
    context_turns: int = 1  # Seq2Seq only
    latent: int = 8  # VHRED only
    bag_of_words: float = 0.0  # VHRED only: the weight of that loss

    def __post_init__(self) -> None:
        for name, value, choices in [("model", self.model, MODELS), ("cell", self.cell, CELLS)]:
            if value not in choices:
                raise InputError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")
        for name, largest in LARGEST.items():
            if not 1 <= getattr(self, name) <= largest:
                raise InputError(f"--{name.replace('_', '-')} must be from 1 to {largest}.")
        if not 0 <= self.dropout < 1:
            raise InputError("--dropout must be at least 0 and less than 1.")
        if not 0 <= self.bag_of_words < math.inf:
            raise InputError("--bag-of-words must be a number from 0 up.")
        if self._rough_weights() > MOST_WEIGHTS:
            raise InputError(
                f"These sizes make about {self._rough_weights() // 10**6:,} million weights, and "
                f"the limit is {MOST_WEIGHTS // 10**6}. Lower --hidden, --layers or --vocab-size."
            )

    def _rough_weights(self) -> int:
        rnns = 1 + self.layers * (3 if self.bidirectional else 2)
        each_rnn = len(CELLS[self.cell].gates) * self.hidden * (self.hidden + self.embed)
        each_word = 2 * self.embed + (self.hidden if self.bag_of_words else 0)
        return rnns * each_rnn + self.vocabulary * each_word


def build_model(
    architecture: Architecture, rng: np.random.Generator, cell: Cell | None = None
) -> DialogueModel:
    """A new model in float32 on the host. Pass `cell` to use one of your own."""
    a = architecture
    cell = cell or CELLS[a.cell]()

    def rnn(inputs: int) -> Recurrent | Stack:
        widths = [inputs] + [a.hidden] * (a.layers - 1)
        layers = [Recurrent(cell, width, a.hidden, rng) for width in widths]
        return Stack(layers) if a.layers > 1 else layers[0]

    def decoder(condition: int, bag_of_words: float = 0) -> Decoder:
        W = embedding.W if a.tied else normal((a.vocabulary, a.embed), a.embed**-0.5, rng)
        speaker = Speaker(condition, embedding, rnn(a.embed), rng, a.dropout)
        readout = Readout(a.hidden, SoftmaxOutput(W), rng, a.dropout)
        if bag_of_words:
            return BagOfWordsDecoder(speaker, readout, bag_of_words, rng)
        return Decoder(speaker, readout)

    embedding = Embedding(a.vocabulary, a.embed, rng)
    reader = Bidirectional(rnn(a.embed), rnn(a.embed)) if a.bidirectional else rnn(a.embed)
    encoder = Encoder(embedding, reader, a.dropout)
    if a.model == "seq2seq" and a.attention:
        attention = Attention(a.hidden, encoder.size, rng)
        return AttentiveSeq2Seq(encoder, attention, decoder(encoder.size), a.context_turns)
    if a.model == "seq2seq":
        return Seq2Seq(encoder, decoder(encoder.size), a.context_turns)
    context = Context(Recurrent(cell, encoder.size, a.hidden, rng))
    if a.model == "hred":
        return HRED(encoder, context, decoder(context.size))
    prior = GaussianHead(context.size, a.latent, a.latent, rng)
    posterior = GaussianHead(context.size + encoder.size, a.latent, a.latent, rng)
    return VHRED(
        encoder, context, prior, posterior, decoder(context.size + a.latent, a.bag_of_words)
    )
