"""A frame: one source's whole present state.

Positions run from 0 to 1 across the table, origin top left. Angles are radians, clockwise from +x,
as measured on the real table. docs/formats.md has the layout on the wire.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage, printable
from shieldwall._protocol import wire

MAX_FRAME_BYTES = 512 * 1024
MAX_CONTACTS = 256
MAX_SHIELDS = 128
MAX_HOLES = 32  # in one shield
MAX_ALL_HOLES = 512  # in one frame
MAX_RING_VERTICES = 2048
MAX_VERTICES = 8192  # in one frame
MAX_KEYS = 32
MAX_PROBLEMS = 32
_CODE_LENGTH, _TEXT_LENGTH = 32, 400  # characters of a problem
_LOW, _HIGH = -1.0, 2.0  # a hand may hang over the table's edge
_PACKED = np.dtype("<f4")
_MAX_RATE = 1e4  # the limit of any velocity or spin

Origin = Literal["person", "demo", "replay"]
_ORIGINS = get_args(Origin)
# "" is an unspecified device. The server turns a mouse on another machine into "remote_mouse".
# A "phone" is a touchscreen that one person holds.
Device = Literal["", "mouse", "remote_mouse", "touchscreen", "phone", "camera", "tuio", "other"]
DEVICES: tuple[Device, ...] = get_args(Device)
MICE: tuple[Device, ...] = ("mouse", "remote_mouse")
Points = npt.NDArray[np.float64]  # one (x, y) a row


@dataclass(frozen=True, slots=True)
class Contact:
    """A fingertip on the table."""

    id: int
    x: float
    y: float
    size: float = 0.0  # diameter, in table widths; 0 if unknown
    vx: float = 0.0  # table widths a second
    vy: float = 0.0  # table heights a second
    angle: float | None = None  # where the finger points
    hand: int | None = None  # the id of the shield that it belongs to


@dataclass(frozen=True, slots=True, eq=False)
class Shield:
    """The outline of a hand or an object."""

    id: int
    outline: Points
    holes: tuple[Points, ...] = ()
    vx: float = 0.0
    vy: float = 0.0
    spin: float = 0.0  # radians a second
    flow: Points | None = None  # the velocity at each vertex of the outline
    tag: int | None = None  # the number of a marker on it
    angle: float | None = None  # how it is turned, if the source can tell


class Problem(NamedTuple):
    """Something that is wrong with a source for now. docs/running.md lists the codes."""

    code: str  # for programs
    text: str  # for people: the cause, then the remedy


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """The whole state of one source at one moment."""

    source: str
    start: int  # any number that changes when the source restarts
    seq: int
    time: float  # of capture, in seconds
    origin: Origin = "person"
    contacts: tuple[Contact, ...] = ()
    shields: tuple[Shield, ...] = ()
    keys: tuple[str, ...] = ()
    dropped: int = 0  # bad packets that the source has met since its start; only for `status`
    device: Device = ""  # the kind of device that the source is
    problems: tuple[Problem, ...] = ()  # only for `status`
    required: bool = False  # whether the table is unhealthy once this source has gone
    pause: bool = False  # whether its player reads the help, and would like the game to wait

    def __post_init__(self) -> None:
        if not self.device:
            object.__setattr__(self, "device", implied_device(self.source))


def implied_device(source: str) -> Device:
    """Return the device of a source that states none. Older senders mark a mouse by its name."""
    if source.startswith("mouse"):
        return "remote_mouse" if source.startswith("mouse-remote") else "mouse"
    return ""


RingWriter = Callable[[Points], Any]
RingReader = Callable[[object, str], npt.NDArray[np.floating[Any]]]


def encode_frame(frame: Frame) -> bytes:
    header = {"source": frame.source, "start": frame.start, "seq": frame.seq}
    state = state_fields(frame, lambda ring: np.asarray(ring, "<f4").tobytes())
    if frame.dropped:
        state["dropped"] = frame.dropped
    if frame.device:
        state["device"] = frame.device
    if frame.pause:
        state["pause"] = True
    if frame.required:
        state["required"] = True
    if frame.problems:
        state["problems"] = [
            {"code": code[:_CODE_LENGTH], "text": printable(text[:_TEXT_LENGTH])}
            for code, text in frame.problems[:MAX_PROBLEMS]
        ]
    return wire.pack("frame", {**header, "time": frame.time, "origin": frame.origin, **state})


def decode_frame(data: bytes) -> Frame:
    fields = wire.unpack(data, "frame", MAX_FRAME_BYTES, max_nested=4096)
    return Frame(
        wire.text(fields.get("source"), "source"),
        wire.integer(fields.get("start"), "start"),
        wire.integer(fields.get("seq"), "seq"),
        wire.number(fields.get("time"), "time"),
        read_origin(fields.get("origin", "person")),
        *read_state(fields, _unpack_ring),
        dropped=wire.integer(fields.get("dropped", 0), "dropped"),
        device=read_device(fields),
        required=fields.get("required") is True,
        pause=fields.get("pause") is True,
        problems=tuple(
            map(_read_problem, wire.items(fields.get("problems", []), "problems", MAX_PROBLEMS))
        ),
    )


def _read_problem(item: object) -> Problem:
    fields = wire.mapping(item, "a problem")
    return Problem(
        printable(wire.text(fields.get("code"), "a problem's code", _CODE_LENGTH)),
        printable(wire.text(fields.get("text"), "a problem's text", _TEXT_LENGTH)),
    )


def _unpack_ring(value: object, name: str) -> npt.NDArray[np.float32]:
    data = wire.blob(value, name)
    if len(data) % 8:
        raise BadMessage(f"{name} is not a whole number of rows")
    return np.ndarray((len(data) // 8, 2), _PACKED, data)


def state_fields(frame: Frame, write_ring: RingWriter) -> dict[str, Any]:
    """Return the contacts, shields and keys as plain data, with rings encoded by `write_ring`."""
    return {
        "contacts": [
            {
                "id": int(c.id),
                "x": float(c.x),
                "y": float(c.y),
                "size": float(c.size),
                "vx": float(c.vx),
                "vy": float(c.vy),
                "angle": None if c.angle is None else float(c.angle),
                "hand": None if c.hand is None else int(c.hand),
            }
            for c in frame.contacts
        ],
        "shields": [
            {
                "id": int(s.id),
                "outline": write_ring(s.outline),
                "holes": [write_ring(hole) for hole in s.holes],
                "vx": float(s.vx),
                "vy": float(s.vy),
                "spin": float(s.spin),
                **({} if s.flow is None else {"flow": write_ring(s.flow)}),
                **({} if s.tag is None else {"tag": int(s.tag)}),
                **({} if s.angle is None else {"angle": float(s.angle)}),
            }
            for s in frame.shields
        ],
        "keys": list(frame.keys),
    }


def read_origin(value: Any) -> Origin:
    if value not in _ORIGINS:
        raise wire.invalid("origin", "person, demo or replay", value)
    origin: Origin = value
    return origin


def read_device(fields: wire.Fields) -> Device:
    """Return the device that a frame states. An unknown one is ignored, like an unknown key."""
    device: Any = fields.get("device")
    return device if device in DEVICES else ""


def read_state(
    fields: wire.Fields, read_ring: RingReader
) -> tuple[tuple[Contact, ...], tuple[Shield, ...], tuple[str, ...]]:
    contacts = tuple(
        map(_read_contact, wire.items(fields.get("contacts", []), "contacts", MAX_CONTACTS))
    )
    rows = wire.items(fields.get("shields", []), "shields", MAX_SHIELDS)
    shields, holes, vertices = [], 0, 0
    for row in rows:
        shields.append(shield := _read_shield(wire.mapping(row, "a shield"), read_ring))
        holes += len(shield.holes)
        vertices += len(shield.outline) + sum(map(len, shield.holes))
        if holes > MAX_ALL_HOLES:
            raise BadMessage(f"{holes} holes is over the limit of {MAX_ALL_HOLES}")
    for name, things in (("contacts", contacts), ("shields", shields)):
        if len({thing.id for thing in things}) < len(things):
            raise BadMessage(f"two {name} have the same id")
    if vertices > MAX_VERTICES:
        raise BadMessage(f"{vertices} vertices is over the limit of {MAX_VERTICES}")
    keys = wire.items(fields.get("keys", []), "keys", MAX_KEYS)
    return contacts, tuple(shields), tuple(wire.text(key, "a key", 32) for key in keys)


def _rate(fields: wire.Fields, name: str) -> float:
    return wire.number(fields.get(name, 0.0), name, -_MAX_RATE, _MAX_RATE)


def _within(points: npt.NDArray[np.floating[Any]], low: float, high: float, name: str) -> bool:
    """Return whether all numbers are from `low` to `high`. Raise BadMessage for NaN or infinity."""
    # `argmin` and `argmax` are much faster than `min` and `max`, and also find a NaN.
    least, most = points.item(points.argmin()), points.item(points.argmax())
    if not math.isfinite(least + most):
        raise BadMessage(f"{name} must hold finite numbers")
    return bool(low <= least and most <= high)


def _read_contact(item: object) -> Contact:
    fields = wire.mapping(item, "a contact")
    angle, hand = fields.get("angle"), fields.get("hand")
    return Contact(
        wire.integer(fields.get("id"), "a contact's id"),
        wire.number(fields.get("x"), "a contact's x", _LOW, _HIGH),
        wire.number(fields.get("y"), "a contact's y", _LOW, _HIGH),
        wire.number(fields.get("size", 0.0), "a contact's size", 0, 1),
        wire.number(fields.get("vx", 0.0), "vx", -_MAX_RATE, _MAX_RATE),
        wire.number(fields.get("vy", 0.0), "vy", -_MAX_RATE, _MAX_RATE),
        None if angle is None else wire.number(angle, "a contact's angle", -1e6, 1e6),
        None if hand is None else wire.integer(hand, "a contact's hand"),
    )


def _read_shield(fields: wire.Fields, read_ring: RingReader) -> Shield:
    def ring(value: object, name: str) -> Points:
        points = read_ring(value, name)
        if not 3 <= len(points) <= MAX_RING_VERTICES:
            raise BadMessage(f"{name} has {len(points)} points, not from 3 to {MAX_RING_VERTICES}")
        if not _within(points, _LOW, _HIGH, name):
            raise BadMessage(f"{name} lies far off the table, where x and y run from 0 to 1")
        return points.astype(float)

    outline = ring(fields.get("outline"), "a shield's outline")
    holes = wire.items(fields.get("holes", []), "holes", MAX_HOLES)
    flow = None if fields.get("flow") is None else read_ring(fields["flow"], "flow")
    if flow is not None and not (
        len(flow) == len(outline) and _within(flow, -_MAX_RATE, _MAX_RATE, "flow")
    ):
        raise BadMessage("flow must have one plausible velocity for each point of the outline")
    tag, angle = fields.get("tag"), fields.get("angle")
    return Shield(
        wire.integer(fields.get("id"), "a shield's id"),
        outline,
        tuple(ring(hole, "a hole") for hole in holes),
        _rate(fields, "vx"),
        _rate(fields, "vy"),
        _rate(fields, "spin"),
        None if flow is None else flow.astype(float),
        None if tag is None else wire.integer(tag, "a shield's tag"),
        None if angle is None else wire.number(angle, "a shield's angle", -1e6, 1e6),
    )
