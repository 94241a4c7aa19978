"""Running other people's code: confined by bubblewrap, and within limits of time and memory."""

import json
import os
import pickle
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import psutil

from ..checks import DEFAULT_ID
from ..course import PACKAGE
from . import confinement

MAX_PROCESSES, MAX_LINE, START_SECONDS = 32, 2**21, 120
Event = dict[str, Any]


@dataclass(frozen=True)
class Limits:
    """What one notebook may use."""

    seconds: int
    memory_mb: int
    confined: bool


class Stopped(Exception):
    """The code was stopped, or died. The text says why."""


class CannotStart(OSError):
    """A fault of the set-up, which must not be blamed on a student."""


class Sandbox:
    """Starts runners, which cannot see `private`. Setting `cancel` ends them all."""

    def __init__(self, limits: Limits, private: Iterable[Path]) -> None:
        self.limits, self.cancel = limits, threading.Event()
        self.command = [confinement.PYTHON, "-P", str(confinement.RUNNER)]
        if limits.confined:
            self.command[:0] = confinement.command(private)

    @cached_property
    def _fonts(self) -> dict[str, bytes]:
        """matplotlib's list of its own fonts, which each notebook would take seconds to rebuild."""
        import matplotlib.font_manager

        fonts = {}
        for path in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
            cache = json.loads(path.read_text(encoding="utf-8"))
            for kind in ("ttflist", "afmlist"):
                cache[kind] = [font for font in cache[kind] if not os.path.isabs(font["fname"])]
            fonts[f".matplotlib/{path.name}"] = json.dumps(cache).encode()
        return fonts

    def _environment(self, home: str) -> dict[str, str]:
        home = confinement.HOME if self.limits.confined else home
        return {
            **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], home),
            **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
            **{k: os.environ[k] for k in ("SYSTEMROOT", "OPENBLAS_CORETYPE") if k in os.environ},
            "PATH": os.pathsep.join([str(Path(confinement.PYTHON).parent), os.defpath]),
            "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), *confinement.packages()]),
            "PYTHONUTF8": "1",
            "MPLBACKEND": "agg",
            "MPLCONFIGDIR": os.path.join(home, ".matplotlib"),
        }

    def run(self, job: Event, deadline: float, listen: Callable[[Event], bytes | None]) -> None:
        """Pass each of the runner's reports to `listen`, which may reply with a pickle.

        Raises Stopped if the notebook dies, or passes a limit.
        """
        job = job | {"memory": self.limits.memory_mb, "files": job["files"] | self._fonts}
        job |= {"answers": str(confinement.ANSWERS), "default_id": DEFAULT_ID}
        job |= {"losses": str(confinement.LOSSES)}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            process = psutil.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=home,
                env=self._environment(home),
                start_new_session=True,  # Ctrl-C is for the grader, and is not the student's crash
            )
            line = _Line(process.stdout, process.stdin)
            try:
                line.replies.put(pickle.dumps(job))
                try:
                    self._next(process, line, time.monotonic() + START_SECONDS, "ran out of time")
                except Stopped as why:
                    raise CannotStart(
                        f"An empty notebook {why}: raise --memory, or reinstall."
                    ) from None
                self._converse(process, line, deadline, listen)
            finally:
                line.close()
                for member in _family(process):
                    with suppress(psutil.Error):
                        member.kill()
                process.wait()

    def _converse(
        self,
        process: psutil.Popen,
        line: "_Line",
        deadline: float,
        listen: Callable[[Event], bytes | None],
    ) -> None:
        limit = whole = deadline, "ran out of time"
        while "done" not in (event := self._next(process, line, *limit)):
            if "step" in event:
                seconds = self.limits.seconds
                limit = min(whole, (time.monotonic() + seconds, f"took more than {seconds} s"))
            if (reply := listen(event)) is not None:
                if line.replies.qsize() > 4:  # it asks, and does not wait for the reply
                    raise Stopped("crashed Python")
                line.replies.put(reply)

    def _next(self, process: psutil.Popen, line: "_Line", until: float, too_late: str) -> Event:
        while True:
            if self.cancel.is_set():
                raise KeyboardInterrupt
            if time.monotonic() > until:
                raise Stopped(too_late)
            if time.monotonic() > line.measured + 0.25:
                self._check_size(process)
                line.measured = time.monotonic()
            try:
                return dict(json.loads(line.reports.get(timeout=0.25)))
            except queue.Empty:
                continue
            except (ValueError, TypeError, RecursionError):  # the end of the output, or rubbish
                raise Stopped("crashed Python") from None

    def _check_size(self, process: psutil.Popen) -> None:
        family, memory = _family(process), 0
        for member in family:
            with suppress(psutil.Error):
                memory += member.memory_info().rss
        if len(family) > MAX_PROCESSES:
            raise Stopped(f"started more than {MAX_PROCESSES} processes")
        if memory > self.limits.memory_mb * 2**20:
            raise Stopped(f"used more than {self.limits.memory_mb} MB")


def _family(process: psutil.Popen) -> list[Any]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return [process]


class _Line:
    """The pipes to a runner. Threads serve them, as Windows cannot wait on one with a timeout."""

    def __init__(self, reports: IO[bytes], replies: IO[bytes]) -> None:
        self.reports: queue.Queue[bytes] = queue.Queue(maxsize=4)
        self.replies: queue.Queue[bytes | None] = queue.Queue()
        self.measured = time.monotonic()  # when the runner's size was last looked at
        self._over = threading.Event()
        threading.Thread(target=self._read, args=[reports], daemon=True).start()
        threading.Thread(target=self._write, args=[replies], daemon=True).start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while not self._over.is_set():
                report = stream.readline(MAX_LINE)
                while not self._over.is_set():
                    with suppress(queue.Full):
                        self.reports.put(report, timeout=0.2)
                        break

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while (reply := self.replies.get()) is not None:
                pickle.dump(reply, stream)
                stream.flush()

    def close(self) -> None:
        self._over.set()
        self.replies.put(None)
