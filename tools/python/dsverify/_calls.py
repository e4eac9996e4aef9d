"""Runs a long native call so that Ctrl-C ends it, and its progress can be seen."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from . import _native
from ._options import Progress
from ._report import UsageError

_Result = TypeVar("_Result")


def call(work: Callable[[_native.Monitor], _Result], progress: Progress = None) -> _Result:
    """Does the work on another thread, since only the main one sees signals.

    Whatever is raised here meanwhile stops the work, which first tidies up as it does when the command is interrupted.
    """
    bar = _Bar() if _wants_bar(progress) else None
    show = progress if callable(progress) else bar
    monitor = _native.Monitor()
    result: Future[_Result] = Future()

    def do_work() -> None:
        _native.leave_signals_to_other_threads()
        try:
            result.set_result(work(monitor))
        except Exception as error:
            result.set_exception(error)

    worker = threading.Thread(target=do_work, name="dsverify", daemon=True)
    try:
        worker.start()
        finished = False
        while not finished:
            finished = bool(wait([result], timeout=0.1).done)
            if show is not None:
                done = monitor.bytes_read
                show(done, done if finished else max(done, monitor.bytes_planned))
    finally:
        monitor.cancel()
        if worker.is_alive():
            worker.join()
        if bar is not None:
            bar.close()
    return result.result()


def _wants_bar(progress: Progress) -> bool:
    if isinstance(progress, str) and progress not in ("auto", "always", "never"):
        raise UsageError(f"progress takes True, 'auto', 'always', 'never' or a function, not {progress!r}")
    return progress in (True, "always") or (progress == "auto" and _redraws())


def _redraws() -> bool:
    """Whether a line of stderr can be drawn again, as it can in a terminal and in a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Bar:
    """The command's progress bar, on Python's own stderr. A log gets a line every ten seconds, and a last one."""

    def __init__(self) -> None:
        self._start = self._logged = time.monotonic()
        self._columns = shutil.get_terminal_size().columns if _redraws() else 0
        self._line = ""

    def __call__(self, done: int, planned: int) -> None:
        now = time.monotonic()
        self._line = _native.progress_line(done, planned, now - self._start, self._columns).ljust(len(self._line))
        if self._columns:
            print(f"\r{self._line}", end="", file=sys.stderr, flush=True)
        elif now - self._logged >= 10:
            self._logged = now
            print(self._line, file=sys.stderr, flush=True)

    def close(self) -> None:
        print("" if self._columns else self._line, file=sys.stderr, flush=True)
