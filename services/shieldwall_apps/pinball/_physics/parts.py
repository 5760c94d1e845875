"""The geometry of the parts. Lengths are in playfield units, and time is in seconds."""

import bisect
import cmath
import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from .._playfield import entries
from .._playfield.geometry import path, point, unit

WALL_RADIUS = 2.0
SLINGSHOT_RADIUS = 4.0
TARGET_RADIUS = 3.5
TARGET_LENGTH = 18.0
PIVOT_RADIUS, TIP_RADIUS = 9.0, 5.0
RAMP_WIDTH = 26.0
PULL_LENGTH = 40.0  # the plunger's travel

_CLIMB_LENGTH = 130.0  # over which a ramp reaches the second level

Kind = Literal["wall", "gate", "drain", "bumper", "slingshot", "lane", "drop", "stand"]


@dataclass(eq=False, slots=True)
class Rail:
    """A capsule: all points within `radius` of a segment, whose length may be 0."""

    kind: Kind
    piece: entries.Piece | entries.Outline
    start: complex
    end: complex
    radius: float = WALL_RADIUS
    bounce: float = 0.45  # the share of its speed that a head-on bounce keeps
    kick: float = 0.0  # the least speed at which a ball leaves it
    lit: bool = False  # a drop target is down while it is lit

    @property
    def middle(self) -> complex:
        return (self.start + self.end) / 2

    def offset(self, at: complex) -> complex:
        """Return the vector from the nearest point of its segment to `at`."""
        offset, step = at - self.start, self.end - self.start
        along = (offset / step).real if step else 0.0
        return offset if along <= 0 else at - self.end if along >= 1 else offset - step * along


def rails_of(piece: entries.Piece | entries.Outline) -> list[Rail]:
    match piece:
        case entries.Outline():
            ring = path(piece.points, closed=True)
            sides = pairwise([*ring, ring[0]])
            return [Rail("wall", piece, a, b, bounce=piece.bounce) for a, b in sides]
        case entries.Wall():
            sides = pairwise(path(piece.points))
            return [Rail("wall", piece, a, b, bounce=piece.bounce) for a, b in sides]
        case entries.Drain():
            return [Rail("drain", piece, a, b, 0.0) for a, b in pairwise(path(piece.points))]
        case entries.Gate():
            return [Rail("gate", piece, point(piece.points[0]), point(piece.points[1]), 1.0)]
        case entries.Slingshot():
            a, b, c = map(point, piece.points)
            inset = unit(b - a) * SLINGSHOT_RADIUS  # its ends are posts, which do not kick
            posts = [Rail("wall", piece, *ends, SLINGSHOT_RADIUS, 0.3) for ends in ((b, c), (c, a))]
            band = a + inset, b - inset
            return [Rail("slingshot", piece, *band, SLINGSHOT_RADIUS, 0.6, piece.kick), *posts]
        case entries.Bumper():
            at = point(piece.at)
            return [Rail("bumper", piece, at, at, piece.radius, 0.6, piece.kick)]
        case entries.Bank():
            rails = []
            for x, y, angle in piece.places:
                at = complex(x, y)
                half = cmath.rect(TARGET_LENGTH / 2 * (piece.kind != "lane"), math.radians(angle))
                rails.append(Rail(piece.kind, piece, at - half, at + half, TARGET_RADIUS))
            return rails
    return []


def flipper_gap(piece: entries.Flipper, angle: float, at: complex) -> tuple[float, complex]:
    """Return the distance to `at` from the surface of a flipper at that angle, and the normal."""
    heading = cmath.rect(1, angle)
    local = (at - point(piece.at)) / heading
    taper = (PIVOT_RADIUS - TIP_RADIUS) / piece.length
    along = local.real - abs(local.imag) * taper / math.sqrt(1 - taper**2)
    along = min(max(along, 0.0), piece.length)
    offset = local - along
    return abs(offset) - PIVOT_RADIUS + along * taper, unit(offset) * heading


class Ramp:
    """A track on the second level, along which a ball has one degree of freedom."""

    def __init__(self, piece: entries.Ramp) -> None:
        self.piece = piece
        self.points = path(piece.points)
        steps = [b - a for a, b in pairwise(self.points)]
        self._ways = [unit(step) for step in steps]
        self._marks = [0.0, *accumulate(map(abs, steps))]
        self.length = self._marks[-1]
        self.mouth, self.inward = self.points[0], self._ways[0]
        self.climb = min(_CLIMB_LENGTH, self.length / 2)
        top = min(range(len(self.points)), key=lambda index: self.points[index].imag)
        self.summit = max(self._marks[top], self.climb)

    def place(self, along: float) -> tuple[complex, complex]:
        """Return the point at the distance `along`, and the direction there."""
        index = min(max(bisect.bisect(self._marks, along) - 1, 0), len(self._ways) - 1)
        way = self._ways[index]
        return self.points[index] + way * (along - self._marks[index]), way

    def height(self, along: float) -> float:
        """Return the height at the distance `along`, from 0 (the playfield) to 1."""
        return max(min(along / self.climb, (self.length - along) / 30, 1.0), 0.0)


class Magnet:
    def __init__(self, piece: entries.Magnet) -> None:
        self.piece = piece
        self.at = point(piece.at)
        self.on = False

    def pull(self, at: complex, velocity: complex) -> complex:
        """Return a ball's acceleration. A magnet that catches also brakes it."""
        towards = self.at - at
        distance = abs(towards)
        if distance >= self.piece.reach:
            return 0j
        pull = towards / max(distance, 8.0) * (1 - distance / self.piece.reach)
        return pull * 9000 - velocity * 13 if self.piece.catches else pull * 5200
