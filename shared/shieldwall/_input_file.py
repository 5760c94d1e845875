"""The files that hold input, recordings and JSON lines, as entries with their ticks."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, takewhile
from pathlib import Path

from shieldwall import _wire as wire
from shieldwall._errors import BadMessage, UserError
from shieldwall._frame import Frame
from shieldwall._inputs import Entry, RunStart, from_record, to_record
from shieldwall._jsonl import hold_frames, read_lines
from shieldwall._recording import RecordingReader, RecordingWriter, is_mcap
from shieldwall._text import decode_text, read_bytes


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
            head = decode_text(read_bytes(path, 4096)).lstrip()
            if not head:
                raise UserError(f"{path} is empty; give a recording or a file of JSON lines")
            if not head.startswith("{") and path.suffix.lower() != ".jsonl":
                raise UserError(
                    f"{path} is neither a recording nor JSON lines; make one with `run --record`, "
                    "or from footage with `track --json`"
                )
            self.lines = read_lines(path)
        self._following = [InputFile(later) for later in following]

    def __iter__(self) -> Iterator[tuple[int, Entry]]:
        last, before = 0, self
        for last, entry in self._own():
            yield last, entry
        for file in self._following:
            # A file begins with the tick at which the one before it ended.
            if (
                before.recording is None
                or not 0 <= file.first_start().tick - last <= wire.TICK_RATE
            ):
                raise UserError(f"{file.path} does not follow {before.path}; play each by itself")
            for last, entry in islice(file._own(), 1, None):
                yield last, entry
            before = file

    def first_start(self) -> RunStart:
        if self.recording is None:
            raise UserError(
                f"{self.path} is JSON lines, and this needs a recording; "
                "make one with `simulate --record`"
            )
        _, start = next(self._own(), (0, None))
        if not isinstance(start, RunStart):
            raise UserError(f"{self.path} is damaged: it does not begin with the start of a run")
        return start

    def from_run_at(self, tick: int) -> Iterator[tuple[int, Entry]]:
        """The entries from the start of the run that holds `tick`."""
        early = takewhile(lambda item: item[0] <= tick, self) if self.recording else ()
        starts = [index for index, (_, entry) in enumerate(early) if isinstance(entry, RunStart)]
        return islice(self, max(starts, default=0), None)

    def with_those_before(self) -> "InputFile":
        """A file that was cut in mid-run, after as many of that run's earlier files as are left."""
        files = [self, *self._following]
        while files[0].recording and (name := files[0].first_start().continues):
            earlier = self.path.with_name(Path(name).name)
            if not earlier.is_file() or any(earlier == file.path for file in files):
                break
            files.insert(0, InputFile(earlier))
        return InputFile(*(file.path for file in files))

    def _own(self) -> Iterator[tuple[int, Entry]]:
        if self.recording is None:
            for frame in hold_frames(self.lines):
                # Tick 1 takes t = 0. The margin keeps a rounded 1/60 from landing a tick early.
                yield math.floor(frame.time * wire.TICK_RATE + 0.05) + 1, frame
            return
        for record in self.recording:
            try:
                entry = from_record(record)
            except BadMessage as error:
                raise UserError(f"{self.path} is damaged at tick {record.tick}: {error}") from None
            if entry is not None:
                yield record.tick, entry
