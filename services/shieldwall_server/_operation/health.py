"""The verdict on a table's health: a list of problems. docs/operating.md has their codes."""

import logging
import math
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from shieldwall._base.errors import printable
from shieldwall._protocol.frame import Frame, Problem
from shieldwall._protocol.timing import TICK_RATE

_FAILURE_SECONDS = 600  # for which a failed app counts
_MISSING_SECONDS = 1.0  # without a frame, after which a sensor's source has gone
_SLOWEST_RATE = 0.9 * TICK_RATE
_LEAST_FREE_MB = 200
_HARMLESS = "silent", "unusable", "setting"  # a source's problems with which the table may work
_MAX_SOURCES = 64
_MAX_ERRORS, _MAX_TEXT = 20, 300


class Health:
    """`now` is a monotonic time in seconds. `folders` are those that the table writes."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = list(folders)
        self._last_seen: dict[str, float] = {}  # of each required source
        self._failure = -math.inf, ""  # until when it counts, and its text

    def add_frames(self, frames: Iterable[Frame], now: float) -> None:
        for frame in (frame for frame in frames if frame.required):
            if frame.source not in self._last_seen:  # a new source replaces those that have gone
                gone = dict(self._missing(now))
                self._last_seen = {n: t for n, t in self._last_seen.items() if n not in gone}
            if frame.source in self._last_seen or len(self._last_seen) < _MAX_SOURCES:
                self._last_seen[frame.source] = now

    def add_failure(self, text: str, now: float) -> None:
        self._failure = now + _FAILURE_SECONDS, text[:_MAX_TEXT]

    def problems(self, frames: Iterable[Frame], tick_rate: float, now: float) -> Iterator[Problem]:
        """`frames` are the newest of each live source."""
        for name, seconds in self._missing(now):
            text = f"{name} has sent nothing for {seconds:.0f} s; check that its sensor is running"
            yield Problem("source_gone", text)
        for frame in frames:
            yield from (problem for problem in frame.problems if problem.code not in _HARMLESS)
        if 0 < tick_rate < _SLOWEST_RATE:
            text = f"the server runs {tick_rate:.0f} of {TICK_RATE} ticks a second"
            yield Problem("slow_tick", f"{text}; the machine or the app is overloaded")
        if now < self._failure[0]:
            yield Problem("app_failed", self._failure[1])
        free, folder = min(((_free_mb(f), f) for f in self._folders), default=(_LEAST_FREE_MB, ""))
        if free < _LEAST_FREE_MB:
            yield Problem("disk_full", f"only {free} MB are free on the disk of {folder}")

    def _missing(self, now: float) -> list[tuple[str, float]]:
        silences = ((name, now - seen) for name, seen in self._last_seen.items())
        return [(name, seconds) for name, seconds in silences if seconds > _MISSING_SECONDS]


def _free_mb(folder: Path) -> int:
    """Return the room on the disk that holds the folder, or that will hold it."""
    for place in (folder, *folder.parents):
        try:
            return shutil.disk_usage(place).free // 10**6
        except OSError:
            continue
    return 0


class RecentErrors(logging.Handler):
    """Keeps the newest warnings and errors of the log, as pairs of Unix time and text."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.entries: deque[tuple[float, str]] = deque(maxlen=_MAX_ERRORS)

    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        self.entries.append((record.created, printable((record.getMessage() + cause)[:_MAX_TEXT])))
