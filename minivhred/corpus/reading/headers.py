"""Finding a table's header, and the part that each column plays."""

import csv
from dataclasses import dataclass

from minivhred.corpus.dialogues import ReadOptions
from minivhred.corpus.reading import fields
from minivhred.corpus.reading.text_files import first_lines, marker_format

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 30
HEADER_CHARACTERS = 100_000


@dataclass(frozen=True)
class Columns:
    texts: tuple[str, ...]  # one column, or a prompt and a reply
    dialogue: str | None = None
    speaker: str | None = None
    turn_number: str | None = None
    marked: str | None = None  # "eot", "eou" or "eos", if a cell holds a whole dialogue


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: tuple[str, ...]
    columns: Columns


def find_columns(names: tuple[str, ...], options: ReadOptions) -> Columns | None:
    """The part that each column plays, or None if these names are not a usable header."""
    text = fields.find(names, fields.TEXT, options.text_key)
    others = tuple(name for name in names if name != text)
    dialogue = fields.find(others, fields.DIALOGUE_ID, options.turns_key)
    if dialogue is None and options.turns_key is not None:
        return None
    speaker = fields.find(others, fields.SPEAKER)
    turn_number = fields.find(others, fields.TURN_NUMBER)
    if options.text_key is None:
        pair = [fields.find(names, fields.PROMPT), fields.find(names, fields.REPLY)]
    else:
        pair = [fields.find(names, (name.strip(),)) for name in options.text_key.split(",")]
    texts = tuple(name for name in pair if name is not None)
    turn_a_row = None
    if dialogue is not None and text is not None:
        turn_a_row = Columns((text,), dialogue, speaker, turn_number)
    if len(texts) == len(pair) > 1 and (turn_a_row is None or speaker in (None, *texts)):
        return Columns(texts, dialogue, None, turn_number)
    return turn_a_row


def find_header(text: str, options: ReadOptions) -> Header | None:
    """The first line that names usable columns. What stands above it is a title."""
    top = first_lines(text, HEADER_SEARCH_LINES)
    marked = marker_format([line for _, line in top[1:]])
    for number, line in top:
        for delimiter in filter(line.__contains__, DELIMITERS):
            start = line[:HEADER_CHARACTERS]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            names = tuple(cell.strip() for cell in cells)
            if marked and (whole := fields.find(names, fields.WHOLE_DIALOGUE, options.text_key)):
                return Header(number, delimiter, names, Columns((whole,), marked=marked))
            if columns := find_columns(names, options):
                return Header(number, delimiter, names, columns)
    return None
