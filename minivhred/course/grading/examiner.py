"""Running one student's answers in another process, which is replaced whenever it comes to harm."""

import json
import os
import queue
import shutil
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

import minivhred
from minivhred.course.grading.results import Result
from minivhred.languages import _, language_in_use

READY = "ready to grade"
FOLDER = "exercises"  # within the scratch folder
TICK = 0.2  # seconds
START_SECONDS = 300
LONGEST_REPLY = 100_000  # bytes
PATIENCE = 10  # the clock's limit, in time limits, for an answer that the worker cannot stop
# All that an answer gets of the lecturer's environment: what Python needs to start.
INHERITED = ("SYSTEMROOT", "PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
SETTINGS = {
    "MPLBACKEND": "Agg",  # plt.show() would wait for a click
    "PYTHONBREAKPOINT": "0",
    "PYTHONUTF8": "1",
    **{f"{blas}_NUM_THREADS": "1" for blas in ("OPENBLAS", "MKL", "OMP")},
    "VECLIB_MAXIMUM_THREADS": "1",
}


@dataclass(frozen=True)
class Rules:
    """What holds for every answer in one grading."""

    private: dict[str, str]  # the private tasks' checks
    seed: int
    confined: bool
    language: str = field(default_factory=language_in_use)


class Examiner:
    """Each of its processes gets a new scratch folder with `files`. `stop` interrupts it."""

    def __init__(self, files: Mapping[str, bytes], rules: Rules, stop: threading.Event) -> None:
        self._files, self._rules, self._stop = files, rules, stop
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: queue.Queue[bytes] = queue.Queue()
        self._cleanup = ExitStack()

    def examine(self, task: str, text: bytes, seconds: float) -> Result:
        if self._process is None:
            self._start()
        self._send({"task": task, "text": text.hex(), "seconds": seconds})
        line, spoiled = self._read(PATIENCE * max(seconds, 1)), True
        if line is None:
            result = Result(task, "timeout", _("It did not finish. Is a loop endless?"))
        else:
            try:
                reply = json.loads(line)
                told = {key: str(text) for key, text in reply["result"].items()} | {"task": task}
                result, spoiled = Result(**told), reply["spoiled"]  # type: ignore[arg-type]
            except (ValueError, KeyError, TypeError, AttributeError):
                result = Result(task, "failed", _("It ended or crashed the Python that ran it."))
        if spoiled:
            self.close()
        return result

    def close(self) -> None:
        if self._process and self._process.stdin:
            self._process.kill()
            self._process.wait()
            with suppress(OSError):
                self._process.stdin.close()
        self._process = None
        self._cleanup.close()

    def _start(self) -> None:
        """Nothing that an answer could have written is ever read or run outside its process."""
        folder = tempfile.TemporaryDirectory(prefix="minivhred-", ignore_cleanup_errors=True)
        scratch = self._cleanup.enter_context(folder)
        Path(scratch, FOLDER).mkdir()
        for name, data in self._files.items():
            with suppress(OSError):  # a name that this system cannot have
                Path(scratch, FOLDER, name).write_bytes(data)
        if any(b"plot" in data for data in self._files.values()):
            _copy_font_list(scratch)
        self._process = subprocess.Popen(
            [sys.executable, "-B", "-s", "-m", "minivhred.course.grading.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=scratch,
            env=_environment(scratch),
        )
        self._send(asdict(self._rules))
        self._lines = queue.Queue()
        # A thread, since Windows cannot wait on a pipe with a time limit.
        threading.Thread(
            target=_relay, args=(self._process.stdout, self._lines), daemon=True
        ).start()
        said = ""
        while line := self._read(START_SECONDS):
            said = line.decode(errors="replace").strip()
            if said == READY:
                return
        raise OSError(f"The process that runs the answers did not start. {said}")

    def _send(self, request: dict[str, Any]) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # if the process has died, its silence says so
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def _read(self, seconds: float) -> bytes | None:
        """The next line, b"" if the process has ended, or None if the time ran out."""
        for _tick in range(round(seconds / TICK)):  # in ticks, which stop while a laptop sleeps
            if self._stop.is_set():
                raise KeyboardInterrupt
            with suppress(queue.Empty):
                return self._lines.get(timeout=TICK)
        return None


def _copy_font_list(scratch: str) -> None:
    """Or matplotlib would spend the answer's time on making a new one."""
    import matplotlib

    for file in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(file, scratch)


def _environment(scratch: str) -> dict[str, str]:
    search = [str(Path(minivhred.__file__).resolve().parents[1]), os.getenv("PYTHONPATH")]
    search.append(site.getusersitepackages() if site.ENABLE_USER_SITE else None)
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR"), scratch),
        **SETTINGS,
        "PYTHONPATH": os.pathsep.join(filter(None, search)),
    }


def _relay(pipe: IO[bytes], lines: queue.Queue[bytes]) -> None:
    with pipe:
        while line := pipe.readline(LONGEST_REPLY):
            lines.put(line)
    lines.put(b"")
