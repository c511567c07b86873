"""A trained model with its vocabulary, opened from a folder."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from minivhred.backend import device_module, to_device
from minivhred.corpus import Dataset, Dialogue, Vocabulary, encode_dialogues
from minivhred.decoding import Decoding, decode
from minivhred.errors import InputError, require
from minivhred.models import DialogueModel, build_model
from minivhred.runs import layout
from minivhred.runs.settings import Settings
from minivhred.runs.weights import load_weights

MOST_REPLIES = 100_000
REPLIES_AT_ONCE = 256

log = logging.getLogger(__name__)


class Run:
    """Get one from `Run.open` or `minivhred.train`."""

    def __init__(
        self, path: Path, settings: Settings, vocabulary: Vocabulary, model: DialogueModel
    ) -> None:
        self.path = path
        self.model = model
        self.vocabulary = vocabulary
        self.architecture = settings.architecture
        self.tokenizer = settings.tokenizer
        self.limits = settings.limits
        self.corpus = settings.origin.corpus
        self._settings = settings

    @classmethod
    def open(cls, path: str | Path, device: str = "cpu", *, latest: bool = False) -> "Run":
        """Open a run with the weights that validated best, or with its latest."""
        path = Path(path)
        device_module(device)
        settings, vocabulary = layout.read_description(path)
        weights = path / layout.BEST
        if not (latest or weights.exists()):
            log.warning(f"{path} has no best weights yet, so these are its latest.")
        if latest or not weights.exists():
            weights = path / layout.LATEST
        model = build_model(settings.architecture, np.random.default_rng(0))
        load_weights(model, weights)
        return cls(path, settings, vocabulary, model.to(device))

    @property
    def history(self) -> list[dict[str, float]]:
        """A row for each validation during training."""
        return layout.read_history(self.path)

    def held_out(self) -> list[Dialogue]:
        """The test split, or the `--valid` corpus if one was given."""
        return layout.read_held_out(self.path, self._settings)

    def encode(self, dialogues: Iterable[Dialogue]) -> Dataset:
        """Text as this run's token ids, cut to its limits."""
        return encode_dialogues(dialogues, self.tokenizer, self.vocabulary, self.limits)

    def reply(
        self, history: Sequence[str], n: int = 1, decoding: Decoding | None = None, seed: int = 0
    ) -> list[str]:
        """`n` replies to the turns so far. VHRED draws a new z for each.

        The model reads as many of the last turns as it saw at once in training.
        """
        if isinstance(history, str):
            raise InputError(f"The history is a list of turns, such as [{history!r}].")
        require(
            {
                f"-n must be from 1 to {MOST_REPLIES:,}": 1 <= n <= MOST_REPLIES,
                "--seed must be 0 or more": seed >= 0,
            }
        )
        model, rng = self.model, np.random.default_rng(seed)
        decoding = decoding or Decoding(max_tokens=self.limits.max_turn_tokens)
        said = [turn for turn in history if turn.strip()]
        recent = said[max(0, len(said) + 1 - self.limits.max_turns) :]
        turns = self.encode([recent])[0] if recent else []
        batch = model.batch([[*turns, []]])  # the reply's place is the last, empty turn
        replies = []
        for done in range(0, n, REPLIES_AT_ONCE):
            rows = np.full(min(REPLIES_AT_ONCE, n - done), len(turns))
            state = model.start(*to_device((batch, rows, model.draw_eps(len(rows), rng)), model.xp))
            replies += decode(model, state, decoding, rng)
        return [self.tokenizer.detokenize(self.vocabulary.decode(ids)) for ids in replies]

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}: {self.architecture.model} on {self.corpus})"
