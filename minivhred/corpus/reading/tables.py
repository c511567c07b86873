"""CSV and TSV: a turn a row, or a prompt and a reply a row."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from minivhred.corpus.dialogues import ReadOptions
from minivhred.corpus.reading import fields
from minivhred.corpus.reading.builder import MAX_MESSAGE_CHARACTERS, Builder, Message, listed
from minivhred.corpus.reading.text_files import first_lines, lines

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 30

_WHOLE_NUMBER = re.compile(r"\d{1,18}").fullmatch


@dataclass(frozen=True)
class Columns:
    texts: tuple[str, ...]  # one column, or a prompt and a reply
    dialogue: str | None
    speaker: str | None = None
    turn_number: str | None = None


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: tuple[str, ...]
    columns: Columns


def find_columns(names: tuple[str, ...], options: ReadOptions) -> Columns | None:
    """The part that each column plays, or None if these names are not a usable header."""
    dialogue = fields.find(names, fields.DIALOGUE_ID, options.turns_key)
    if dialogue is None and options.turns_key is not None:
        return None
    text = fields.find(names, fields.TEXT, options.text_key)
    speaker = fields.find(names, fields.SPEAKER)
    turn_number = fields.find(names, fields.TURN_NUMBER)
    if options.text_key is None:
        pair = [fields.find(names, fields.PROMPT), fields.find(names, fields.REPLY)]
    else:
        pair = [fields.find(names, (name.strip(),)) for name in options.text_key.split(",")]
    texts = tuple(name for name in pair if name is not None)
    turn_a_row = None
    if dialogue is not None and text not in (None, dialogue):
        turn_a_row = Columns((str(text),), dialogue, speaker, turn_number)
    if len(texts) == len(pair) > 1 and (turn_a_row is None or speaker in (None, *texts)):
        return Columns(texts, dialogue, None, turn_number)
    return turn_a_row


def find_header(text: str, options: ReadOptions) -> Header | None:
    """The first line that names usable columns. What stands above it is a title."""
    for number, line in first_lines(text, HEADER_SEARCH_LINES):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            names = tuple(cell.strip() for cell in cells)
            if columns := find_columns(names, options):
                return Header(number, delimiter, names, columns)
    return None


def read_table(text: str, builder: Builder) -> None:
    header = find_header(text, builder.options)
    if header is None:
        [(builder.place, line)] = first_lines(text, 1)
        raise builder.error(
            f"found no header with a dialogue id and a text column in {listed([line])} or below. "
            "Name the columns dialogue_id, speaker, text, or else prompt, reply. For other names, "
            "give --turns-key ID_COLUMN and --text-key TEXT_COLUMN, or --text-key PROMPT,REPLY. "
            "For a dialogue a line with tabs between its turns, give --format tabs."
        )
    builder.place = header.line
    for name in (*header.columns.texts, header.columns.dialogue):
        if name is not None and header.names.count(name) > 1:
            raise builder.error(f"two columns are named {listed([name])}. Rename one.")
    for builder.place, line in islice(lines(text), header.line - 1):
        if line.strip(DELIMITERS + ' "'):
            builder.count("Skipped {} above the header", "line")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_CHARACTERS))
    read_rows(_rows(text, header, builder), header.names, header.columns, builder)


def _cells(text: str, header: Header, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below the header, with the line after that row."""
    reader = csv.reader(
        (line + "\n" for _, line in islice(lines(text), header.line, None)),
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    for cells in reader:
        yield header.line + reader.line_num + 1, cells


def _uses_quoting(text: str, header: Header) -> bool:
    """Spreadsheets quote the cells of a TSV file. Scripts seldom do: there a quote is text."""
    if header.delimiter == "\t" and '"' in text:
        try:
            for _ in _cells(text, header, quoted=True):
                pass
        except csv.Error:
            return False
    return True


def _rows(text: str, header: Header, builder: Builder) -> Iterator[dict[str, str]]:
    quoted = _uses_quoting(text, header)
    if not quoted:
        builder.remark(f"{builder.file}: the quotation marks do not enclose cells, so are text.")
    width = max(index for index, name in enumerate(header.names, 1) if name)
    needed = max(header.names.index(name) + 1 for name in header.columns.texts)
    builder.place = header.line + 1
    try:
        for next_line, cells in _cells(text, header, quoted):
            row = tuple(cell.strip() for cell in cells)
            if row == header.names:
                builder.count("Skipped {}", "repeated header")
            elif any(row):
                if len(row) < needed or any(row[width:]):
                    raise builder.error(
                        f"the header has {width} columns, and this row has {len(row)}. Put text "
                        f"that holds {header.delimiter!r} or a line break in double quotes, and "
                        "remove rows that are not data."
                    )
                yield dict(zip(header.names, row))
            builder.place = next_line
    except csv.Error as error:
        raise builder.error(
            f"this row cannot be read ({error}). Close each quoted cell, and write a quotation "
            'mark inside one as "".'
        ) from None


def read_rows(
    rows: Iterable[dict[str, str]], names: tuple[str, ...], columns: Columns, builder: Builder
) -> None:
    """Gather rows into dialogues by their id. With no id column, each row is a dialogue."""
    used = (*columns.texts, columns.dialogue, columns.speaker, columns.turn_number)
    if unused := [name for name in names if name and name not in used]:
        builder.remark(f"Took text from {listed(columns.texts)} and ignored {listed(unused)}.")
    dialogues: dict[str, _Gathered] = {}
    current = None
    for row in rows:
        speaker = None
        if columns.speaker is not None:
            speaker = fields.speaker_of(columns.speaker, row.get(columns.speaker))
        messages = [(speaker, row[name]) for name in columns.texts]
        if columns.dialogue is None:
            builder.add(messages)
            continue
        if dialogue_id := row.get(columns.dialogue):
            if dialogue_id not in dialogues:
                dialogues[dialogue_id] = _Gathered(builder.place, [], [])
            elif dialogues[dialogue_id] is not current:
                builder.count("Joined {} to an earlier dialogue with the same id", "separate row")
            current = dialogues[dialogue_id]
        elif current is None:
            raise builder.error(f"the first row has no {listed([columns.dialogue])}. Fill it in.")
        else:  # merged cells, or an id typed only once
            builder.count("Took {} with no id to continue the dialogue above", "row")
        current.messages += messages
        if columns.turn_number and _WHOLE_NUMBER(number := row.get(columns.turn_number, "")):
            current.turn_numbers += [(int(number), part) for part in range(len(messages))]

    for dialogue in dialogues.values():
        builder.place = dialogue.place
        builder.add(dialogue.in_order(builder))


@dataclass(slots=True)
class _Gathered:
    place: int | str | None
    messages: list[Message]
    turn_numbers: list[tuple[int, int]]

    def in_order(self, builder: Builder) -> list[Message]:
        """The file's order, unless every row has its own turn number and they say otherwise."""
        numbers = self.turn_numbers
        if len(set(numbers)) < len(self.messages) or numbers == sorted(numbers):
            return self.messages
        builder.count("Sorted the rows of {} by turn number", "dialogue")
        return [message for _, message in sorted(zip(numbers, self.messages))]
