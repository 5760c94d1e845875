"""A frame: one source's whole present state.

Positions run from 0 to 1 across the table, origin top left. Angles are radians, clockwise from +x,
as measured on the real table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, get_args

import msgspec
import numpy as np
import numpy.typing as npt
from msgspec import Meta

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
LOWEST, HIGHEST = -1.0, 2.0  # a hand may hang over the table's edge
MAX_RATE = 1e4  # the limit of any velocity or spin

Origin = Literal["person", "demo", "replay"]
# "" is an unspecified device. The server turns a mouse on another machine into "remote_mouse".
# A "phone" is a touchscreen that one person holds.
Device = Literal["", "mouse", "remote_mouse", "touchscreen", "phone", "camera", "tuio", "other"]
DEVICES: tuple[Device, ...] = get_args(Device)
MICE: tuple[Device, ...] = ("mouse", "remote_mouse")
Points = npt.NDArray[np.float64]  # one (x, y) a row

# The limits that decoding applies
Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Place = Annotated[float, Meta(ge=LOWEST, le=HIGHEST)]
_Share = Annotated[float, Meta(ge=0.0, le=1.0)]
_Rate = Annotated[float, Meta(ge=-MAX_RATE, le=MAX_RATE)]
_Angle = Annotated[float, Meta(ge=-1e6, le=1e6)]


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
            unpack = unpacked_contacts if name == "contacts" else unpacked_shields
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


class PackedContact(msgspec.Struct, gc=False):
    """A `Contact` as it is decoded."""

    id: Id
    x: _Place
    y: _Place
    size: _Share = 0.0
    vx: _Rate = 0.0
    vy: _Rate = 0.0
    angle: _Angle | None = None
    hand: Id | None = None


class PackedShield(msgspec.Struct, gc=False):
    """A `Shield` as it is decoded."""

    id: Id
    outline: bytes
    holes: Annotated[tuple[bytes, ...], Meta(max_length=MAX_HOLES)] = ()
    vx: _Rate = 0.0
    vy: _Rate = 0.0
    spin: _Rate = 0.0
    flow: bytes | None = None
    tag: Id | None = None
    angle: _Angle | None = None


AnyContact = Contact | PackedContact


class Contents(msgspec.Struct, gc=False):
    """A frame's contacts and shields, in the form that is quickest to work on."""

    contacts: Sequence[AnyContact]
    shields: Sequence[Shield | PackedShield]  # for their other fields
    rings: PackedRings


def contents_of(frame: Frame) -> Contents:
    """Return the contents that a frame was decoded from, or else pack them, once."""
    if (contents := getattr(frame, "_contents", None)) is None:
        shields, rings = frame.shields, NO_RINGS
        if shields:
            flows = [shield.flow for shield in shields]
            rings = PackedRings.of([(shield.outline, *shield.holes) for shield in shields], flows)
        object.__setattr__(frame, "_contents", contents := Contents(frame.contacts, shields, rings))
    return contents


def unpacked_contacts(contents: Contents) -> tuple[Contact, ...]:
    return tuple(
        [Contact(c.id, c.x, c.y, c.size, c.vx, c.vy, c.angle, c.hand) for c in contents.contacts]
    )


def unpacked_shields(contents: Contents) -> tuple[Shield, ...]:
    packed, shields = contents.rings, []
    points = packed.split(packed.points)
    flows = points if packed.flows is None else packed.split(packed.flows)
    for s, rings, ring_flows in zip(contents.shields, points, flows, strict=True):
        flow = None if s.flow is None else ring_flows[0]
        shields.append(Shield(s.id, rings[0], rings[1:], s.vx, s.vy, s.spin, flow, s.tag, s.angle))
    return tuple(shields)
