"""Reading and running a Python file, by Python's own rules."""

import sys
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from minivhred.languages import _

NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)  # what the parser raises


class Unreadable(ValueError):
    """The bytes are not text that Python would run."""


def decode(data: bytes) -> str:
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError):
        message = _(
            "The file is not saved as UTF-8, or as its `# coding:` line says, so Python cannot "
            "read it. Open it in an editor, and save it as UTF-8."
        )
        raise Unreadable(message) from None


def run_source(text: str, path: Path, name: str) -> ModuleType:
    """Run a file's text as a new module, with no cached bytecode read or written."""
    module = sys.modules[name] = ModuleType(name)  # a dataclass looks its module up there
    module.__file__ = str(path)
    exec(compile(text, path, "exec", optimize=0), vars(module))
    return module
