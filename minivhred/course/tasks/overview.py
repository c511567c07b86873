"""The tasks of chapter 0."""

from itertools import product
from typing import Any

from minivhred.course.grading.expect import Wrong, describe
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng
from minivhred.gradcheck.wording import joined
from minivhred.languages import _

PARTS = ("prior", "posterior", "decoder")
THINGS = ("context", "whole reply", "words so far", "z")


@task("Follow the arrows into each box, in chapter 0's pictures of speaking and of training.")
def ch00_who_reads_what(rng: Rng, reads: Any, source_of_z: Any) -> None:
    for training, part in product((False, True), PARTS):
        asked = f"reads({part!r}, training={training})"
        if fault := _fault(part, training, _things(reads(part, training), asked)):
            raise _not_right(asked, fault)
    for training in (False, True):
        asked, source = f"source_of_z(training={training})", source_of_z(training)
        if source not in PARTS[:2]:
            message = _("{call} must return 'prior' or 'posterior', and gave {got!r}.")
            raise Wrong(message.format(call=asked, got=source))
        if training and "whole reply" not in reads(source, training):
            raise _not_right(asked, _("That z knows nothing of the recorded reply."))
        if not reads(source, training):
            raise _not_right(asked, _("That part is not used in speaking."))


def _not_right(asked: str, why: str) -> Wrong:
    return Wrong(joined(_("{call} is not right.").format(call=asked), why))


def _things(answer: Any, asked: str) -> set[str]:
    if not isinstance(answer, (list, tuple, set, frozenset)):
        message = _("{call} must return a list, and gave {got}.")
        raise Wrong(message.format(call=asked, got=describe(answer)))
    if unknown := [thing for thing in answer if thing not in THINGS]:
        message, known = _("{call} has {got!r}. Choose from {names}."), ", ".join(map(repr, THINGS))
        raise Wrong(message.format(call=asked, got=unknown[0], names=known))
    return set(answer)


def _fault(part: str, training: bool, read: set[str]) -> str:
    """The first rule that the answer breaks, if there is one."""
    posterior, decoder = part == "posterior", part == "decoder"
    if posterior and not training:
        return _("In speaking there is no recorded reply. Has this part any work?") if read else ""
    whole, so_far = "whole reply" in read, "words so far" in read
    faults = {
        _("This part is used. Where is it in the picture?"): not read,
        _("It must know what the conversation is about."): "context" not in read,
        _("It would see the answer that it has to predict."): whole and not posterior,
        _("It must know which reply was really given."): posterior and not whole,
        _("z is drawn from this part, so z does not exist yet."): "z" in read and not decoder,
        _("It works once for each turn, and not word by word."): so_far and not decoder,
        _("What tells it which kind of reply to write?"): decoder and "z" not in read,
        _("How does it know where it is in the sentence?"): decoder and not so_far,
    }
    return next((fault for fault, found in faults.items() if found), "")
