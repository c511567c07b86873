"""The tasks of chapter 0."""

from itertools import product
from typing import Any

from minivhred.course.grading.expect import Wrong, describe
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng

PARTS = ("prior", "posterior", "decoder")
THINGS = ("context", "whole reply", "words so far", "z")


@task("Follow the arrows into each box, in chapter 0's pictures of speaking and of training.")
def ch00_who_reads_what(rng: Rng, reads: Any, source_of_z: Any) -> None:
    for training, part in product((False, True), PARTS):
        asked = f"reads({part!r}, training={training})"
        if fault := _fault(part, training, _things(reads(part, training), asked)):
            raise Wrong(f"{asked} is not right. {fault}")
    for training in (False, True):
        asked, source = f"source_of_z(training={training})", source_of_z(training)
        if source not in PARTS[:2]:
            raise Wrong(f"{asked} must return 'prior' or 'posterior', and gave {source!r}.")
        if training and "whole reply" not in reads(source, training):
            raise Wrong(f"{asked} is not right. That z knows nothing of the recorded reply.")
        if not reads(source, training):
            raise Wrong(f"{asked} is not right. That part is not used in speaking.")


def _things(answer: Any, asked: str) -> set[str]:
    if not isinstance(answer, (list, tuple, set, frozenset)):
        raise Wrong(f"{asked} must return a list, and gave {describe(answer)}.")
    if unknown := [thing for thing in answer if thing not in THINGS]:
        raise Wrong(f"{asked} has {unknown[0]!r}. Choose from {', '.join(map(repr, THINGS))}.")
    return set(answer)


def _fault(part: str, training: bool, read: set[str]) -> str:
    """The first rule that the answer breaks, if there is one."""
    posterior, decoder = part == "posterior", part == "decoder"
    if posterior and not training:
        return "In speaking there is no recorded reply. Has this part any work?" if read else ""
    whole, so_far = "whole reply" in read, "words so far" in read
    faults = {
        "This part is used. Where is it in the picture?": not read,
        "It must know what the conversation is about.": "context" not in read,
        "It would see the answer that it has to predict.": whole and not posterior,
        "It must know which reply was really given.": posterior and not whole,
        "z is drawn from this part, so z does not exist yet.": "z" in read and not decoder,
        "It works once for each turn, and not word by word.": so_far and not decoder,
        "What tells it which kind of reply to write?": decoder and "z" not in read,
        "How does it know where it is in the sentence?": decoder and not so_far,
    }
    return next((fault for fault, found in faults.items() if found), "")
