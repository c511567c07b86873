"""Talk with a run. It remembers the conversation: /reset forgets it, and /quit ends."""

import argparse
import sys

from minivhred.cli.corpus_options import report
from minivhred.cli.options import (
    RUN_HELP,
    add_decoding_options,
    add_device_option,
    add_own_code_options,
    add_seed_option,
    decoding_from,
    open_run,
)
from minivhred.cli.reply import reading_notices
from minivhred.ranking import CHAT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", help=RUN_HELP)
    add_seed_option(parser)
    add_device_option(parser)
    add_decoding_options(parser, CHAT.method)
    add_own_code_options(parser)


def run(args: argparse.Namespace) -> int:
    trained = open_run(args)
    decoding = decoding_from(args, trained, CHAT.method)
    at_keyboard = sys.stdin.isatty()
    if at_keyboard:
        report(["Type a turn and press Enter. /reset forgets the conversation, and /quit ends it."])
    history: list[str] = []
    while True:
        try:
            turn = input("you> " if at_keyboard else "").strip()
        except EOFError:
            return 0
        if turn == "/quit":
            return 0
        if turn == "/reset":
            history = []
        elif turn:
            report(reading_notices(trained, [turn]))
            history.append(turn)
            history += trained.reply(history, 1, decoding, args.seed + len(history) - 1)
            print(("bot> " if at_keyboard else "") + history[-1], flush=True)
