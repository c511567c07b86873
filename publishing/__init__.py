"""Makes the notebooks, the site, the slides and the offline bundle from the book's source."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TUTORIALS = ROOT / "tutorials"
SOURCES = TUTORIALS / "source"
PACKAGED = (
    "minivhred",
    "tutorials",
    "tutorials_ja",
    "LICENSE",
    "README.md",
    "pyproject.toml",
    "setup.cfg",
)


def title_of(notebook: Path) -> str:
    return json.loads(notebook.read_bytes())["cells"][0]["source"][0].strip("# \n")
