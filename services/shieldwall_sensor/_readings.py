"""Sources that find contacts themselves: one interface for TUIO and Linux touch devices."""

import cmath
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

from shieldwall._frame import (
    MAX_ALL_HOLES,
    MAX_CONTACTS,
    MAX_HOLES,
    MAX_RING_VERTICES,
    MAX_SHIELDS,
    MAX_VERTICES,
    Contact,
    Origin,
    Points,
    Shield,
)
from shieldwall._motion import to_points
from shieldwall._silhouettes import disc, ruler
from shieldwall_sensor._mapping import stretched

Size = tuple[float, float]
State = tuple[tuple[Contact, ...], tuple[Shield, ...]]

REPEAT = 0.1  # seconds, at most, between two readings of a live source
LONGEST_PAUSE = 60.0  # seconds; a log's clock may have been set forward
_ROUND, _SQUARE = disc(0.5, 20).outline, ruler(1, 1).outline


@dataclass(frozen=True, slots=True)
class Reading:
    """Places run from 0 to 1 across the source's own surface."""

    time: float  # seconds from the source's first reading
    contacts: tuple[Contact, ...] = ()
    shields: tuple[Shield, ...] = ()


class TouchSource(Protocol):
    name: str
    origin: Origin
    live: bool  # a live source keeps its own pace; the others are paced by their readings' times
    sees_outlines: bool  # a contact's size, if it has one, shows that it can report hands too

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """From the beginning. `size` is that of the source's surface, in millimetres."""


def oval(at: complex, sides: Size, angle: float, size: Size, square: bool = False) -> Points:
    """An ellipse or its box. `at` runs from 0 to 1, and `sides` are in millimetres."""
    unit = _SQUARE if square else _ROUND
    ring = stretched(unit, sides) * cmath.rect(1, angle)
    return (to_points(ring) / size + (at.real, at.imag)).clip(-1, 2)


def within_limits(contacts: Iterable[Contact], shields: Iterable[Shield]) -> State:
    """As much as a frame can hold, the first first. The server would drop a larger one whole."""
    kept: list[Shield] = []
    vertices, holes = MAX_VERTICES, MAX_ALL_HOLES
    for shield in shields:
        sizes = [len(ring) for ring in (shield.outline, *shield.holes)]
        fits = max(sizes) <= MAX_RING_VERTICES and sum(sizes) <= vertices
        if fits and len(shield.holes) <= min(holes, MAX_HOLES) and len(kept) < MAX_SHIELDS:
            kept.append(shield)
            vertices, holes = vertices - sum(sizes), holes - len(shield.holes)
    return tuple(contacts)[:MAX_CONTACTS], tuple(kept)
