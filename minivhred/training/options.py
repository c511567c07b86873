"""The options of `train`: which there are, which apply, and which must match another run's."""

import logging
from dataclasses import asdict, fields
from typing import Any, TypeVar

from minivhred.corpus import Limits
from minivhred.errors import InputError
from minivhred.models import Architecture
from minivhred.runs.settings import Settings, typed
from minivhred.training.recipe import Recipe

Record = TypeVar("Record")
Options = dict[str, Any]

FIELDS = {field.name for record in (Architecture, Limits, Recipe) for field in fields(record)}
NAMES = FIELDS - {"vocabulary"} | {"tokenizer", "vocab_size"}
ONLY_FOR = {
    "seq2seq": {"attention", "context_turns"},
    "vhred": {"latent", "anneal", "word_drop", "free_nats", "bag_of_words"},
}
# A warm start takes these from the earlier run, whose weights would not fit otherwise.
INHERITED = (
    "tokenizer",
    "vocab_size",
    "embed",
    "hidden",
    "cell",
    "layers",
    "bidirectional",
    "tied",
)

log = logging.getLogger(__name__)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def applicable(options: Options) -> Options:
    """The options that were given and that suit the model, with a warning for the others."""
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - NAMES):
        raise InputError(f"train has no option {unknown[0]!r}. It has {', '.join(sorted(NAMES))}.")
    for model, names in ONLY_FOR.items():
        for name in sorted(names & given.keys()) if model != given["model"] else []:
            log.warning(f"Ignored {flag(name)}, which applies only to {model}.")
            del given[name]
    pick(Architecture, given | {"vocabulary": 1})  # refuse a wrong value before any slow work
    pick(Recipe, given if given.keys() & {"steps", "epochs", "minutes"} else given | {"steps": 1})
    return given


def pick(record: type[Record], options: Options) -> Record:
    """Make an Architecture, Limits or Recipe from its share of the options."""
    names = {field.name for field in fields(record)}  # type: ignore[arg-type]
    return typed(record, {name: value for name, value in options.items() if name in names})


def options_of(settings: Settings) -> Options:
    """A saved run's settings, under the options' names."""
    return {
        **settings.recipe,
        **asdict(settings.origin),
        **asdict(settings.architecture),
        **asdict(settings.limits),
        "tokenizer": settings.tokenizer.mode,
    }


def inherit(given: Options, settings: Settings) -> Options:
    """The options of a warm start from the run with these settings."""
    earlier = options_of(settings)
    both_latent = given["model"] == earlier["model"] == "vhred"
    fixed = {name: earlier[name] for name in (*INHERITED, *["latent"] * both_latent)}
    if found := differences(given, fixed):
        raise InputError(
            f"--init-from keeps that run's vocabulary and sizes. It has {found}. "
            "Leave such options out."
        )
    return asdict(settings.limits) | given | fixed


def differences(given: Options, saved: Options) -> str:
    """Such as "--hidden 64, not 32". Empty if the two agree wherever both speak."""
    return "; ".join(
        f"no {flag(name)}" if saved[name] is None else f"{flag(name)} {saved[name]}, not {value}"
        for name, value in given.items()
        if name in saved and value is not None and saved[name] != value
    )
