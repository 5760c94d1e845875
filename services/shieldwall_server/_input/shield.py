"""Shields: the hands and objects on the table, and their motion between frames."""

import cmath
from collections import deque

import shapely
from pymunk import Vec2d

from shieldwall._geometry.motion import Ring, pair, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Colour, Point
from shieldwall_server._input.outline import Contour
from shieldwall_server._internals import HasInternals

_MAX_SPEED = 6000.0  # mm/s; a faster move is a jump, which hits nothing on its way
_MOVING_MM = 9.0  # how far a shield must get within the window to count as moving
_MOVING_WINDOW = 0.15  # seconds
_ACTIVE_MM = 20.0
_SAME_EDGE_MM = 2.5


class ShieldMotion:
    """A shield's newest contour, and the pose that moves towards it tick by tick."""

    def __init__(self, contour: Contour) -> None:
        self.contour = self._previous = contour
        self._time = 0.0  # seconds of its source's time since it appeared
        self.interval = 1.0
        # The pose now and at the start of this tick. The angle is relative to the newest contour.
        self.centre = self.centre_before = contour.moments.centre
        self.angle = self.angle_before = 0.0
        self._ticks_left = 0
        self.velocity, self._spin = 0j, 0.0
        self.moving = False
        self._turned = 0.0  # radians since it appeared
        self._recent = deque([(0.0, self.centre, 0.0)], maxlen=32)
        self._anchor = self._recent[0]
        self.moves = 0

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        a = nearest = complex(start[0], start[1]) - self.centre
        if (b := complex(end[0], end[1]) - self.centre) != a:
            along = (a / (a - b)).real
            nearest = a if along <= 0 else b if along >= 1 else a + along * (b - a)
        if abs(nearest) > self.contour.radius + distance:
            return False
        turn = cmath.rect(1, -self.angle)
        a, b, (low, high) = a * turn, b * turn, self.contour.box
        if (
            min(a.real, b.real) > high.real + distance
            or max(a.real, b.real) < low.real - distance
            or min(a.imag, b.imag) > high.imag + distance
            or max(a.imag, b.imag) < low.imag - distance
        ):
            return False
        ends = [(a.real, a.imag), (b.real, b.imag)]
        line = shapely.points(ends[0]) if a == b else shapely.linestrings(ends)
        return bool(shapely.dwithin(self.contour.polygon, line, distance))

    def placed(self, ring: Ring) -> Points:
        turned = ring * cmath.rect(1, self.angle) if self.angle else ring
        return to_points(turned + self.centre)

    def report(self, contour: Contour, interval: float, ticks: int) -> bool:
        """Set the contour to reach in `ticks`. Return whether it has moved by more than jitter."""
        motion = self.contour.moments.motion_to(contour.moments)
        self._previous, self.contour, self.interval = self.contour, contour, interval
        self._time += interval
        centre = contour.moments.centre
        if motion is None or abs(motion[0]) > _MAX_SPEED * max(interval, 1 / 60):
            motion = 0j, 0.0
            self.centre, self.angle = centre, 0.0
            self._recent.clear()
        shift, turn = motion
        self.angle -= turn
        self._turned += turn
        if shift or turn:
            self._ticks_left = ticks
        self.velocity, self._spin = shift / interval, turn / interval
        recent = self._recent
        recent.append((self._time, centre, self._turned))
        while len(recent) > 2 and recent[0][0] < self._time - _MOVING_WINDOW:
            recent.popleft()
        self.moving = (
            self._distance_from(recent[0]) > _MOVING_MM
            or self._distance_from(recent[max(len(recent) - 2, 0)]) > _MOVING_MM
        )
        if active := self._distance_from(self._anchor) > _ACTIVE_MM:
            self._anchor = recent[-1]
            self.moves += 1
        return active

    def _distance_from(self, earlier: tuple[float, complex, float]) -> float:
        """Return the most that its edge can have moved since an earlier (time, centre, turn)."""
        _, centre, turned = earlier
        contour = self.contour
        return abs(contour.moments.centre - centre) + abs(self._turned - turned) * contour.radius

    def advance(self) -> None:
        self.centre_before, self.angle_before = self.centre, self.angle
        share = 1 / max(self._ticks_left, 1)
        self.centre += (self.contour.moments.centre - self.centre) * share
        self.angle -= self.angle * share
        self._ticks_left = max(self._ticks_left - 1, 0)

    def surface_speed(self, point: complex, normal: complex, edge: int) -> float:
        """Return the surface's speed along `normal` at `point`, both in the contour's frame."""
        contour = self.contour
        if contour.flow is not None:
            flow = (contour.flow[edge] + contour.flow[(edge + 1) % len(contour.flow)]) / 2
            speed = float((flow * normal.conjugate()).real)
            if abs(speed) > _MOVING_MM / _MOVING_WINDOW:
                return speed
        if not self.moving:
            return 0.0
        speed = ((self.velocity + 1j * self._spin * point) * normal.conjugate()).real
        # A wrist that comes into view shifts the centre, although the fingers have not moved.
        if abs(speed) * self.interval > 2 * _SAME_EDGE_MM:
            before = point + contour.moments.centre - self._previous.moments.centre
            if self._previous.distance_to_edge(before) < _SAME_EDGE_MM:
                return 0.0
        return speed


class Shield(HasInternals[ShieldMotion]):
    """A hand or an object on the table. An app may change `solid` and `colour`."""

    def __init__(self, number: int, source: str, contour: Contour) -> None:
        self.id = number
        self.source = source
        self.solid = True  # if False, it is drawn hollow and balls pass through it
        self.colour: Colour = (150, 255, 235)
        self.is_finger = False  # whether it is the disc of a touch that has no hand
        self.is_mouse = False  # whether its source is a mouse
        self.tag: int | None = None  # the number of a marker on it
        self.angle: float | None = None  # as last reported, if the source can tell
        self._internals = ShieldMotion(contour)

    @property
    def position(self) -> Vec2d:
        return Vec2d(*pair(self._internals.centre))

    @property
    def velocity(self) -> Vec2d:
        """In mm/s. It is exactly zero while the outline only jitters."""
        return Vec2d(*pair(self._internals.velocity)) * self._internals.moving

    @property
    def outline(self) -> Points:
        return self._internals.placed(self._internals.contour.ring)

    @property
    def holes(self) -> tuple[Points, ...]:
        return tuple(self._internals.placed(hole) for hole in self._internals.contour.holes)

    @property
    def stirs(self) -> int:
        """A count that grows each time the shield moves by 20 mm, and stays while it rests."""
        return self._internals.moves

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        """Return whether it comes within `distance` of a segment or point. Holes count as solid."""
        return self._internals.is_near(start, end, distance)
