"""Finding the files in a folder or a zip, within limits, and turning their bytes into text."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from minivhred.errors import InputError

MAX_BYTES = 2 * 1024**3  # of all the files that are read, unpacked
MAX_FILES = 1_000_000
MAX_ZIP_DEPTH = 3
# Text shrinks some 3 to 30 times in a zip. A large file that shrank far more is not a corpus.
MAX_ZIP_RATIO = 200
ZIP_RATIO_FROM_BYTES = 64 * 1024**2

_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class File:
    name: str  # the path as the user would write it, going on inside a zip, with forward slashes
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def read_bytes(self) -> bytes:
        with _explained(self.name), self.open() as stream:
            return stream.read(self.size)  # a zip that lies about a size gets no more memory

    def read_text(self, encoding: str) -> str:
        data = self.read_bytes()
        remedy = (
            "Save it as UTF-8, or name its encoding with --encoding: cp932 for Japanese Excel, "
            'cp1252 for Western Excel, utf-16 for "Unicode text".'
        )
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{self.name}, line {line}: not {encoding} text. {remedy}") from None
        except (LookupError, ValueError):
            raise InputError(f"{self.name}: cannot be read as {encoding!r}. {remedy}") from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise InputError(f"{self.name}, line {line}: a NUL byte is not text. {remedy}")
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def list_files(path: Path) -> list[File]:
    """Every file at or under a path, zips opened, in natural order: 2.txt before 10.txt."""
    files: list[File] = []
    with _explained(str(path)):
        pending = [(file, 1) for file in _on_disk(path)]
    packed_in_zips = 0
    while pending:
        file, depth = pending.pop()
        if file.suffix != ".zip":
            files.append(file)
        elif depth > MAX_ZIP_DEPTH:
            raise InputError(f"{file.name}: zips nest over {MAX_ZIP_DEPTH} deep. Unpack them.")
        else:
            packed_in_zips += file.size
            check_size(path, packed_in_zips)
            pending += [(member, depth + 1) for member in _in_zip(file)]
        _check_count(path, len(files) + len(pending))
    return sorted(files, key=lambda file: (_natural_order(file.name), file.name))


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: {size:,} bytes, unpacked, is over the limit of {MAX_BYTES / 1024**3:g} GiB. "
            "Use a part of the corpus."
        )


def _check_count(path: Path, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path}: over the limit of {MAX_FILES:,} files. Name a smaller folder.")


def _on_disk(root: Path) -> list[File]:
    def fail(error: OSError) -> None:
        raise error

    paths = [] if root.is_dir() else [root]
    for folder, subfolders, names in os.walk(root, onerror=fail) if root.is_dir() else ():
        subfolders[:] = filter(_is_visible, subfolders)
        paths += [Path(folder, name) for name in names if _is_visible(name)]
        # A link to a folder is not followed. It is listed, to be reported as skipped.
        paths += filter(Path.is_symlink, (Path(folder, name) for name in subfolders))
        _check_count(root, len(paths))
    return [
        File(path.as_posix(), path.stat().st_size, partial(_open_binary, path))
        if path.is_file()
        else File(path.as_posix(), 0, io.BytesIO)
        for path in paths
    ]


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_zip(file: File) -> list[File]:
    data = io.BytesIO(file.read_bytes())
    with _explained(file.name):
        archive = zipfile.ZipFile(data)
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(ZIP_RATIO_FROM_BYTES, MAX_ZIP_RATIO * file.size):
        raise InputError(
            f"{file.name}: would unpack to {unpacked:,} bytes, over the limit of {MAX_ZIP_RATIO} "
            "times its size. If you trust it, unpack it yourself and name the folder."
        )
    names = ((member, member.filename.replace("\\", "/")) for member in archive.infolist())
    return [
        File(f"{file.name}/{name}", member.file_size, partial(_open_member, archive, member))
        for member, name in names
        if not name.endswith("/") and all(map(_is_visible, name.split("/")))
    ]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile unpacks the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("not the usual Deflate compression")
    return archive.open(member)


def _is_visible(name: str) -> bool:
    """Leaves out what operating systems and Excel put beside a user's files."""
    return name in (".", "..") or not (name.startswith((".", "~$")) or name == "__MACOSX")


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename or name}: cannot be read ({error.strerror or error}). "
            "Check its permissions, close programs that hold it open, or get a fresh copy."
        ) from error
    except _DAMAGED_ZIP as error:
        raise InputError(
            f"{name}: the zip is damaged, locked or of an unusual kind ({error}). "
            "Get a fresh copy, or unpack it and name the folder."
        ) from error
