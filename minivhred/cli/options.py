"""Options that several commands share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

from minivhred.backend import DEVICES
from minivhred.cli.corpus_options import report
from minivhred.decoding import LONGEST, METHODS, RANKED, Decoding
from minivhred.languages import LANGUAGES, language_in_use, use_language
from minivhred.ranking import CHAT
from minivhred.runs import Run

RUN_HELP = "a folder that `train` wrote, or a shipped run: en, ja, en:hred, toy:vhred, ..."
APPLIES_TO = {  # given by itself, an option chooses the first of its methods
    **dict.fromkeys(("temperature", "top_k", "top_p"), ("sample", *RANKED)),
    "beam_width": ("beam",),
    "length_penalty": ("beam", *RANKED),
    "candidates": RANKED[::-1],
    "mmi_weight": ("mmi",),
}


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="cpu", help="default: cpu")


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, metavar="S", help="default: 0")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def add_own_code_options(parser: argparse.ArgumentParser, several: bool = False) -> None:
    group = parser.add_argument_group("for a run of your own model or cell")
    for part in ("model", "cell"):
        again = f"the {part} that it was trained with" + "; once for each" * several
        action = "append" if several else "store"
        group.add_argument(f"--{part}", action=action, metavar="FILE.py:NAME", help=again)


def add_held_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--held-out-from", metavar="CORPUS", help="where the run's corpus is now, if it has moved"
    )


def open_run(args: argparse.Namespace) -> Run:
    return Run.open(args.folder, args.device, model=args.model, cell=args.cell)


def add_only_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    def beginnings(text: str) -> list[str]:
        return text.lower().replace(",", " ").split()

    parser.add_argument("--only", type=beginnings, default="", metavar="ch05,ch06", help=meaning)


def add_language_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    meaning += " (default: that of the book in the folder, or else en)"
    parser.add_argument("--language", choices=LANGUAGES, help=meaning)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """For one command, since its caller may be a notebook."""
    before = language_in_use()
    use_language(language)
    try:
        yield
    finally:
        use_language(before)


def add_overwrite_option(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"replace an existing {what}")


def add_decoding_options(parser: argparse.ArgumentParser, method: str = Decoding.method) -> None:
    group = parser.add_argument_group("choosing words")
    group.add_argument(
        "--decode",
        dest="method",
        choices=METHODS,
        help=f"default: {method}, or the one whose option is given. rank and mmi sample too",
    )
    for option, kind, meaning in (
        ("--temperature", float, "sample: below 1 is safer, above 1 is wilder"),
        ("--top-k", int, "sample: keep the N likeliest words, or all for 0"),
        ("--top-p", float, "sample: keep the fewest words that hold this much probability"),
        ("--beam-width", int, "beam: how many hypotheses to keep"),
        ("--length-penalty", float, "beam, rank, mmi: divide by the length to this power"),
        ("--candidates", int, "rank, mmi: how many replies to sample and choose among"),
        ("--mmi-weight", float, "mmi: the penalty for a reply that would follow anything"),
        ("--no-repeat", int, "forbid a run of N tokens to come twice, or nothing for 0"),
        ("--max-tokens", int, "the longest reply; more by default after longer turns in training"),
    ):
        default, ranked = (getattr(x, option[2:].replace("-", "_")) for x in (Decoding, CHAT))
        default = default if default == ranked else f"{default}; for rank and mmi, {ranked}"
        metavar = "N" if kind is int else "X"
        group.add_argument(option, type=kind, metavar=metavar, help=f"{meaning} ({default})")


def decoding_from(
    args: argparse.Namespace, run: Run | None = None, method: str = Decoding.method
) -> Decoding:
    """By default, a reply may be as long as the turns that `run` was trained on."""
    values = {field.name: getattr(args, field.name) for field in fields(Decoding)}
    given = {name: value for name, value in values.items() if value is not None}
    implied = {APPLIES_TO[name][0] for name in given.keys() & APPLIES_TO}
    method = given.setdefault(
        "method", next((x for x in ("mmi", "sample", "beam") if x in implied), method)
    )
    if run:
        trained_on = min(run.limits.max_turn_tokens, LONGEST)
        given.setdefault("max_tokens", max(Decoding.max_tokens, trained_on))
    report(
        f"Ignored --{name.replace('_', '-')}, which applies only to --decode {', '.join(methods)}."
        for name, methods in APPLIES_TO.items()
        if name in given and method not in methods
    )
    return replace(CHAT if method in RANKED else Decoding(), **given)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number from 0 up, not {text!r}")
    return int(text)
