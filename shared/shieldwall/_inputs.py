"""What enters the simulation, and the files that hold it: recordings and JSON lines."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from shieldwall import _wire as wire
from shieldwall._errors import BadMessage, UserError
from shieldwall._frame import Frame, decode_frame, encode_frame
from shieldwall._jsonl import hold_frames, read_lines
from shieldwall._recording import Record, RecordingReader, RecordingWriter, is_mcap
from shieldwall._text import decode_text, read_bytes

_MAX_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True)
class RunStart:
    """All that a run starts from. The same start and the same inputs give the same run."""

    app: str
    scene: str
    seed: int
    config: wire.Fields
    tick: int = 0  # the last tick before the run
    held: tuple[Frame, ...] = ()  # each source's present frame
    pending: tuple[Frame, ...] = ()  # frames that the run's first tick takes before its own
    demo: bool = True  # whether the frames of the demo, or another stand-in for people, are heeded
    unattended: int = 0  # ticks since a person did anything
    previous: str = ""  # the app and scene before, to which the launcher returns
    continues: str = ""  # of a file cut in mid-run, the file before it, where the run truly began
    versions: wire.Fields = field(default_factory=dict)


@dataclass(frozen=True)
class StateHash:
    digest: str


@dataclass(frozen=True)
class Command:
    """From the command line, through the control port."""

    name: str
    value: Any = None  # plain data


@dataclass(frozen=True)
class Answer:
    """The outcome of a load, a save or a computation that an app asked for."""

    run: int  # the tick at which the run that asked began
    ticket: int
    value: Any = None  # plain data
    error: str | None = None


Input = Frame | Command | Answer
Entry = Input | RunStart | StateHash


def to_record(tick: int, entry: Entry) -> Record:
    if isinstance(entry, Frame):
        return Record(tick, "frame", encode_frame(entry))
    fields: dict[str, Any] = dict(vars(entry))
    if isinstance(entry, RunStart):
        fields["held"] = [encode_frame(frame) for frame in entry.held]
        fields["pending"] = [encode_frame(frame) for frame in entry.pending]
    topic = _TOPICS[type(entry)]
    return Record(tick, topic, wire.pack(topic, fields))


_TOPICS: dict[type, str] = {
    RunStart: "run",
    StateHash: "hash",
    Command: "command",
    Answer: "answer",
}


def as_recorded(answer: Answer) -> Answer:
    """With lists for tuples, and so on: an app must see live what it will see in a replay."""
    recorded = from_record(to_record(0, answer))
    assert isinstance(recorded, Answer)
    return recorded


def read_command(fields: wire.Fields) -> Command:
    return Command(wire.text(fields.get("name"), "a command's name"), fields.get("value"))


def from_record(record: Record) -> Entry | None:
    """None for a topic that a later release added."""
    if record.topic == "frame":
        return decode_frame(record.data)
    if record.topic not in _TOPICS.values():
        return None
    fields = wire.unpack(record.data, record.topic, _MAX_BYTES, max_items=65536)
    if record.topic == "hash":
        return StateHash(wire.text(fields.get("digest"), "digest"))
    if record.topic == "command":
        return read_command(fields)
    if record.topic == "answer":
        run, ticket = (wire.integer(fields.get(name), name) for name in ("run", "ticket"))
        error = fields.get("error")
        return Answer(run, ticket, fields.get("value"), None if error is None else str(error))

    def frames(name: str) -> tuple[Frame, ...]:
        packed = wire.items(fields.get(name), name, 65536)
        return tuple(decode_frame(wire.blob(data, name)) for data in packed)

    return RunStart(
        app=wire.text(fields.get("app"), "app", 4096),
        scene=wire.text(fields.get("scene"), "scene"),
        seed=wire.integer(fields.get("seed"), "seed"),
        config=wire.mapping(fields.get("config"), "config"),
        tick=wire.integer(fields.get("tick"), "tick"),
        held=frames("held"),
        pending=frames("pending"),
        demo=bool(fields.get("demo")),
        unattended=wire.integer(fields.get("unattended"), "unattended"),
        previous=wire.text(fields.get("previous"), "previous", 4096),
        continues=wire.text(fields.get("continues", ""), "continues", 4096),
        versions=wire.mapping(fields.get("versions"), "versions"),
    )


def write_entries(
    path: Path, entries: Iterable[tuple[int, Entry]], overwrite: bool = False
) -> None:
    with closing(RecordingWriter(path, overwrite)) as writer:
        for tick, entry in entries:
            writer.write(to_record(tick, entry))


class InputFile:
    """JSON lines, or a recording and any files that follow it, as entries with their ticks."""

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
