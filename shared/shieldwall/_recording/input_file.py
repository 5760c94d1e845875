"""Reading a recording or a file of JSON lines as a sequence of entries with their ticks."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, takewhile
from pathlib import Path

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.text import read_bytes
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Entry, RunStart, from_record, to_record
from shieldwall._recording.jsonl import hold_frames, read_lines
from shieldwall._recording.recording_file import Record, RecordingReader, RecordingWriter, is_mcap

# What may come before the first character: a byte-order mark, a zero of UTF-16, white space.
_LEADING_BYTES = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"


def write_entries(
    path: Path, entries: Iterable[tuple[int, Entry]], overwrite: bool = False
) -> None:
    with closing(RecordingWriter(path, overwrite)) as writer:
        for tick, entry in entries:
            writer.write(to_record(tick, entry))


class InputFile:
    """JSON lines, or a recording and any files that follow it."""

    def __init__(self, path: Path, *following: Path) -> None:
        self.path = path
        self.recording = RecordingReader(path) if is_mcap(path) else None
        self.lines: list[Frame] = []
        if self.recording is None:
            head = read_bytes(path, 4096).lstrip(_LEADING_BYTES)
            if not head:
                raise UserError(f"{path} is empty; give a recording or a file of JSON lines")
            if not head.startswith(b"{") and path.suffix.lower() != ".jsonl":
                raise UserError(
                    f"{path} is neither a recording nor JSON lines; make one with `run --record`, "
                    "or from footage with `track --json`"
                )
            if following:
                raise _does_not_follow(following[0], path)
            self.lines = read_lines(path)
        self._following = [InputFile(later) for later in following]

    def __iter__(self) -> Iterator[tuple[int, Entry]]:
        return self.from_run_at(0)

    def from_run_at(self, tick: int) -> Iterator[tuple[int, Entry]]:
        """Yield the entries from the start of the run that holds `tick`, decoding no others."""
        if self.recording is None:
            for frame in hold_frames(self.lines):
                # Tick 1 takes t = 0. The margin keeps a rounded 1/60 from landing a tick early.
                yield math.floor(frame.time * TICK_RATE + 0.05) + 1, frame
            return
        early = takewhile(lambda item: item[1].tick <= tick, self._records()) if tick > 0 else ()
        starts = [index for index, (_, record) in enumerate(early) if record.topic == "run"]
        for path, record in islice(self._records(), max(starts, default=0), None):
            try:
                entry = from_record(record)
            except BadMessage as error:
                raise UserError(f"{path} is damaged at tick {record.tick}: {error}") from None
            if entry is not None:
                yield record.tick, entry

    def outline(self, until: float = math.inf) -> tuple[list[int], int]:
        """Return the ticks at which recorded runs begin, and the last tick, up to `until`."""
        if self.recording is None:
            return [], max((tick for tick, _ in self if tick <= until), default=0)
        starts, last = [], 0
        for _, record in takewhile(lambda item: item[1].tick <= until, self._records()):
            last = max(last, record.tick)
            if record.topic == "run":
                starts.append(record.tick)
        return starts, last

    def first_start(self) -> RunStart:
        if self.recording is None:
            raise UserError(
                f"{self.path} is JSON lines, and this needs a recording; "
                "make one with `simulate --record`"
            )
        _, start = next(iter(self), (0, None))
        if not isinstance(start, RunStart):
            raise UserError(f"{self.path} is damaged: it does not begin with the start of a run")
        return start

    def with_those_before(self) -> "InputFile":
        """Return this input preceded by those earlier files of its first run that still exist."""
        files = [self, *self._following]
        while files[0].recording and (name := files[0].first_start().continues):
            earlier = self.path.with_name(Path(name).name)
            if not earlier.is_file() or any(earlier == file.path for file in files):
                break
            files.insert(0, InputFile(earlier))
        return InputFile(*(file.path for file in files))

    def _records(self) -> Iterator[tuple[Path, Record]]:
        last, before = 0, None
        for file in (self, *self._following):
            # A file begins with the start of a run, at the tick at which the one before it ended.
            if before and not 0 <= file.first_start().tick - last <= TICK_RATE:
                raise _does_not_follow(file.path, before)
            for record in islice(file.recording or (), 1 if before else 0, None):
                last = record.tick
                yield file.path, record
            before = file.path


def _does_not_follow(path: Path, before: Path) -> UserError:
    return UserError(f"{path} does not follow {before}; play each by itself")
