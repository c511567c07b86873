"""The table between tokens and ids."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from minivhred.corpus.dialogues import Dialogue
from minivhred.corpus.tokenizer import Tokenizer
from minivhred.errors import InputError
from minivhred.symbols import END, FIRST_WORD, START, UNKNOWN

VOCAB_SIZE = 5000  # the default


class Vocabulary:
    """`words[i]` has the id `FIRST_WORD + i`, and was seen `counts[i]` times in training.

    No text encodes to START or END, so a user's own "<unk>" or "</s>" is text like any other.
    """

    def __init__(self, words: Iterable[str], counts: Iterable[int]) -> None:
        self.words = list(words)
        self.counts = [int(count) for count in counts]
        self._ids = {word: index for index, word in enumerate(self.words, FIRST_WORD)}
        if not len(self._ids) == len(self.words) == len(self.counts):
            raise InputError("A vocabulary needs each word once, and one count for each word.")

    @classmethod
    def build(cls, dialogues: Iterable[Dialogue], tokenizer: Tokenizer, size: int) -> "Vocabulary":
        """The `size` commonest tokens of the dialogues."""
        tokens = chain.from_iterable(map(tokenizer.tokenize, chain.from_iterable(dialogues)))
        return cls.from_counts(Counter(tokens), size)

    @classmethod
    def from_counts(cls, counts: Mapping[str, int], size: int) -> "Vocabulary":
        """The `size` commonest tokens. Ties go by spelling, so the corpus's order plays no part."""
        if size < 1:
            raise InputError(f"--vocab-size must be 1 or more, not {size}.")
        words = sorted(counts, key=lambda word: (-counts[word], word))[:size]
        return cls(words, (counts[word] for word in words))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """An id for each token. One that is missing is tried in lower case, then is UNKNOWN."""
        find = self._ids.get
        return [find(token) or find(token.lower(), UNKNOWN) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The token of each id. START and END are left out, and UNKNOWN is shown as "<unk>"."""
        return [
            "<unk>" if index == UNKNOWN else self.words[index - FIRST_WORD]
            for index in ids
            if index not in (START, END)
        ]

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        return self.words == other.words and self.counts == other.counts

    def __repr__(self) -> str:
        return f"Vocabulary({len(self.words):,} words)"
