"""What to call each run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from minivhred.runs.shipped import is_shipped, locate

log = logging.getLogger(__name__)


def short_names(folders: Sequence[str | Path]) -> dict[str, Path]:
    """The shortest end of each path that tells it from the others: "hred", or else "old/hred"."""
    given = {_parts(folder): locate(folder) for folder in folders}
    if len(given) < len(folders):
        log.warning("A run that was named twice is compared once.")
    names = {}
    for parts, folder in given.items():
        length = 1
        while any(other[-length:] == parts[-length:] for other in given if other != parts):
            length += 1
        names[Path(*parts[-length:]).as_posix()] = folder
    return names


def _parts(folder: str | Path) -> tuple[str, ...]:
    """abspath, unlike resolve, keeps the name that the user gave to a link."""
    return (str(folder),) if is_shipped(folder) else Path(os.path.abspath(folder)).parts  # noqa: PTH100
