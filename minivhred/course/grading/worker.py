"""The process in which one student's answers run. `examiner` starts it, and talks in JSON lines.

It keeps an accident in one answer from costing another. `confinement` keeps it from the rest.
"""

import json
import os
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from minivhred.course.grading.attempt import attempt_among_others
from minivhred.course.grading.catalogue import load_tasks
from minivhred.course.grading.confinement import confine
from minivhred.course.grading.crashes import locate
from minivhred.course.grading.examiner import FOLDER, READY, Rules
from minivhred.course.grading.results import Result
from minivhred.course.grading.tampering import Snapshot
from minivhred.languages import _, use_language

TICK = 0.1  # seconds
MOST_MEMORY = 2 * 2**30
LARGEST_FILE = 2**27


class Watchdog(threading.Thread):
    """Ends the process when an answer has used up its time.

    It counts the processor's time and not the clock's, so a busy machine costs a student nothing.
    """

    def __init__(self, replies: IO[str]) -> None:
        super().__init__(daemon=True)
        self.replies, self.lock = replies, threading.Lock()
        self.request: dict[str, Any] | None = None  # the one being checked

    def run(self) -> None:
        watched, used = None, deque[float]()
        while True:
            time.sleep(TICK)
            with self.lock:
                if (request := self.request) is None:
                    continue
                limit, now = request["seconds"], time.process_time()
                if request is not watched:
                    watched, began, used = request, now, deque(maxlen=round(limit / TICK) + 10)
                used.append(now)
                asleep = len(used) == used.maxlen and now - used[0] < 0.01 * len(used) * TICK
                if now - began > limit or asleep:
                    self._give_up(request["task"], limit)

    def reply(self, result: Result, spoiled: bool) -> None:
        self.replies.write(json.dumps({"result": asdict(result), "spoiled": spoiled}) + "\n")
        self.replies.flush()

    def _give_up(self, task: str, limit: float) -> None:
        try:
            frame = sys._current_frames()[threading.main_thread().ident or 0]
            where = locate(reversed(list(traceback.walk_stack(frame))))
            message = _("It had not finished after {limit:g} s. Is a loop endless?")
            self.reply(Result(task, "timeout", message.format(limit=limit) + where), spoiled=True)
        finally:
            os._exit(1)


def main() -> None:
    rules, folder = Rules(**json.loads(sys.stdin.readline())), Path(FOLDER).resolve()
    use_language(rules.language)
    tasks = load_tasks(rules.private)
    _limit_resources()
    if rules.confined:
        confine(folder.parent)
    requests, replies = _take_pipes()
    watchdog = Watchdog(replies)
    watchdog.start()
    snapshot = Snapshot()
    print(f"\n{READY}", file=replies, flush=True)
    for line in requests:
        request = watchdog.request = json.loads(line)
        task, path = tasks[request["task"]], folder / f"{request['task']}.py"
        folder.mkdir(exist_ok=True)
        path.write_bytes(bytes.fromhex(request["text"]))  # again: other answers have run
        result, spoiled = attempt_among_others(task, path, rules.seed, snapshot)
        with watchdog.lock:
            watchdog.request = None
            watchdog.reply(result, spoiled)
    os._exit(0)  # without waiting for any thread that an answer started


def _take_pipes() -> tuple[IO[str], IO[str]]:
    """Keep the pipes for ourselves, and leave the answers a null device in their place."""
    pipes = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    return pipes


def _limit_resources() -> None:
    """An endless loop that grows a list or a file should not take the machine with it."""
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
            resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


if __name__ == "__main__":
    main()
