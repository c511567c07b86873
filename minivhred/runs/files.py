"""Writing files so that a crash or a full disk leaves the old one whole, and reading them back."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from minivhred.errors import InputError

REPLACE_ATTEMPTS = 50


def temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@contextmanager
def atomic(path: str | Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is all on the disk."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    try:
        with temporary(path).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary(path), path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. What was saved before is whole. "
            "Check the folder, its permissions and the free space."
        ) from error
    finally:
        with suppress(OSError):
            temporary(path).unlink()


def _replace(source: Path, target: Path) -> None:
    """Windows refuses to replace a file while a reader or a virus scanner has it open."""
    for _ in range(REPLACE_ATTEMPTS - 1):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.1)
    source.replace(target)


def write_atomically(path: str | Path, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Whatever goes wrong while a saved file is read and checked, that file is the cause."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing. Copy it again, or train again.") from error
    except Exception as error:  # zipfile and NumPy raise a dozen types on damaged bytes
        cause = f"no entry {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is cut or damaged ({cause[:200] or type(error).__name__}). "
            "Copy it again, or train again."
        ) from error
