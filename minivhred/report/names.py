"""What to call each run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

log = logging.getLogger(__name__)


def short_names(folders: Sequence[str | Path]) -> dict[str, Path]:
    """The shortest end of each path that tells it from the others: "hred", or else "old/hred"."""
    # abspath, unlike resolve, keeps the name that the user gave to a link.
    given = {Path(os.path.abspath(folder)).parts: Path(folder) for folder in folders}  # noqa: PTH100
    if len(given) < len(folders):
        log.warning("A run that was named twice is compared once.")
    names = {}
    for parts, folder in given.items():
        length = 1
        while any(other[-length:] == parts[-length:] for other in given if other != parts):
            length += 1
        names[Path(*parts[-length:]).as_posix()] = folder
    return names
