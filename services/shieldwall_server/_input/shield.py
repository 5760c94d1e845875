"""Shields: the hands and objects on the table, and their motion between frames."""

import cmath
from collections import deque
from collections.abc import Sequence

import numpy as np
from pymunk import Vec2d

from shieldwall._geometry.hollow import solid_parts
from shieldwall._geometry.motion import Ring, pair, to_complex, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Colour, Path, Point, pack_colour
from shieldwall._protocol.snapshot import MAX_REGION_POINTS, MAX_REGIONS
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input import rings
from shieldwall_server._input.outline import Contour
from shieldwall_server._internals import HasInternals

_MAX_SPEED = 6000.0  # mm/s; a faster move is a jump, which hits nothing on its way
_MOVING_MM = 9.0  # how far a shield must get within the window to count as moving
_MOVING_WINDOW = 0.15  # seconds
JITTER_SPEED = _MOVING_MM / _MOVING_WINDOW  # mm/s; a slower motion is taken for jitter
_ACTIVE_MM = 20.0
_STILL_MM = 1.0  # in a tick


class ShieldMotion:
    """A shield's newest contour, and the pose that moves towards it tick by tick."""

    def __init__(self, contour: Contour) -> None:
        self.contour = self.previous = contour
        self._time = 0.0  # seconds of its source's time since it appeared
        self.interval = 1.0
        # The pose now and at the start of this tick. The angle is relative to the newest contour.
        self.centre = self.centre_before = contour.moments.centre
        self.angle = self.angle_before = 0.0
        self._ticks_left = 0
        self.velocity, self.spin = 0j, 0.0
        self.moving = False
        self._turned = 0.0  # radians since it appeared
        self._recent = deque([(0.0, self.centre, 0.0)], maxlen=32)
        self._anchor = self._recent[0]
        self.moves = 0
        self.hollow_regions: tuple[Points, ...] = ()

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        a, b = complex(start[0], start[1]), complex(end[0], end[1])
        turn = cmath.rect(1, -self.angle)
        return (
            rings.cast(self.contour.ring, (a - self.centre) * turn, (b - a) * turn, distance)[0]
            <= 1
        )

    def regions_nearby(self) -> tuple[Points, ...]:
        """Return the hollow regions that it may overlap, in this tick or the next few."""
        if not self.hollow_regions:
            return ()
        reach = self.contour.radius + _MAX_SPEED / TICK_RATE
        return tuple(
            region
            for region in self.hollow_regions
            if rings.cast(region.view(complex).ravel(), self.centre, 0j, reach)[0] == 0
        )

    def solid_rings(self, moving: bool) -> list[Ring]:
        """Return the outlines of the parts that are not hollow, in the contour's frame.

        If `moving`, what was hollow at the start of the tick is left out too. The border of a
        hollow region moves with the shield for one tick, and must not strike a ball there.
        """
        outline, regions = self.contour.ring, self.hollow_regions
        if not regions:
            return [outline]
        poses = [(self.centre, cmath.rect(1, self.angle))]
        turned = abs(self.angle - self.angle_before) * self.contour.radius
        if moving and abs(self.centre - self.centre_before) + turned > _STILL_MM:
            poses.append((self.centre_before, cmath.rect(1, self.angle_before)))
        solid, borders = [outline], [region.view(complex).ravel() for region in regions]
        for centre, turn in poses:
            if not any(rings.bounds_overlap(outline, centre, turn, ring) for ring in borders):
                continue
            whole, solid = solid, []
            for ring in whole:
                parts = solid_parts([to_points(ring * turn + centre)], regions)
                solid += (
                    [ring] if parts is None else [(to_complex(p[0]) - centre) / turn for p in parts]
                )
        return solid

    def placed(self, ring: Ring) -> Points:
        turned = ring * cmath.rect(1, self.angle) if self.angle else ring
        return to_points(turned + self.centre)

    def report(self, contour: Contour, interval: float, ticks: int) -> bool:
        """Set the contour to reach in `ticks`. Return whether it has moved by more than jitter."""
        motion = self.contour.moments.motion_to(contour.moments)
        self.previous, self.contour, self.interval = self.contour, contour, interval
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
        self.velocity, self.spin = shift / interval, turn / interval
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


class Shield(HasInternals[ShieldMotion]):
    """A hand or an object. An app may change `solid`, `hollow_regions` and `colour`."""

    def __init__(self, number: int, source: str, contour: Contour) -> None:
        self.id = number
        self.source = source
        self.solid = True  # if False, it is drawn hollow and balls pass through it
        self.colour = (150, 255, 235)
        self.is_finger = False  # whether it is the disc of a touch that has no hand
        self.is_mouse = False  # whether its source is a mouse
        self.tag: int | None = None  # the number of a marker on it
        self.angle: float | None = None  # as last reported, if the source can tell
        self._internals = ShieldMotion(contour)

    @property
    def colour(self) -> Colour:
        return self._colour

    @colour.setter
    def colour(self, colour: Colour) -> None:
        pack_colour(colour)
        self._colour = colour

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
    def hollow_regions(self) -> Sequence[Path]:
        """Polygons on the table. The part of it within them is drawn hollow, and balls pass it."""
        return self._internals.hollow_regions

    @hollow_regions.setter
    def hollow_regions(self, regions: Sequence[Path]) -> None:
        polygons = tuple(np.array(region, float, order="C") for region in regions)
        if len(polygons) > MAX_REGIONS or not all(map(_is_region, polygons)):
            raise ValueError(
                f"hollow_regions must be a list of at most {MAX_REGIONS} polygons, "
                f"each a list of 3 to {MAX_REGION_POINTS} points (x, y)"
            )
        self._internals.hollow_regions = polygons

    @property
    def stirs(self) -> int:
        """A count that grows each time the shield moves by 20 mm, and stays while it rests."""
        return self._internals.moves

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        """Return whether it comes within `distance` of a segment or point. Holes count as solid."""
        return self._internals.is_near(start, end, distance)


def _is_region(points: Points) -> bool:
    is_polygon = points.shape[1:] == (2,) and 3 <= len(points) <= MAX_REGION_POINTS
    return is_polygon and bool(np.isfinite(points).all())
