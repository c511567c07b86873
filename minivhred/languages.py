"""The language in which the checker, the grader and the book's figures speak."""

import gettext
from pathlib import Path

from minivhred.errors import require

LANGUAGES = ("en", "ja")
LOCALE, DOMAIN = Path(__file__).with_name("locale"), "minivhred"
MARKER = "language.txt"  # in a copy of the book that is not English

_in_use = {"en": gettext.NullTranslations()}  # one entry: the language, and its catalogue


def use_language(language: str) -> None:
    """From now on, in this process."""
    require({f"The language must be {' or '.join(LANGUAGES)}": language in LANGUAGES})
    _in_use.clear()
    _in_use[language] = gettext.translation(DOMAIN, LOCALE, [language], fallback=True)


def language_in_use() -> str:
    return next(iter(_in_use))


def language_of(folder: Path) -> str:
    """That of the edition which was handed out into this folder."""
    marker = folder / MARKER
    language = marker.read_text("utf-8-sig", "replace").strip() if marker.is_file() else "en"
    return language if language in LANGUAGES else "en"


def _(message: str) -> str:
    return _in_use[language_in_use()].gettext(message) if message else ""


def pgettext(context: str, message: str) -> str:
    return _in_use[language_in_use()].pgettext(context, message)


def N_(message: str) -> str:
    """Marks a constant for the catalogue. `_` translates it where it is used."""
    return message
