"""The parts that a ball collides with. Lengths are in playfield units, and time is in seconds."""

import bisect
import cmath
import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from .._playfield import entries
from .._playfield.geometry import dot, path, point, unit

WALL_RADIUS = 2.0
SLINGSHOT_RADIUS = 4.0
TARGET_RADIUS = 3.5
TARGET_LENGTH = 18.0
PIVOT_RADIUS, TIP_RADIUS = 9.0, 5.0
RAMP_WIDTH = 26.0
PULL_LENGTH = 40.0  # the plunger's travel

_RISE = 420.0  # rad/s², of a flipper
_FALL = 200.0
_TOP_SPIN = 19.0  # rad/s
_PIVOT_THROW, _TIP_THROW = 680.0, 1500.0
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


class Flipper:
    def __init__(self, piece: entries.Flipper) -> None:
        self.piece = piece
        self.pivot = point(piece.at)
        self.length = piece.length
        self.pressed = False
        self.spin = 0.0  # rad/s
        self._rest = math.radians(piece.angle)
        self._raised = self._rest + math.radians(piece.swing)
        self.angle = self._before = self._rest
        self.heading = cmath.rect(1, self.angle)

    def swing(self, seconds: float) -> None:
        self._before = self.angle
        gap = (self._raised if self.pressed else self._rest) - self.angle
        if not gap:
            self.spin = 0.0
            return
        speed = abs(self.spin) if self.spin * gap > 0 else 0.0
        speed = min(speed + (_RISE if self.pressed else _FALL) * seconds, _TOP_SPIN)
        self.spin = math.copysign(speed, gap)
        if speed * seconds >= abs(gap):
            self._turn_to(self._raised if self.pressed else self._rest)
        else:
            self._turn_to(self.angle + self.spin * seconds)

    def throw(self, touch: complex, normal: complex, velocity: complex) -> complex | None:
        """Return the velocity of a ball that its face strikes on the way up, or else None.

        A real flipper's rubber carries a ball for a while: long near the pivot, so that it leaves
        steeply, and briefly near the tip, so that it crosses the field. That lets a player aim.
        """
        left = self._raised - self.angle
        face = self.heading * math.copysign(1, self.spin) * 1j
        if not (self.pressed and self.spin) or dot(normal, face) < 0.8:
            return None
        share = min(max(dot(touch - self.pivot, self.heading) / self.length, 0.0), 1.0)
        speed = _PIVOT_THROW + (_TIP_THROW - _PIVOT_THROW) * share
        rolling = self.heading * dot(velocity, self.heading) * 0.3
        return normal * cmath.rect(speed, left * (0.75 - 0.95 * share)) + rolling

    def stall(self) -> None:
        """Undo the last swing, because a trapped ball is in the way."""
        self.spin = 0.0
        self._turn_to(self._before)

    def _turn_to(self, angle: float) -> None:
        self.angle, self.heading = angle, cmath.rect(1, angle)

    def gap(self, at: complex) -> tuple[float, complex]:
        """Return the distance from its surface to `at`, and the normal there."""
        local = (at - self.pivot) / self.heading
        taper = (PIVOT_RADIUS - TIP_RADIUS) / self.length
        along = local.real - abs(local.imag) * taper / math.sqrt(1 - taper**2)
        along = min(max(along, 0.0), self.length)
        offset = local - along
        return abs(offset) - PIVOT_RADIUS + along * taper, unit(offset) * self.heading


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


@dataclass(eq=False, slots=True)
class BallState:
    """The state of a ball in the solver."""

    at: complex
    velocity: complex = 0j
    ramp: Ramp | None = None
    along: float = 0.0  # the distance along the ramp
    speed: float = 0.0  # along the ramp
    aside: complex = 0j  # from the ramp's middle; it dies away after the mouth
