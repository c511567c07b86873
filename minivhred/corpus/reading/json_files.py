"""JSON Lines and JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from minivhred.corpus.reading import fields
from minivhred.corpus.reading.builder import NOT_A_SPEAKER, Builder, Message, listed
from minivhred.corpus.reading.tables import find_columns, read_rows
from minivhred.errors import InputError

Record = tuple[int | str | None, Any]  # where a value stands, and the value

_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_EXAMPLE = '{"turns": ["hello", "hi"]}'


def read_json(text: str, builder: Builder, one_per_line: bool) -> None:
    """Several values are a dialogue each. A single value may hold the whole corpus."""
    records = _parse(text, builder, one_per_line)
    first = list(islice(records, 2))
    if len(first) == 1:
        first = _unpack(*first[0], builder, one_per_line)
    if not first:
        return
    records, head = chain(first, records), first[0][1]
    if _is_row(head, builder):
        _read_as_table(records, tuple(head), builder)
    else:
        for builder.place, dialogue in records:
            builder.add(_message(turn, builder) for turn in _turns(dialogue, builder))


def _parse(text: str, builder: Builder, one_per_line: bool) -> Iterator[Record]:
    def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        value = dict(pairs)
        if len(value) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise builder.error(f"one object has the key {listed([key])} twice. Rename one.")
        return value

    decode = json.JSONDecoder(object_pairs_hook=unique_keys).raw_decode
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        builder.place, start = line, found.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            builder.place = line if one_per_line else error.lineno
            raise builder.error(
                f"this is not valid JSON ({error.msg.removesuffix(' at')}). Look for a missing "
                "quote, comma or bracket, or name another format with --format."
            ) from None
        except RecursionError:
            raise builder.error(f"the JSON is nested too deeply. Flatten it: {_EXAMPLE}") from None
        except InputError:
            raise
        except ValueError:
            raise builder.error("a number has thousands of digits. Put it in quotes.") from None
        yield line, value


def _unpack(line: Any, value: Any, builder: Builder, one_per_line: bool) -> list[Record]:
    """The dialogues or rows inside a file's only value."""
    if isinstance(value, dict):
        wrapper = fields.find(tuple(value), fields.DIALOGUES)
        if wrapper is not None and _holds_records(value[wrapper], builder):
            value = value[wrapper]
        elif not one_per_line and _is_keyed_by_id(value, builder):
            return [(f"dialogue {listed([key])}", item) for key, item in value.items()]
    if value == [] or _holds_records(value, builder):
        return [(f"item {number}", item) for number, item in enumerate(value, 1)]
    return [(line, value)]


def _is_keyed_by_id(value: dict[str, Any], builder: Builder) -> bool:
    return _turns_key(value, builder) is None and all(
        isinstance(item, list | dict | None) for item in value.values()
    )


def _holds_records(value: Any, builder: Builder) -> bool:
    """Whether this is a list of dialogues or rows, and not the turns of one dialogue."""
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    if not isinstance(first, dict):
        return isinstance(first, list)
    is_message = fields.find(tuple(first), fields.TEXT, builder.options.text_key) is not None
    return _turns_key(first, builder) is not None or _is_row(first, builder) or not is_message


def _is_row(value: Any, builder: Builder) -> bool:
    """Whether this is a table's row, saved as JSON: a prompt and a reply, or an id and a text."""
    if not isinstance(value, dict) or _turns_key(value, builder) is not None:
        return False
    columns = find_columns(tuple(value), builder.options)
    if columns is None or any(isinstance(value[name], list | dict) for name in columns.texts):
        return False
    # In JSON, a bare "id" beside a text numbers the message and not its dialogue.
    bare_id = builder.options.turns_key is None and fields.plain(columns.dialogue or "") == "id"
    return len(columns.texts) > 1 or not bare_id


def _read_as_table(records: Iterable[Record], header: tuple[str, ...], builder: Builder) -> None:
    columns = find_columns(header, builder.options)
    assert columns is not None

    def rows() -> Iterator[dict[str, str]]:
        for builder.place, row in records:
            if not isinstance(row, dict) or any(
                isinstance(row.get(name, []), list | dict) for name in columns.texts
            ):
                raise builder.error(f"give this row text in {listed(columns.texts)}, as the first.")
            yield {name: "" if cell is None else str(cell).strip() for name, cell in row.items()}

    read_rows(rows(), header, columns, builder)


def _turns_key(value: dict[str, Any], builder: Builder) -> str | None:
    lists = tuple(key for key, item in value.items() if isinstance(item, list))
    return fields.find(lists, fields.TURNS, builder.options.turns_key)


def _turns(dialogue: Any, builder: Builder) -> list[Any]:
    if isinstance(dialogue, list):
        return dialogue
    if not isinstance(dialogue, dict):
        raise builder.error(f"found {_kind(dialogue)} for a dialogue. Write one as {_EXAMPLE}.")
    key = _turns_key(dialogue, builder)
    if key is None:
        raise builder.error(
            f"found no list of turns among the fields ({listed(dialogue)}). "
            f"Name its field with --turns-key, or write {_EXAMPLE}."
        )
    return dialogue[key]


def _message(turn: Any, builder: Builder) -> Message:
    if isinstance(turn, str | None):
        return None, turn or ""
    if isinstance(turn, dict):
        return _message_from_fields(turn, builder)
    if isinstance(turn, list) and all(isinstance(part, dict) for part in turn):
        # Chit-Chat keeps each run of one speaker's messages in a list.
        parts = [_message_from_fields(part, builder) for part in turn]
        speaker = parts[0][0] if parts else None
        if all(other is not None and other == speaker for other, _ in parts):
            return speaker, " ".join(text for _, text in parts)
    raise builder.error(
        f'found {_kind(turn)} for a turn. Write a turn as text in quotes, or as {{"text": "..."}}.'
    )


def _message_from_fields(message: dict[str, Any], builder: Builder) -> Message:
    keys = tuple(message)
    speaker = None
    if (key := fields.find(keys, fields.SPEAKER)) is not None:
        speaker = fields.speaker_of(key, message[key])
        if speaker is NOT_A_SPEAKER or ("tool_calls" in message and "content" not in message):
            return NOT_A_SPEAKER, ""
        if speaker is not None and "name" in message:  # two people may share the role "user"
            speaker = speaker, message["name"]
    if (key := fields.find(keys, fields.TEXT, builder.options.text_key)) is None:
        raise builder.error(
            f"found no text among a message's fields ({listed(keys)}). Name its field with "
            "--text-key or, if this is a whole dialogue, its list of turns with --turns-key."
        )
    content = message[key]
    if isinstance(content, list):
        content = " ".join(_text_parts(content, builder))
    if not isinstance(content, str | None):
        raise builder.error(
            f"the field {listed([key])} holds {_kind(content)}. "
            "Put the text in quotes, or name another field with --text-key."
        )
    return speaker, content or ""


def _text_parts(parts: list[Any], builder: Builder) -> Iterator[str]:
    """Chat logs may give content as a list of parts: text, pictures and so on."""
    for part in parts:
        text = part.get("text") if isinstance(part, dict) else part
        if isinstance(text, str):
            yield text
        else:
            builder.count("Skipped {} with no text", "message part")


def _kind(value: Any) -> str:
    kinds = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")
