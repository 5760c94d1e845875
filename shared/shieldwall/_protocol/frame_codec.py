"""Encodes and decodes frames, and checks them. docs/formats.md has the layout on the wire."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args

import msgspec
import numpy as np
from msgspec import Meta

from shieldwall._base.errors import BadMessage, printable
from shieldwall._protocol import wire
from shieldwall._protocol.frame import (
    DEVICES,
    HIGHEST,
    LOWEST,
    MAX_ALL_HOLES,
    MAX_CONTACTS,
    MAX_FRAME_BYTES,
    MAX_KEYS,
    MAX_PROBLEMS,
    MAX_RATE,
    MAX_RING_VERTICES,
    MAX_SHIELDS,
    MAX_VERTICES,
    Contact,
    Contents,
    Device,
    Frame,
    Id,
    Origin,
    PackedContact,
    PackedShield,
    Points,
    Problem,
    Shield,
    unpacked_contacts,
    unpacked_shields,
)
from shieldwall._protocol.packed_rings import NO_RINGS, PackedRings

_CODE_LENGTH, _TEXT_LENGTH = 32, 400  # characters of a problem
_PACKED, _POINT_BYTES = np.dtype("<f4"), 8
_OFF_TABLE = "lies far off the table, where x and y run from 0 to 1"
_BAD_FLOW = "must have one plausible velocity for each point of the outline"
_ORIGINS = get_args(Origin)
_Key = Annotated[str, Meta(max_length=32)]
# For a key whose unknown values are ignored. Any type would allow a flood of nested lists.
_Loose = str | float | bool | Annotated[tuple[str | float, ...], Meta(max_length=8)] | None
RingWriter = Callable[[Points], Any]


class _PackedProblem(msgspec.Struct):
    code: Annotated[str, Meta(max_length=_CODE_LENGTH)]
    text: Annotated[str, Meta(max_length=_TEXT_LENGTH)]


class _PackedState(msgspec.Struct, kw_only=True):
    contacts: Annotated[tuple[PackedContact, ...], Meta(max_length=MAX_CONTACTS)] = ()
    shields: Annotated[tuple[PackedShield, ...], Meta(max_length=MAX_SHIELDS)] = ()
    keys: Annotated[tuple[_Key, ...], Meta(max_length=MAX_KEYS)] = ()


class _PackedFrame(_PackedState):
    v: Literal[1]
    type: Literal["frame"]
    source: Annotated[str, Meta(max_length=128)]
    start: Id
    seq: Id
    time: Annotated[float, Meta(ge=-1e12, le=1e12)]
    origin: Annotated[str, Meta(max_length=128)] = "person"
    dropped: Id = 0
    device: _Loose = None
    required: _Loose = None
    pause: _Loose = None
    problems: Annotated[tuple[_PackedProblem, ...], Meta(max_length=MAX_PROBLEMS)] = ()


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
    return unpacked_contacts(contents), unpacked_shields(contents), state.keys


def _checked_contents(state: _PackedState) -> Contents:
    for name, things in (("contacts", state.contacts), ("shields", state.shields)):
        if len({thing.id for thing in things}) < len(things):
            raise BadMessage(f"two {name} have the same id")
    rings = _read_rings(state.shields) if state.shields else NO_RINGS
    return Contents(state.contacts, state.shields, rings)


def _read_rings(shields: tuple[PackedShield, ...]) -> PackedRings:
    """Check and convert all rings together."""
    name, packed, ends = "a shield's outline or hole", [], [0]
    for shield in shields:
        packed.append(shield.outline)
        packed += shield.holes
        ends.append(len(packed))
    if (holes := len(packed) - len(shields)) > MAX_ALL_HOLES:
        raise BadMessage(f"{holes} holes is over the limit of {MAX_ALL_HOLES}")
    data, counts = b"".join(packed), [len(ring) // _POINT_BYTES for ring in packed]
    if (vertices := sum(counts)) * _POINT_BYTES != len(data):
        raise BadMessage(f"{name} is not a whole number of rows")
    for count in min(counts), max(counts):
        if not 3 <= count <= MAX_RING_VERTICES:
            raise BadMessage(f"{name} has {count} points, not from 3 to {MAX_RING_VERTICES}")
    if vertices > MAX_VERTICES:
        raise BadMessage(f"{vertices} vertices is over the limit of {MAX_VERTICES}")
    lengths = [counts[start:end] for start, end in pairwise(ends)]
    points = _read_points(data, name, LOWEST, HIGHEST, _OFF_TABLE)
    if all(shield.flow is None for shield in shields):
        return PackedRings(points, lengths)
    if any(s.flow is not None and len(s.flow) != len(s.outline) for s in shields):
        raise BadMessage(f"flow {_BAD_FLOW}")
    data = b"".join(
        (shield.flow or b"").ljust(_POINT_BYTES * sum(own), b"\0")
        for shield, own in zip(shields, lengths, strict=True)
    )
    flows = _read_points(data, "flow", -MAX_RATE, MAX_RATE, _BAD_FLOW)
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
