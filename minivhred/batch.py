"""A few dialogues, packed at two levels: tokens in turns, and turns in dialogues."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from minivhred.backend import Array
from minivhred.packing import Packing
from minivhred.symbols import END, START, UNKNOWN

__all__ = ["Batch", "Noise", "Tokens"]

Turns: TypeAlias = Sequence[Array]  # a dialogue: each turn's token ids, without START or END


class Dialogues(Protocol):
    """A list of dialogues, or a `corpus.Dataset`."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Turns: ...


@dataclass(frozen=True)
class Tokens:
    """Packed sequences of token ids."""

    ids: Array  # (tokens,)
    packing: Packing

    @classmethod
    def of(cls, sequences: Sequence[Array]) -> "Tokens":
        """Pack the sequences, with END after each."""
        packing = Packing.of([len(ids) + 1 for ids in sequences])
        pieces = [piece for ids in sequences for piece in (np.asarray(ids, np.int64), [END])]
        return cls(packing.pack(pieces), packing)


@dataclass(frozen=True)
class Batch:
    """Turn i of the batch is row i of `dialogues`, so one level feeds the next with no sorting."""

    dialogues: Packing  # its rows are turns
    turns: Tokens  # what the decoder must predict:   yes   .   END
    inputs: Array  # what it is fed, row for row:    START  yes  .
    sources: Tokens  # what the encoder reads, a sequence for each turn

    @classmethod
    def of(cls, dialogues: Sequence[Turns], context_turns: int | None = None) -> "Batch":
        """A turn's source is the turn itself, or else the `context_turns` before it, joined."""
        packing = Packing.of([len(dialogue) for dialogue in dialogues])
        places = list(zip(packing.sequence.tolist(), packing.position.tolist()))
        turns = sources = Tokens.of([dialogues[d][n] for d, n in places])
        if context_turns is not None:
            earlier = [dialogues[d][max(0, n - context_turns) : n] for d, n in places]
            sources = Tokens.of([join_turns(context) for context in earlier])
        inputs = turns.packing.shift(turns.ids, np.full(len(places), START))
        return cls(packing, turns, inputs, sources)

    def drop_words(self, rate: float, rng: np.random.Generator) -> "Batch":
        """Hide each of the decoder's input words, by its own coin, behind the unknown token."""
        dropped = (rng.random(len(self.inputs)) < rate) & (self.inputs != START)
        return replace(self, inputs=np.where(dropped, UNKNOWN, self.inputs))


@dataclass(frozen=True)
class Noise:
    """All the chance in one forward pass. `Noise()` means no dropout."""

    encoder: Array = None  # dropout masks: on the encoder's embeddings,
    decoder: Array = None  # on the decoder's embeddings,
    readout: Array = None  # and on the decoder's states
    eps: Array = None  # (turns, latent) standard normal numbers, from which z is made


def join_turns(turns: Turns) -> Array:
    """One sequence with END between the turns. With no turn at all it is just START."""
    if len(turns) == 0:
        return [START]
    return np.concatenate([piece for turn in turns for piece in (turn, [END])])[:-1]
