"""The runs that come with the package. Their cards are beside them, in `trained/`."""

import logging
from pathlib import Path

from minivhred.errors import InputError

HOME = Path(__file__).parents[1] / "trained"
SHIPPED = {
    **dict.fromkeys(("en", "ja", "manners", "manners-ja"), ("hred", "vhred")),
    **dict.fromkeys(("toy", "toy-ja"), ("seq2seq", "hred", "vhred")),
}
SHORT = {"en": "en:vhred", "ja": "ja:vhred"}

log = logging.getLogger(__name__)


def is_shipped(run: str | Path) -> bool:
    """A `Path` always means a folder, since it forgets the ./ of ./en."""
    family, colon, _ = SHORT.get(str(run), str(run)).partition(":")
    return isinstance(run, str) and bool(colon) and family in SHIPPED


def locate(run: str | Path) -> Path:
    """The folder that a RUN stands for."""
    if not is_shipped(run):
        return Path(run)
    family, _, model = SHORT.get(str(run), str(run)).partition(":")
    if model not in SHIPPED[family]:
        names = ", ".join(f"{family}:{name}" for name in SHIPPED[family])
        raise InputError(f"No shipped run is called {run}. There are {names}.")
    if Path(run).is_dir():
        log.warning(f"Opened the shipped run {run}. For your own folder, write ./{run}.")
    return HOME / f"{family}-{model}"
