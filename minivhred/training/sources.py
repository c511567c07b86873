"""The files and runs that a training reads."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from minivhred.corpus import Corpus, ReadOptions, Splits, read_corpus
from minivhred.corpus.contacts import masked, masking_notices

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    corpus: str | Path
    valid: str | Path | None
    init_from: str | Path | None
    vectors: str | Path | None
    read_options: ReadOptions

    def names(self) -> dict[str, str | None]:
        paths = {"init_from": self.init_from, "vectors": self.vectors}
        return {key: Path(path).resolve().name if path else None for key, path in paths.items()}

    def read(self) -> tuple[Corpus, Corpus | None]:
        """The corpus, and the validation corpus if there is one."""
        return self._read(self.corpus), None if self.valid is None else self._read(self.valid)

    def _read(self, source: str | Path) -> Corpus:
        corpus = read_corpus(source, self.read_options)
        report([corpus.credit, *corpus.notices] if corpus.credit else corpus.notices)
        return corpus


def prepared(splits: Splits, mask: bool) -> Splits:
    """With contact details masked, if they are to be, and the notices given."""
    report(splits.notices)
    if not mask:
        return splits
    train = masked(splits.train)
    report([f"{notice} See --no-mask." for notice in masking_notices(splits.train, train)])
    return replace(splits, train=train, valid=masked(splits.valid), test=masked(splits.test))


def report(notices: list[str]) -> None:
    for notice in notices:
        log.warning(notice)
