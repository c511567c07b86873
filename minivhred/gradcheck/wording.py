"""Laying out sentences. Japanese has no spaces, and each of its characters takes two columns."""

import re
import textwrap
import unicodedata

from minivhred.languages import language_in_use

# A line may break between these: a Latin word or one character, with the marks that cling to it.
UNBROKEN = re.compile(r"[（「]*(?:[!-~]+|.)[、。：）」ーっゃゅょァィェォッャュョ]* *")


def joined(*sentences: str) -> str:
    """One after another, leaving out the empty ones."""
    return "".join(x if x.endswith("。") else f"{x} " for x in sentences if x).removesuffix(" ")


def padded(text: str, width: int) -> str:
    return text + " " * (width - _columns(text))


def wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """Its lines. `first` and `later` are their indents."""
    if language_in_use() == "en" or not text:
        return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=later)
    lines = [first]
    for piece in UNBROKEN.findall(text):
        if lines[-1].strip() and _columns(lines[-1] + piece.rstrip()) > width:
            lines.append(later)
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _columns(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)
