"""Telling which format a file is in, and handing it to that format's reader."""

import re
from collections.abc import Callable
from functools import partial

from minivhred.corpus.dialogues import ReadOptions
from minivhred.corpus.reading import fields
from minivhred.corpus.reading.builder import Builder
from minivhred.corpus.reading.headers import find_header
from minivhred.corpus.reading.json_files import read_json
from minivhred.corpus.reading.tables import read_table, read_tabs
from minivhred.corpus.reading.text_files import (
    MARKERS,
    first_lines,
    marker_format,
    on_most_lines,
    read_marked,
    read_paragraphs,
)

_READERS: dict[str, Callable[[str, Builder], None]] = {
    "jsonl": partial(read_json, one_per_line=True),
    "json": partial(read_json, one_per_line=False),
    "csv": read_table,
    "tsv": read_table,
    "text": read_paragraphs,
    **{name: partial(read_marked, format=name) for name in MARKERS},
    "tabs": read_tabs,
}
FORMATS = tuple(_READERS)
_WITH_FIELDS = ("jsonl", "json", "csv", "tsv")

_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv"}
SUFFIXES = (*_FORMAT_OF_SUFFIX, ".tsv", ".txt")

_STARTS_AS_JSON = re.compile(r'\s*(\{\s*"|\[\s*["\[{])').match
_IS_A_LABEL = re.compile(r"\d+|[A-Z]:?").fullmatch  # an id such as 17, or a speaker such as A


def read_text(text: str, suffix: str, builder: Builder) -> str:
    """Add a file's dialogues to the builder, and return the name of its format."""
    options = builder.options
    format = options.format or _detect(text, suffix, options)
    if format == "tabs" and options.format is None:
        builder.remark("Found tabs and no header, so took each line as a dialogue.")
    if format not in _WITH_FIELDS and (options.turns_key or options.text_key):
        builder.remark(f"--turns-key and --text-key do not apply to the format {format}.")
    _READERS[format](text, builder)
    return format


def _detect(text: str, suffix: str, options: ReadOptions) -> str:
    if suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[suffix]
    if _STARTS_AS_JSON(text):
        return "json"
    numbers, sample = zip(*first_lines(text, 200))
    header = find_header(text, options)
    # Far down a text file, "question, answer" is something that was said.
    if header and (suffix == ".tsv" or header.delimiter == "\t" or header.line == numbers[0]):
        return "tsv" if header.delimiter == "\t" else "csv"
    if marked := marker_format(sample):
        return marked
    if suffix == ".tsv" or on_most_lines(sample, "\t"):
        named_fields = options.turns_key is not None or options.text_key is not None
        return "tsv" if named_fields or _looks_like_a_table(sample) else "tabs"
    return "text"


def _looks_like_a_table(sample: tuple[str, ...]) -> bool:
    """A header that is only partly known, or rows that begin with labels, are no dialogues."""
    rows = [tuple(cell.strip() for cell in line.split("\t")) for line in sample]
    column_names = fields.TEXT + fields.SPEAKER + fields.DIALOGUE_ID + fields.PROMPT + fields.REPLY
    labelled = sum(any(map(_IS_A_LABEL, row[:2])) for row in rows)
    return fields.find(rows[0], column_names) is not None or 2 * labelled > len(rows)
