"""Writes a recording as a series of files, and deletes the oldest past a size or an age."""

import logging
import math
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import JOURNAL_SECONDS, journal_path
from shieldwall._config.schema import MEGABYTE, StorageConfig
from shieldwall._recording.inputs import RunStart, to_record
from shieldwall._recording.mcap_file import already_exists
from shieldwall._recording.recording_file import Record, RecordingWriter
from shieldwall._recording.series import AFTER_GAP, part_path, parts_of, proven_parts_of

log = logging.getLogger("shieldwall")
_NEARLY_FULL = 0.75  # a file that is this full is closed when its current run ends
_RETRY_SECONDS = 5.0
_LARGE_BYTES = 512 * 1024  # a larger record, such as a loaded file, is compressed on a thread


@dataclass(frozen=True)
class _File:
    path: Path
    size: int
    ended: float  # wall-clock seconds
    continues: bool = False  # it begins in mid-run
    has_start: bool = True  # a run begins somewhere in it


class RotatingRecording:
    """A series of files. After a write error it logs a warning, and tries a new file at times."""

    def __init__(
        self,
        first: Path,
        *,
        overwrite: bool = False,
        resume: bool = False,
        file_bytes: float = math.inf,
        total_bytes: float = math.inf,
        keep_seconds: float = math.inf,
        find_parts: Callable[[Path], dict[int, Path]] = proven_parts_of,
        quick: bool = False,
    ) -> None:
        """Open the file `first` or, with `resume`, add a file to the existing series."""
        self.problem = ""  # why nothing is being recorded
        self._background: Thread | None = None
        self._first, self._total_bytes, self._keep_seconds = first, total_bytes, keep_seconds
        self._file_bytes, self._quick = min(file_bytes, total_bytes / 2), quick
        existing = find_parts(first)
        if existing and not (overwrite or resume):
            raise already_exists(next(iter(existing.values())))
        if not resume:
            for number in [number for number in existing if number > 1]:
                existing[number].unlink()
            existing = {}
        self._number = max(existing, default=0) + 1  # of the open file, or else of the next
        self._retry_at = 0.0
        self._parts = deque(
            _File(p, p.stat().st_size, p.stat().st_mtime) for p in existing.values()
        )
        self._continues, self._has_start, self._opened = False, True, wall_clock()
        self._writer = None if resume else RecordingWriter(first, overwrite, quick=quick)
        self._is_empty = False  # whether the file is one that we made, and nothing has reached it
        if resume:
            self._open_next()

    def should_rotate(self, between_runs: bool) -> bool:
        """Return whether the file is full, or older than a fifth of `keep_seconds`.

        After an error, return whether it is time to try a new file.
        """
        self._wait()
        if self._writer is None:
            return not between_runs and monotonic() >= self._retry_at
        age = (wall_clock() - self._opened) / (self._keep_seconds / 5)
        fullness = max(self._writer.size / self._file_bytes, age)
        return fullness >= (_NEARLY_FULL if between_runs else 1)

    def rotate(self, start: RunStart) -> None:
        """Close the current file, and begin the next one with `start`."""
        previous = self._writer.path.name if self._writer else AFTER_GAP
        self._close_file()
        self._continues = bool(start.continues)
        self._open_next()
        start = replace(start, continues=previous if start.continues else "")
        self._write([to_record(start.tick, start)], flush=True)
        self._has_start = not start.continues
        if self._writer and self.problem:
            self.problem = ""
            log.info("recording goes on in %s", self._writer.path)

    def _open_next(self) -> None:
        """Open the first part from the current number on whose name no other file has."""
        try:
            self._prune()
            while os.path.lexists(path := part_path(self._first, self._number)):
                self._number += 1
            self._writer = RecordingWriter(path, first=self._first, quick=self._quick)
            self._is_empty, self._opened = True, wall_clock()
        except (OSError, UserError) as error:
            self._stop(error)

    def write(self, records: list[Record], flush: bool) -> None:
        if not (records or flush):
            return
        self._wait()
        if any(len(record.data) > _LARGE_BYTES for record in records):
            self._background = Thread(target=self._write, args=(records, True))
            self._background.start()
        else:
            self._write(records, flush)

    def close(self) -> None:
        self._wait()
        self._close_file()

    def _wait(self) -> None:
        if self._background:
            self._background.join()
            self._background = None

    def _write(self, records: list[Record], flush: bool) -> None:
        try:
            if self._writer:
                for record in records:
                    self._writer.write(record)
                    self._has_start |= record.topic == "run"
                if flush:
                    self._writer.flush()
                    self._is_empty = False
        except OSError as error:
            self._stop(error)

    def _close_file(self) -> None:
        if not (writer := self._writer):
            return
        self._writer, path = None, writer.path
        with suppress(OSError, ValueError):  # all that could be saved was flushed before
            writer.close()
        with suppress(OSError):
            if self._is_empty and self.problem:
                path.unlink()
            else:
                self._number += 1
                size = path.stat().st_size
                self._parts.append(
                    _File(path, size, wall_clock(), self._continues, self._has_start)
                )

    def _stop(self, error: Exception) -> None:
        reason = error.strerror if isinstance(error, OSError) else error
        if not self.problem:
            self.problem = f"recording to {self._first} has stopped: {reason}"
            log.warning("%s", self.problem)
        self._retry_at = monotonic() + _RETRY_SECONDS
        self._close_file()

    def _prune(self) -> None:
        """Delete old files. Within the size limit, keep those that start a newer file's run."""
        parts, oldest_wanted = self._parts, wall_clock() - self._keep_seconds
        needed = next(
            (n for n, part in enumerate(parts) if part.ended >= oldest_wanted), len(parts)
        )
        if parts[needed].continues if needed < len(parts) else self._continues:
            needed = max((n for n in range(needed) if parts[n].has_start), default=0)
        while parts and (
            needed > 0 or sum(p.size for p in parts) + self._file_bytes > self._total_bytes
        ):
            parts.popleft().path.unlink(missing_ok=True)
            needed -= 1


def user_recording(
    path: Path, overwrite: bool, resume: bool, limits: StorageConfig
) -> RotatingRecording | None:
    """Open the recording for `--record`. When resuming, a failure only logs a warning."""
    file_bytes, total = limits.recording_file_mb * MEGABYTE, limits.recording_mb * MEGABYTE
    try:
        return RotatingRecording(
            path, overwrite=overwrite, resume=resume, file_bytes=file_bytes, total_bytes=total
        )
    except (UserError, OSError) as error:
        if not resume:
            raise
        log.warning("the recording is not resumed: %s", error)
        return None


def journal_recording(port: int, limits: StorageConfig) -> RotatingRecording | None:
    """Open the recording of recent input that `shieldwall mark` reads, unless it is disabled."""
    if not (total := limits.journal_mb * MEGABYTE):
        return None
    try:
        (path := journal_path(port)).parent.mkdir(parents=True, exist_ok=True)
        return RotatingRecording(
            path,
            resume=True,
            file_bytes=total / 10,
            total_bytes=total,
            keep_seconds=JOURNAL_SECONDS,
            find_parts=parts_of,  # the folder is ours, and files that a crash left empty go too
            quick=True,  # it is always written, and soon deleted
        )
    except (UserError, OSError) as error:
        log.warning("no input is kept for `shieldwall mark`: %s", error)
        return None
