"""A frame: one source's whole present state.

Positions run from 0 to 1 across the table, origin top left. Angles are radians, clockwise from +x,
as measured on the real table. docs/formats.md has the layout on the wire.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args

import msgspec
import numpy as np
import numpy.typing as npt
from msgspec import Meta

from shieldwall._base.errors import BadMessage, printable
from shieldwall._protocol import wire
from shieldwall._protocol.packed_rings import NO_RINGS, PackedRings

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
_PACKED, _POINT_BYTES = np.dtype("<f4"), 8
_MAX_RATE = 1e4  # the limit of any velocity or spin
_OFF_TABLE = "lies far off the table, where x and y run from 0 to 1"
_BAD_FLOW = "must have one plausible velocity for each point of the outline"

Origin = Literal["person", "demo", "replay"]
_ORIGINS = get_args(Origin)
# "" is an unspecified device. The server turns a mouse on another machine into "remote_mouse".
# A "phone" is a touchscreen that one person holds.
Device = Literal["", "mouse", "remote_mouse", "touchscreen", "phone", "camera", "tuio", "other"]
DEVICES: tuple[Device, ...] = get_args(Device)
MICE: tuple[Device, ...] = ("mouse", "remote_mouse")
Points = npt.NDArray[np.float64]  # one (x, y) a row

# The limits that decoding applies
_Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Place = Annotated[float, Meta(ge=_LOW, le=_HIGH)]
_Share = Annotated[float, Meta(ge=0.0, le=1.0)]
_Rate = Annotated[float, Meta(ge=-_MAX_RATE, le=_MAX_RATE)]
_Angle = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Key = Annotated[str, Meta(max_length=32)]
# For a key whose unknown values are ignored. Any type would allow a flood of nested lists.
_Loose = str | float | bool | Annotated[tuple[str | float, ...], Meta(max_length=8)] | None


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


class _Received:
    """Keeps what a frame was decoded from. A copy of the frame does not have it.

    A decoded frame makes its `contacts` and `shields` on first use. The server needs neither.
    """

    __slots__ = "_contents", "_message"

    if not TYPE_CHECKING:  # or mypy would let any misspelt attribute pass

        def __getattr__(self, name):
            if name not in ("contacts", "shields"):
                raise AttributeError(f"'Frame' object has no attribute {name!r}")
            unpack = _unpacked_contacts if name == "contacts" else _unpacked_shields
            object.__setattr__(self, name, value := unpack(self._contents))
            return value


@dataclass(frozen=True, slots=True, eq=False)
class Frame(_Received):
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


class _PackedContact(msgspec.Struct, gc=False):
    id: _Id
    x: _Place
    y: _Place
    size: _Share = 0.0
    vx: _Rate = 0.0
    vy: _Rate = 0.0
    angle: _Angle | None = None
    hand: _Id | None = None


class _PackedShield(msgspec.Struct, gc=False):
    id: _Id
    outline: bytes
    holes: Annotated[tuple[bytes, ...], Meta(max_length=MAX_HOLES)] = ()
    vx: _Rate = 0.0
    vy: _Rate = 0.0
    spin: _Rate = 0.0
    flow: bytes | None = None
    tag: _Id | None = None
    angle: _Angle | None = None


class _PackedProblem(msgspec.Struct):
    code: Annotated[str, Meta(max_length=_CODE_LENGTH)]
    text: Annotated[str, Meta(max_length=_TEXT_LENGTH)]


class _PackedState(msgspec.Struct, kw_only=True):
    contacts: Annotated[tuple[_PackedContact, ...], Meta(max_length=MAX_CONTACTS)] = ()
    shields: Annotated[tuple[_PackedShield, ...], Meta(max_length=MAX_SHIELDS)] = ()
    keys: Annotated[tuple[_Key, ...], Meta(max_length=MAX_KEYS)] = ()


class _PackedFrame(_PackedState):
    v: Literal[1]
    type: Literal["frame"]
    source: Annotated[str, Meta(max_length=128)]
    start: _Id
    seq: _Id
    time: Annotated[float, Meta(ge=-1e12, le=1e12)]
    origin: Annotated[str, Meta(max_length=128)] = "person"
    dropped: _Id = 0
    device: _Loose = None
    required: _Loose = None
    pause: _Loose = None
    problems: Annotated[tuple[_PackedProblem, ...], Meta(max_length=MAX_PROBLEMS)] = ()


AnyContact = Contact | _PackedContact


class Contents(msgspec.Struct, gc=False):
    """A frame's contacts and shields, in the form that is quickest to work on."""

    contacts: Sequence[AnyContact]
    shields: Sequence[Shield | _PackedShield]  # for their other fields
    rings: PackedRings


_decoder = msgspec.msgpack.Decoder(_PackedFrame)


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
    packed = _unpack(data)
    contents = _checked_contents(packed)
    frame = Frame(
        *(packed.source, packed.start, packed.seq, packed.time, read_origin(packed.origin)),
        keys=packed.keys,
        dropped=packed.dropped,
        device=read_device(packed.device),
        required=packed.required is True,
        pause=packed.pause is True,
        problems=tuple([Problem(printable(p.code), printable(p.text)) for p in packed.problems]),
    )
    object.__setattr__(frame, "_contents", contents)
    object.__delattr__(frame, "contacts")
    object.__delattr__(frame, "shields")
    things, points = len(packed.contacts) + len(packed.shields), len(contents.rings.points)
    if len(data) < 1024 + 128 * things + 3 * _POINT_BYTES * points:
        object.__setattr__(frame, "_message", data)  # a longer one may be padded with unknown keys
    return frame


def contents_of(frame: Frame) -> Contents:
    """Return the contents that a frame was decoded from, or else pack them, once."""
    if (contents := getattr(frame, "_contents", None)) is None:
        shields, rings = frame.shields, NO_RINGS
        if shields:
            flows = [shield.flow for shield in shields]
            rings = PackedRings.of([(shield.outline, *shield.holes) for shield in shields], flows)
        object.__setattr__(frame, "_contents", contents := Contents(frame.contacts, shields, rings))
    return contents


def message_of(frame: Frame) -> bytes:
    """Return the message that a frame was decoded from, or else encode it, once."""
    if (message := getattr(frame, "_message", None)) is None:
        object.__setattr__(frame, "_message", message := encode_frame(frame))
    return message


def _unpack(data: bytes) -> _PackedFrame:
    try:
        if len(data) <= MAX_FRAME_BYTES:
            return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    # The way in two steps is slower, but names the cause of a failure.
    return wire.convert(wire.unpack(data, "frame", MAX_FRAME_BYTES, max_nested=4096), _PackedFrame)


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


def read_device(device: Any) -> Device:
    """Return the device that a frame states. An unknown one is ignored, like an unknown key."""
    return device if device in DEVICES else ""


_State = tuple[tuple[Contact, ...], tuple[Shield, ...], tuple[str, ...]]


def read_state(fields: wire.Fields) -> _State:
    """Return the contacts, shields and keys of plain data whose rings are packed as bytes."""
    state = wire.convert(fields, _PackedState)
    contents = _checked_contents(state)
    return _unpacked_contacts(contents), _unpacked_shields(contents), state.keys


def _unpacked_contacts(contents: Contents) -> tuple[Contact, ...]:
    return tuple(
        [Contact(c.id, c.x, c.y, c.size, c.vx, c.vy, c.angle, c.hand) for c in contents.contacts]
    )


def _unpacked_shields(contents: Contents) -> tuple[Shield, ...]:
    packed, shields = contents.rings, []
    points = packed.split(packed.points)
    flows = points if packed.flows is None else packed.split(packed.flows)
    for s, rings, ring_flows in zip(contents.shields, points, flows, strict=True):
        flow = None if s.flow is None else ring_flows[0]
        shields.append(Shield(s.id, rings[0], rings[1:], s.vx, s.vy, s.spin, flow, s.tag, s.angle))
    return tuple(shields)


def _checked_contents(state: _PackedState) -> Contents:
    for name, things in (("contacts", state.contacts), ("shields", state.shields)):
        if len({thing.id for thing in things}) < len(things):
            raise BadMessage(f"two {name} have the same id")
    rings = _read_rings(state.shields) if state.shields else NO_RINGS
    return Contents(state.contacts, state.shields, rings)


def _read_rings(shields: tuple[_PackedShield, ...]) -> PackedRings:
    """Check and convert all rings together."""
    name, packed, lengths = "a shield's outline or hole", [], []
    for shield in shields:
        counts = []
        for ring in (shield.outline, *shield.holes):
            count, rest = divmod(len(ring), _POINT_BYTES)
            if rest:
                raise BadMessage(f"{name} is not a whole number of rows")
            if not 3 <= count <= MAX_RING_VERTICES:
                raise BadMessage(f"{name} has {count} points, not from 3 to {MAX_RING_VERTICES}")
            packed.append(ring)
            counts.append(count)
        lengths.append(counts)
    if (holes := len(packed) - len(shields)) > MAX_ALL_HOLES:
        raise BadMessage(f"{holes} holes is over the limit of {MAX_ALL_HOLES}")
    data = b"".join(packed)
    if (vertices := len(data) // _POINT_BYTES) > MAX_VERTICES:
        raise BadMessage(f"{vertices} vertices is over the limit of {MAX_VERTICES}")
    points = _read_points(data, name, _LOW, _HIGH, _OFF_TABLE)
    if all(shield.flow is None for shield in shields):
        return PackedRings(points, lengths)
    if any(s.flow is not None and len(s.flow) != len(s.outline) for s in shields):
        raise BadMessage(f"flow {_BAD_FLOW}")
    data = b"".join(
        (shield.flow or b"").ljust(_POINT_BYTES * sum(counts), b"\0")
        for shield, counts in zip(shields, lengths, strict=True)
    )
    flows = _read_points(data, "flow", -_MAX_RATE, _MAX_RATE, _BAD_FLOW)
    return PackedRings(points, lengths, flows)


def _read_points(data: bytes, name: str, low: float, high: float, complaint: str) -> Points:
    points: Points = np.ndarray((len(data) // _POINT_BYTES, 2), _PACKED, data)
    # `argmin` and `argmax` are much faster than `min` and `max`, and also find a NaN.
    least, most = points.item(points.argmin()), points.item(points.argmax())
    if not math.isfinite(least + most):
        raise BadMessage(f"{name} must hold finite numbers")
    if least < low or most > high:
        raise BadMessage(f"{name} {complaint}")
    return points.astype(float)
