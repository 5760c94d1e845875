"""What enters the simulation, and its form in a recording."""

from dataclasses import dataclass, field
from typing import Any

from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame, message_of
from shieldwall._recording.recording_file import Record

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
    demo: bool = True  # whether frames from the demo or a replay are accepted
    unattended: int = 0  # ticks since a person did anything
    previous: str = ""  # the app and scene before, to which the launcher returns
    continues: str = ""  # the previous file, if this one begins in the middle of a run
    versions: wire.Fields = field(default_factory=dict)
    attract: bool = False  # whether the run is a part of the attract loop
    time: float = 0.0  # when a live server recorded this, in Unix seconds


@dataclass(frozen=True)
class StateHash:
    digest: str


@dataclass(frozen=True)
class Command:
    """A command that came from the command line, through the control port."""

    name: str
    value: Any = None  # plain data


@dataclass(frozen=True)
class Answer:
    """The outcome of a load, a save or a computation that an app asked for."""

    run: int  # the tick at which the run that asked began
    ticket: int
    value: Any = None  # plain data
    error: str | None = None
    unsaved: bool = False  # whether loaded data has yet to reach the disk, which was full


Input = Frame | Command | Answer
Entry = Input | RunStart | StateHash


def to_record(tick: int, entry: Entry) -> Record:
    if isinstance(entry, Frame):
        return Record(tick, "frame", message_of(entry))
    fields: dict[str, Any] = dict(vars(entry))
    if isinstance(entry, RunStart):
        fields["held"] = [encode_frame(frame) for frame in entry.held]
        fields["pending"] = [encode_frame(frame) for frame in entry.pending]
    if isinstance(entry, Answer) and not entry.unsaved:
        del fields["unsaved"]
    topic = _TOPICS[type(entry)]
    return Record(tick, topic, wire.pack(topic, fields))


_TOPICS: dict[type, str] = {
    RunStart: "run",
    StateHash: "hash",
    Command: "command",
    Answer: "answer",
}


def as_recorded(answer: Answer) -> Answer:
    """Return the answer as a replay will give it, with lists for tuples and so on."""
    recorded = from_record(to_record(0, answer))
    assert isinstance(recorded, Answer)
    return recorded


def read_command(fields: wire.Fields) -> Command:
    return Command(wire.text(fields.get("name"), "a command's name"), fields.get("value"))


def from_record(record: Record) -> Entry | None:
    """Decode a record. Return None for a topic that a later release added."""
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
        error = None if fields.get("error") is None else str(fields["error"])
        return Answer(run, ticket, fields.get("value"), error, fields.get("unsaved") is True)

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
        attract=bool(fields.get("attract")),
        time=wire.number(fields.get("time", 0), "time", 0, 1e10),
    )
