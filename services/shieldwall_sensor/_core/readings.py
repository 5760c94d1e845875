"""The interface of sources that report contacts themselves: TUIO and Linux touch devices."""

import cmath
from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from shieldwall._base.errors import UserError
from shieldwall._geometry.motion import stretched, to_points
from shieldwall._geometry.silhouettes import disc, ruler
from shieldwall._protocol.frame import Contact, Device, Origin, Points, Problem, Shield
from shieldwall._protocol.timing import LIVE_REPEAT_INTERVAL

Size = tuple[float, float]

REPEAT = LIVE_REPEAT_INTERVAL  # seconds, at most, between two readings of a live source
LONGEST_PAUSE = 60.0  # seconds; a log's clock may have been set forward
MAX_LOG_BYTES = 1_000_000_000
_ROUND, _SQUARE = disc(0.5, 20).outline, ruler(1, 1).outline


class Absent(UserError):
    """A live source cannot be opened now, but may be later: it is unplugged, busy or starting."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A touch source's state at one time. Positions run from 0 to 1 across its own surface."""

    time: float  # seconds from the source's first reading
    contacts: tuple[Contact, ...] = ()
    shields: tuple[Shield, ...] = ()
    dropped: int = 0  # the number of bad packets so far
    problems: tuple[Problem, ...] = ()


class TouchSource(Protocol):
    name: str
    origin: Origin
    device: Device
    live: bool  # a live source keeps its own pace; the others are paced by their readings' times
    sees_outlines: bool  # if so, only its contacts without a size get spanning shields

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Yield the readings from the start. `size` is the source's surface in millimetres."""


def lost(name: str) -> Problem:
    return Problem("lost", f"{name} is gone; waiting for it, check its cable")


def oval(at: complex, sides: Size, angle: float, size: Size, square: bool = False) -> Points:
    """Return an ellipse or a rectangle. `at` runs from 0 to 1, and `sides` are in millimetres."""
    unit = _SQUARE if square else _ROUND
    ring = stretched(unit, sides) * cmath.rect(1, angle)
    return (to_points(ring) / size + (at.real, at.imag)).clip(-1, 2)
