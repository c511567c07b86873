"""A world small enough to list, so that the best possible scores are known exactly.

    do you like parakeets ?        names a topic
    yes .                          a filler, which hides it from a model that reads one turn
    my sister keeps two parakeets at home .        one of five intents
    how lucky she is !

The likeliest single reply is the bland one, though most replies are not bland.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from minivhred.corpus.tokenizer import Tokenizer
from minivhred.corpus.toy_text import SCRIPTS
from minivhred.errors import InputError

INTENTS = {"bland": 0.3, "ask": 0.2, "share": 0.2, "invite": 0.15, "praise": 0.15}


class ToyWorld:
    """The toy world in English ("en") or Japanese ("ja")."""

    def __init__(self, language: str = "en") -> None:
        if language not in SCRIPTS:
            raise InputError(f"The toy world does not speak {language!r}. Choose en or ja.")
        self.language, self._script = language, SCRIPTS[language]
        self.topics = self._script.topics
        self.intents = dict(INTENTS)
        self.probabilities = dict(self._dialogues())  # every dialogue, as a tuple of turns

    def _dialogues(self) -> Iterator[tuple[tuple[str, ...], float]]:
        s = self._script
        openings = {
            (s.question, s.yes): 0.5,
            (s.question, s.unsure, s.prompt, s.yes): 0.2,
            (s.remark, s.agreement): 0.3,
        }
        for topic in s.topics:
            for opening, p_opening in openings.items():
                for intent, p_intent in INTENTS.items():
                    turns = (*opening, s.replies[intent], s.closings[intent])
                    probability = p_opening * p_intent / len(s.topics)
                    yield tuple(turn.format(topic) for turn in turns), probability

    def sample(self, count: int, rng: np.random.Generator) -> list[list[str]]:
        """Independent dialogues."""
        dialogues = list(self.probabilities)
        drawn = rng.choice(len(dialogues), count, p=list(self.probabilities.values()))
        return [list(dialogues[index]) for index in drawn]

    def history(self, topic: str) -> list[str]:
        """The question about a topic, and "yes"."""
        return [self._script.question.format(topic), self._script.yes]

    def replies(self, topic: str) -> dict[str, str]:
        """The possible replies to `history(topic)`, by intent."""
        return {intent: text.format(topic) for intent, text in self._script.replies.items()}

    def floor(
        self,
        tokenizer: Tokenizer | None = None,
        context_turns: int | None = None,
        dialogues: Sequence[Sequence[str]] | None = None,
    ) -> float:
        """Nats per token of the best model that reads `context_turns` earlier turns, or them all.

        It is the expectation over the whole world, or else that model's score on `dialogues`.
        """
        tokenizer = tokenizer or Tokenizer()

        def events(dialogue: Sequence[str]) -> Iterator[tuple[tuple[str, ...], str]]:
            for n, turn in enumerate(dialogue):
                oldest = 0 if context_turns is None else max(0, n - context_turns)
                yield tuple(dialogue[oldest:n]), turn

        joint: dict[tuple[tuple[str, ...], str], float] = defaultdict(float)
        marginal: dict[tuple[str, ...], float] = defaultdict(float)
        for dialogue, probability in self.probabilities.items():
            for context, turn in events(dialogue):
                joint[context, turn] += probability
                marginal[context] += probability

        weights = self.probabilities if dialogues is None else Counter(map(tuple, dialogues))
        if not weights.keys() <= self.probabilities.keys():
            raise InputError("A floor can be found only for dialogues of this toy world.")
        nats = tokens = 0.0
        for dialogue, weight in weights.items():
            for context, turn in events(dialogue):
                nats -= weight * math.log(joint[context, turn] / marginal[context])
                tokens += weight * (len(tokenizer.tokenize(turn)) + 1)  # with the end token
        return nats / tokens
