"""Text to tokens and back, with no dictionary."""

import pkgutil
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from minivhred.errors import InputError

PLAIN = ("words", "characters", "spaces")  # the kinds that learn nothing
# Scripts that put no space between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ〆]"
# A character as a reader sees it: a flag, or a base with its accents, skin tone and joined emoji.
_CHARACTER = r"\p{RI}{2}|.(?:\u200d\p{ExtPict}|[\p{M}\p{Grapheme_Extend}\p{EMod}\u200d])*+"
_LETTERS = rf"[\w--{UNSPACED}][[\w--{UNSPACED}]\p{{M}}]*+"
_WORD = rf"{_LETTERS}(?:['\-]{_LETTERS}|(?<=\d)[.,:](?=\d){_LETTERS})*+"  # don't, e-mail, 3.14
_TAG = r"<[A-Za-z_]+>"  # <email>

_split_characters = regex.compile(_CHARACTER, regex.V1).findall
_split_piece = regex.compile(f"{_WORD}|{_TAG}|{_CHARACTER}", regex.V1).findall
# The same rule for ASCII and everyday Japanese alone, which `re` applies several times faster.
_EVERYDAY = " -~\t\nぁ-ゖァ-ヶー一-鿿々、。！？「」（）…〜～・"
_is_everyday = re.compile(f"[{_EVERYDAY}]*").fullmatch
_split_everyday = re.compile(
    rf"\w+(?:(?:['\-]|(?<=\d)[.,:](?=\d))\w+)*|{_TAG}|\S", re.ASCII
).findall

_EXCESS_ACCENTS = regex.compile(r"(\p{M}{30})\p{M}+")  # normalizing takes their number squared
_CURLY_APOSTROPHE = regex.compile(r"(?i) ’ (?=(s|t|m|d|re|ve|ll)\b)|’")  # DailyDialog: "I ’ m"
_TAKES_NO_SPACE = regex.compile(rf"{UNSPACED}|[\u3001-\u303f・！-／：-＠［-｀｛-･]").match
_CLOSERS = frozenset(".,!?;:%)]}…”»/،؟।")
_OPENERS = frozenset("([{$£¥#@¿¡“‘«/")


@dataclass(frozen=True)
class Tokenizer:
    """Cuts text into tokens. Letter case is kept.

    - "words": words and punctuation marks, but single characters in Japanese and Chinese.
    - "characters": every character, spaces included.
    - "spaces": whatever stands between spaces, for text that is already split.

    Another kind, such as `Subwords`, is a subclass with an entry in `TOKENIZERS`. It has its own
    `tokenize` and `detokenize`, and if it learns from the corpus, the four methods after them.
    """

    mode: str = "words"

    def __post_init__(self) -> None:
        if self.mode not in TOKENIZERS:
            raise InputError(f"No tokenizer is named {self.mode!r}. Use {', '.join(TOKENIZERS)}.")
        if type(self) is Tokenizer and self.mode not in PLAIN:
            raise InputError(f"The {self.mode} tokenizer has a class of its own, such as Subwords.")

    def tokenize(self, text: str) -> list[str]:
        if not unicodedata.is_normalized("NFC", text):  # one spelling for é and for が
            text = unicodedata.normalize("NFC", _EXCESS_ACCENTS.sub(r"\1", text))
        if self.mode == "spaces":
            return text.split()
        if self.mode == "characters":
            return _split_characters(" ".join(text.split()))
        if "’" in text:
            text = _CURLY_APOSTROPHE.sub("'", text)
        if _is_everyday(text):
            return _split_everyday(text)
        return [token for piece in text.split() for token in _split_piece(piece)]

    def detokenize(self, tokens: Iterable[str]) -> str:
        if self.mode == "words":
            return _join_naturally(list(tokens))
        return (" " if self.mode == "spaces" else "").join(tokens)

    def learn(self, dialogues: Sequence[Sequence[str]], size: int) -> "Tokenizer":
        """A tokenizer with about `size` tokens, for these training dialogues."""
        return self

    def tokens(self) -> list[str] | None:
        """Every token that it can give, which is then the vocabulary. None if they are endless."""
        return None

    def learned(self) -> Any:
        """What a run must store of it, as a JSON value."""
        return None

    def restore(self, learned: Any) -> "Tokenizer":
        return self


TOKENIZERS = {
    **dict.fromkeys(PLAIN, "minivhred.corpus.tokenizer:Tokenizer"),
    "bpe": "minivhred.corpus.subwords:Subwords",
}


def tokenizer_named(mode: str | None) -> Tokenizer:
    """One that has learned nothing yet."""
    mode = mode or Tokenizer.mode
    return (pkgutil.resolve_name(TOKENIZERS[mode]) if mode in TOKENIZERS else Tokenizer)(mode)


def _join_naturally(tokens: list[str]) -> str:
    """Put spaces between words, but not before a comma, inside brackets or in Japanese."""
    text: list[str] = []
    open_quotes: set[str] = set()
    last_position = {token: position for position, token in enumerate(tokens)}
    space_allowed = False
    for position, token in enumerate(tokens):
        opens, closes = token in _OPENERS, token in _CLOSERS
        if token in ("'", '"'):
            opens = token not in open_quotes and position < last_position[token]
            closes = not opens
            (open_quotes.add if opens else open_quotes.discard)(token)
        elif _TAKES_NO_SPACE(token):
            opens = closes = True
        text.append(" " + token if space_allowed and not closes else token)
        space_allowed = not opens
    return "".join(text)
