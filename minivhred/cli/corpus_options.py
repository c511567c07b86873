"""The options and messages of every command that reads a corpus."""

import argparse
import re
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from minivhred.corpus import Corpus, Limits, ReadOptions, Tokenizer, read_corpus
from minivhred.corpus.reading import NAMES
from minivhred.corpus.reading.formats import FORMATS
from minivhred.corpus.reading.stamps import ORDERS
from minivhred.corpus.tokenizer import TOKENIZERS
from minivhred.corpus.vocabulary import VOCAB_SIZE
from minivhred.messages import printable

CORPUS_HELP = f"a file, a folder, a zip, or one of {', '.join(NAMES)}"


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a corpus")
    group.add_argument(
        "--encoding",
        default=ReadOptions.encoding,
        help="the files' encoding, such as cp932 for Japanese Excel (default: UTF-8)",
    )
    group.add_argument(
        "--format", choices=FORMATS, type=str.lower, help="default: by file name and content"
    )
    group.add_argument(
        "--turns-key",
        metavar="NAME",
        help="the JSON field that holds a dialogue's turns, or a table's dialogue id column",
    )
    group.add_argument(
        "--text-key",
        metavar="NAME",
        help="the field or column that holds the text; PROMPT,REPLY names two columns",
    )
    add = group.add_argument
    add("--speaker-key", metavar="NAME", help="the field or column that says who is speaking")
    add(
        "--gap",
        type=_seconds,
        metavar="TIME",
        help="the silence that divides a log: minutes, or 45s, 3h, 2d (6h; in subtitles, 30s)",
    )
    add("--date-order", choices=ORDERS, type=str.lower, help="if a log's dates leave it open")
    add("--max-dialogues", type=_count, metavar="N", help="read only the first N")


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def read_and_report(source: str | Path, args: argparse.Namespace) -> Corpus:
    """Read a corpus, and print its credit and notices to standard error."""
    corpus = read_corpus(source, read_options(args))
    report([corpus.credit] if corpus.credit else [])
    report(corpus.notices)
    return corpus


def report(notices: Iterable[str]) -> None:
    for notice in notices:
        print(printable(notice), file=sys.stderr)


def add_token_options(parser: argparse.ArgumentParser, default: str = Tokenizer.mode) -> None:
    """Each option is None unless given, so that a run's own settings can stand in for it."""
    group = parser.add_argument_group("tokens")
    group.add_argument(
        "--tokenizer",
        choices=TOKENIZERS,
        help="words (single characters in Japanese and Chinese), all characters, what stands "
        f"between spaces, or learned subwords (default: {default})",
    )
    longest = f"{Limits.max_turn_tokens}, or more if over 1 turn in 100 is longer"
    for option, meaning, usual in (
        ("--vocab-size", "keep the N commonest tokens, or learn N subwords", VOCAB_SIZE),
        ("--max-turn-tokens", "read and train on the first N tokens of a turn", longest),
        ("--max-turns", "divide longer dialogues into windows", Limits.max_turns),
    ):
        group.add_argument(option, type=_count, metavar="N", help=f"{meaning} (default: {usual})")


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 10**9):
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {10**9}, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(s|m|min|h|d|)", text.lower())):
        raise argparse.ArgumentTypeError(f"give minutes, or a time such as 45s or 3h, not {text!r}")
    return float(found[1]) * {"s": 1, "h": 3600, "d": 86_400}.get(found[2], 60)
