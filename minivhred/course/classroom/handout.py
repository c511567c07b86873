"""Handing out the book: copy its notebooks and exercises, and never overwrite a reader's work."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import minivhred
from minivhred.errors import InputError
from minivhred.files import write_atomically

PATTERNS = ("*.ipynb", "*.md", "vhred.py", "images/*.png", "exercises/*.py", "exercises/*.md")


@dataclass
class Handout:
    """What became of each file, by its path within the folder."""

    copied: list[str] = field(default_factory=list)
    same: list[str] = field(default_factory=list)  # it was there already
    kept: list[str] = field(default_factory=list)  # the reader's copy differs, and stays


def book_folder() -> Path:
    """A wheel has the book inside the package, and a clone has it beside the package."""
    package = Path(minivhred.__file__).parent
    for folder in (package / "tutorials", package.parent / "tutorials"):
        if any(folder.glob("*.ipynb")):
            return folder
    raise InputError("This installation has no notebooks. Install minivhred again.")


def book_files() -> dict[str, Path]:
    """By their paths within the book's folder."""
    book = book_folder()
    paths = (path for pattern in PATTERNS for path in sorted(book.glob(pattern)))
    return {path.relative_to(book).as_posix(): path for path in paths}


def hand_out(
    folder: str | Path, stubs: Mapping[str, str] | None = None, only: Sequence[str] = ()
) -> Handout:
    """Copy the book into `folder`, with the `stubs` of a lecturer's own tasks, by file name.

    `only` holds beginnings of names, such as "ch05", which brings that chapter's notebook too.
    """
    folder = Path(folder).expanduser()
    files = {name: path.read_bytes() for name, path in book_files().items()}
    files |= {f"exercises/{name}": text.encode() for name, text in (stubs or {}).items()}
    if only:
        files = {name: files[name] for name in _chosen(list(files), only)}
    for needed in sorted({(folder / name).parent for name in files}):
        if needed.is_file():
            raise InputError(f"{needed} is a file, where a folder must go. Choose another folder.")

    handout = Handout()
    for name, content in files.items():
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
            handout.copied.append(name)
        elif path.is_file() and path.read_bytes() == content:
            handout.same.append(name)
        else:
            handout.kept.append(name)
    return handout


def _chosen(names: list[str], beginnings: Sequence[str]) -> list[str]:
    """The notebooks and tasks that begin so, and all that belongs to no one chapter."""
    keys = {
        name: re.sub(r"^(?=\d)", "ch", Path(name).stem)
        for name in names
        if name.endswith((".ipynb", ".py")) and not name.startswith(("exercises/test_", "vhred"))
    }
    for beginning in beginnings:
        if not any(key.startswith(beginning) for key in keys.values()):
            raise InputError(f"No chapter or task begins with {beginning!r}. Try --only ch05,ch06.")
    return [name for name in names if name not in keys or keys[name].startswith(tuple(beginnings))]
