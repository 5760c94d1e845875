"""A shield, as the world sees it: the newest outline, carried along by the motion it reported."""

import cmath
from collections import deque

import shapely
from pymunk import Vec2d

from shieldwall._geometry.motion import Ring, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Colour, Point
from shieldwall_server._input.outline import Contour

_MAX_SPEED = 6000.0  # mm/s; a faster shield was put down elsewhere, and sweeps nothing on its way
_MOVING_MM = 9.0  # how far a shield must get within the window to count as moving
_MOVING_WINDOW = 0.15  # seconds
_STIRRED_MM = 20.0
_SAME_EDGE_MM = 2.5


class Shield:
    """A hand or an object on the table. An app may change `solid` and `colour`."""

    def __init__(self, number: int, source: str, contour: Contour) -> None:
        self.id = number
        self.source = source
        self.solid = True  # a hollow shield is drawn as such, and balls pass through it
        self.colour: Colour = (150, 255, 235)
        self.is_finger = False  # the disc of a touch that came without a hand
        self.is_mouse = False  # whether its source is a mouse
        self.tag: int | None = None  # the number of a marker on it
        self.angle: float | None = None  # as its source last reported it, if that can tell
        self._contour = self._previous = contour
        self._time = 0.0  # seconds of its source's time since it appeared
        self._interval = 1.0
        # Its pose now, and at the start of this tick. The angle is 0 once it has caught up.
        self._centre = self._centre_before = contour.stance.centre
        self._angle = self._angle_before = 0.0
        self._ticks_left = 0
        self._velocity, self._spin = 0j, 0.0
        self._moving = False
        self._turned = 0.0  # in all
        self._recent = deque([(0.0, self._centre, 0.0)], maxlen=32)
        self._anchor = self._recent[0]
        self._stirs = 0

    @property
    def position(self) -> Vec2d:
        return Vec2d(self._centre.real, self._centre.imag)

    @property
    def velocity(self) -> Vec2d:
        """mm/s; exactly zero while it only trembles."""
        return Vec2d(self._velocity.real, self._velocity.imag) * self._moving

    @property
    def outline(self) -> Points:
        return self._placed(self._contour.ring)

    @property
    def holes(self) -> tuple[Points, ...]:
        return tuple(self._placed(hole) for hole in self._contour.holes)

    @property
    def stirs(self) -> int:
        """A count that grows each time that it is really moved, and stands while it is parked."""
        return self._stirs

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        """Whether it, holes included, comes within `distance` of a line (which may be a point)."""
        a = nearest = complex(start[0], start[1]) - self._centre
        if (b := complex(end[0], end[1]) - self._centre) != a:
            along = (a / (a - b)).real
            nearest = a if along <= 0 else b if along >= 1 else a + along * (b - a)
        if abs(nearest) > self._contour.radius + distance:
            return False
        turn = cmath.rect(1, -self._angle)
        a, b, (low, high) = a * turn, b * turn, self._contour.box
        if (
            min(a.real, b.real) > high.real + distance
            or max(a.real, b.real) < low.real - distance
            or min(a.imag, b.imag) > high.imag + distance
            or max(a.imag, b.imag) < low.imag - distance
        ):
            return False
        ends = [(a.real, a.imag), (b.real, b.imag)]
        line = shapely.points(ends[0]) if a == b else shapely.linestrings(ends)
        return bool(shapely.dwithin(self._contour.polygon, line, distance))

    def _placed(self, ring: Ring) -> Points:
        turned = ring * cmath.rect(1, self._angle) if self._angle else ring
        return to_points(turned + self._centre)

    def _report(self, contour: Contour, interval: float, ticks: int) -> bool:
        """Take a new outline, to be reached in `ticks`. True if it was really moved."""
        motion = self._contour.stance.motion_to(contour.stance)
        self._previous, self._contour, self._interval = self._contour, contour, interval
        self._time += interval
        centre = contour.stance.centre
        if motion is None or abs(motion[0]) > _MAX_SPEED * max(interval, 1 / 60):
            motion = 0j, 0.0
            self._centre, self._angle = centre, 0.0
            self._recent.clear()
        shift, turn = motion
        self._angle -= turn
        self._turned += turn
        if shift or turn:
            self._ticks_left = ticks
        self._velocity, self._spin = shift / interval, turn / interval
        recent = self._recent
        recent.append((self._time, centre, self._turned))
        while len(recent) > 2 and recent[0][0] < self._time - _MOVING_WINDOW:
            recent.popleft()
        self._moving = (
            self._gone_from(recent[0]) > _MOVING_MM
            or self._gone_from(recent[max(len(recent) - 2, 0)]) > _MOVING_MM
        )
        if stirred := self._gone_from(self._anchor) > _STIRRED_MM:
            self._anchor = recent[-1]
            self._stirs += 1
        return stirred

    def _gone_from(self, earlier: tuple[float, complex, float]) -> float:
        """How far its rim may have moved since a time, when it had that centre and that turn."""
        _, centre, turned = earlier
        contour = self._contour
        return abs(contour.stance.centre - centre) + abs(self._turned - turned) * contour.radius

    def _advance(self) -> None:
        self._centre_before, self._angle_before = self._centre, self._angle
        share = 1 / max(self._ticks_left, 1)
        self._centre += (self._contour.stance.centre - self._centre) * share
        self._angle -= self._angle * share
        self._ticks_left = max(self._ticks_left - 1, 0)

    def _surface_speed(self, point: complex, normal: complex, edge: int) -> float:
        """How fast the surface at `point` moves along `normal`, both in the contour's terms."""
        contour = self._contour
        if contour.flow is not None:
            flow = (contour.flow[edge] + contour.flow[(edge + 1) % len(contour.flow)]) / 2
            speed = float((flow * normal.conjugate()).real)
            if abs(speed) > _MOVING_MM / _MOVING_WINDOW:
                return speed
        if not self._moving:
            return 0.0
        speed = ((self._velocity + 1j * self._spin * point) * normal.conjugate()).real
        # A wrist that comes into view shifts the centre, though the fingers lie where they lay.
        if abs(speed) * self._interval > 2 * _SAME_EDGE_MM:
            before = point + contour.stance.centre - self._previous.stance.centre
            if self._previous.distance_to_edge(before) < _SAME_EDGE_MM:
                return 0.0
        return speed
