"""Parses and checks TUIO messages. Speeds and accelerations are not read, since many are NaN."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Points
from shieldwall_sensor._sources.tuio.osc import OscMessage

MAX_SESSIONS = 512  # session ids that are alive in one profile of one sender
TUIO_2 = "/tuio2"  # counted as one profile
CURSORS, OBJECTS, BLOBS = "/tuio/2Dcur", "/tuio/2Dobj", "/tuio/2Dblb"
# For each TUIO 1.1 address, the 2D profile that it is read as, and the index of its z in `set`.
PROFILES = {
    CURSORS: (CURSORS, None),
    OBJECTS: (OBJECTS, None),
    BLOBS: (BLOBS, None),
    "/tuio/25Dcur": (CURSORS, 3),
    "/tuio/3Dcur": (CURSORS, 3),
    "/tuio/25Dobj": (OBJECTS, 4),
    "/tuio/25Dblb": (BLOBS, 3),
}
UNNUMBERED = -1  # as a frame's number: the frame is never late
# The share of its box above which a blob is a rectangle; an ellipse fills 0.79.
_RECTANGLE_FILL = 0.9


@dataclass(frozen=True, slots=True)
class Pointer:
    at: complex
    sides: tuple[float, float] = (0.0, 0.0)  # in the sensor's widths and heights
    angle: float | None = None
    hovering: bool = False


@dataclass(frozen=True, slots=True)
class Token:
    at: complex
    angle: float
    tag: int


@dataclass(frozen=True, slots=True)
class Bounds:
    at: complex
    angle: float
    sides: tuple[float, float]  # in the sensor's widths and heights, before turning
    square: bool


@dataclass(frozen=True, slots=True, eq=False)
class OuterContour:
    ring: Points


@dataclass(frozen=True, slots=True, eq=False)
class InnerContour:
    ring: Points


Component = Pointer | Token | Bounds | OuterContour | InnerContour


@dataclass(frozen=True, slots=True)
class Header:
    """The content of a `source`, `fseq` or `frm` message."""

    name: str | None = None
    number: int | None = None
    time: float | None = None


@dataclass(frozen=True, slots=True)
class Alive:
    sessions: list[int]


@dataclass(frozen=True, slots=True)
class Update:
    session_id: int
    part: Component


@dataclass(frozen=True, slots=True)
class Unknown:
    """A message that a table has no use for. Its profile is its address."""


Statement = Header | Alive | Update | Unknown


def ends_frame(profile: str, statement: Statement) -> bool:
    """Return whether this is TUIO 1.1's `fseq` or TUIO 2.0's `alv`."""
    if profile == TUIO_2:
        return isinstance(statement, Alive)
    return isinstance(statement, Header) and statement.number is not None


def read_messages(packet: list[OscMessage]) -> list[tuple[str, Statement]]:
    """Return (profile, statement) pairs, with each profile's end of frame after its content.

    One `fseq` also ends the profiles that have none. A packet of no use gives one `Unknown`.
    """
    statements = [parsed for message in packet if (parsed := _read_message(message))]
    if packet and not statements:
        return [(packet[0].address[:64], Unknown())]
    ends = Counter(profile for profile, s in statements if ends_frame(profile, s))
    statements.sort(key=lambda pair: ends[pair[0]] == 1 and ends_frame(*pair))
    if end := next((s for p, s in statements[::-1] if p != TUIO_2 and ends_frame(p, s)), None):
        listed = (p for p, parsed in statements if isinstance(parsed, Alive) and p != TUIO_2)
        statements += [(profile, end) for profile in dict.fromkeys(listed) if profile not in ends]
    return statements


def place_of(part: Component) -> complex:
    if isinstance(part, OuterContour | InnerContour):
        return complex(*part.ring.mean(axis=0))
    return part.at


def is_far_off(part: Component) -> bool:
    """Return whether a part lies so far outside 0 to 1 that it must be in other units."""
    at = place_of(part)
    return max(abs(at.real - 0.5), abs(at.imag - 0.5)) > 1


def _read_message(message: OscMessage) -> tuple[str, Statement] | None:
    """Return a message's profile and statement, or None if a table has no use for it."""
    address, values = message.address, message.arguments
    if address.startswith(f"{TUIO_2}/"):
        profile, parsed = TUIO_2, _read_tuio_2(address[len(TUIO_2) + 1 :], values)
    elif address in PROFILES:
        profile, parsed = address, _read_tuio_1(address, _require(values, 1)[0], values[1:])
    else:
        return None
    return (profile, parsed) if parsed else None


def _read_tuio_1(address: str, command: Any, values: list[Any]) -> Statement | None:
    if command == "source":
        return Header(name=str(_require(values, 1)[0])[:128])
    if command == "fseq":
        return Header(number=_integer(_require(values, 1)[0]))
    if command == "alive":
        return _alive(values)
    if command != "set":
        return None
    part: Component
    profile, z = PROFILES[address]
    if z is not None:  # senders use it for height, depth or pressure, so it is not read
        values = values[:z] + values[z + 1 :]
    if profile == CURSORS:
        sized = address == CURSORS and len(values) == 8  # by Community Core Vision
        sides = _sides(values[6:8]) if sized else (0.0, 0.0)
        part = Pointer(_position(values[1:3]), sides)
    elif profile == OBJECTS:
        part = _token(_require(values, 5)[1:5])
    else:
        part = _bounds(values[1:])
    return Update(_integer(values[0]), part)


def _read_tuio_2(kind: str, values: list[Any]) -> Statement | None:
    part: Component
    if kind == "frm":
        time = values[1] if len(values) > 1 and isinstance(values[1], float) else None
        name = str(values[3])[:128] if len(values) > 3 else None
        number = _integer(_require(values, 1)[0]) or UNNUMBERED  # TUIO 2.0 reserves 0 for that
        return Header(name, number, time if time and time >= 1 else None)
    if kind == "alv":
        return _alive(values)
    if kind == "ptr":
        angle, _, radius, pressure = map(_or_zero, [*values[5:9], 0, 0, 0, 0][:4])
        part = Pointer(_position(values[3:5]), (0.0, 2 * abs(radius)), angle or None, pressure < 0)
    elif kind == "tok":
        part = _token(_require(values, 6)[2:6])
    elif kind == "bnd":
        part = _bounds(values[1:])
    elif kind in ("ocg", "chg", "icg"):
        if len(values) < 7:  # too few points to enclose anything
            return None
        if len(values) % 2 == 0:
            raise BadMessage(f"{kind} has an x without its y")
        ring = np.reshape([wire.number(v, "a contour's point") for v in values[1:]], (-1, 2))
        part = (InnerContour if kind == "icg" else OuterContour)(ring.clip(-1, 2))
    else:
        return None
    return Update(_integer(values[0]), part)


def _alive(values: list[Any]) -> Alive:
    return Alive([_integer(value) for value in wire.items(values, "alive", MAX_SESSIONS)])


def _token(values: list[Any]) -> Token:
    return Token(_position(values[1:3]), _or_zero(values[3]), _integer(values[0]) % 2**32)


def _bounds(values: list[Any]) -> Bounds:
    width, height = _sides(_require(values, 5)[3:5])
    area = _or_zero(values[5]) if len(values) > 5 else 0.0
    square = _RECTANGLE_FILL * width * height < area < width * height / _RECTANGLE_FILL
    return Bounds(_position(values[:2]), _or_zero(values[2]), (width, height), square)


def _require(values: list[Any], count: int) -> list[Any]:
    if len(values) < count:
        raise BadMessage("a message has too few arguments")
    return values


def _integer(value: Any) -> int:
    """Return a checked integer. Max, Pure Data and JavaScript send every number as a float."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return wire.integer(whole, "an id or a frame's number", -(2**63))


def _position(values: list[Any]) -> complex:
    x, y = (wire.number(value, "x or y") for value in _require(values, 2))
    return complex(min(max(x, -1), 2), min(max(y, -1), 2))


def _sides(values: list[Any]) -> tuple[float, float]:
    width, height = (min(abs(_or_zero(value)), 2.0) for value in values)
    return width, height


def _or_zero(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e6 else 0.0
