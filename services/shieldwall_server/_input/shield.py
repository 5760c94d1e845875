"""Shields: the hands and objects on the table, and their motion between frames."""

import cmath
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import msgspec
import numpy as np
from pymunk import Vec2d

from shieldwall._geometry.hollow import solid_parts
from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Colour, Path, Point, pack_colour
from shieldwall._protocol.snapshot import MAX_REGION_POINTS, MAX_REGIONS
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input import rings
from shieldwall_server._input.outline import FINGER_RING, Contour
from shieldwall_server._input.vectors import vector
from shieldwall_server._internals import HasInternals

_MAX_SPEED = 6000.0  # mm/s; a faster move is a jump, which hits nothing on its way
_MOVING_MM = 9.0  # how far a shield must get within the window to count as moving
_MOVING_WINDOW = 0.15  # seconds
JITTER_SPEED = _MOVING_MM / _MOVING_WINDOW  # mm/s; a slower motion is taken for jitter
_ACTIVE_MM = 20.0
_STILL_MM = 1.0  # in a tick
_POINT = np.dtype((float, 2))


class Region(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A polygon on the table, with a circle around it."""

    points: Points
    ring: Ring
    centre: complex
    radius: float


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
        self.hollow_regions: tuple[Region, ...] = ()

    def regions_nearby(self) -> list[Region]:
        """Return the hollow regions that it may overlap, in this tick or the next few."""
        reach = self.contour.radius + _MAX_SPEED / TICK_RATE
        return [r for r in self.hollow_regions if abs(r.centre - self.centre) <= r.radius + reach]

    def solid_rings(self, moving: bool) -> list[Ring]:
        """Return the outlines of the parts that are not hollow, in the contour's frame.

        If `moving`, what was hollow at the start of the tick is left out too. The border of a
        hollow region moves with the shield for one tick, and must not strike a ball there.
        """
        ring = self.contour.ring
        if not (self.hollow_regions and (nearby := self.regions_nearby())):
            return [ring]
        poses = [(self.centre, cmath.rect(1, self.angle))]
        turned = abs(self.angle - self.angle_before) * self.contour.radius
        if moving and abs(self.centre - self.centre_before) + turned > _STILL_MM:
            poses.append((self.centre_before, cmath.rect(1, self.angle_before)))
        solid = [ring]
        for centre, turn in poses:
            relations = [rings.relation(ring, turn, centre, region.ring) for region in nearby]
            if rings.WITHIN in relations:
                return []
            if regions := [region.points for region in compress(nearby, relations)]:
                solid = [part for whole in solid for part in _outside(whole, turn, centre, regions)]
        return solid

    def placed(self, ring: Ring) -> Points:
        turned = ring * cmath.rect(1, self.angle) if self.angle else ring
        return (turned + self.centre).view(_POINT)

    def drawn_rings(self) -> tuple[Points, ...]:
        """Return its outline and its holes on the table. They must not be changed."""
        contour = self.contour
        if contour.on_table and not self.angle and self.centre == contour.moments.centre:
            return contour.on_table
        return self.placed(contour.ring), *map(self.placed, contour.holes)

    def report(self, contour: Contour, interval: float, ticks: int) -> bool:
        """Set the contour to reach in `ticks`. Return whether it has moved by more than jitter."""
        before, centre, recent = self.contour, contour.moments.centre, self._recent
        self.previous, self.contour, self.interval = before, contour, interval
        time = self._time = self._time + interval
        motion = (
            (centre - before.moments.centre, 0.0)
            if contour.ring is before.ring
            else before.moments.motion_to(contour.moments)
        )
        if motion is None or abs(motion[0]) > _MAX_SPEED * max(interval, 1 / TICK_RATE):
            motion = 0j, 0.0
            self.centre, self.angle = centre, 0.0
            recent.clear()
        shift, turn = motion
        self.angle -= turn
        turned = self._turned = self._turned + turn
        if shift or turn:
            self._ticks_left = ticks
        self.velocity, self.spin = shift / interval, turn / interval
        pose = time, centre, turned
        last = recent[-1] if recent else pose
        recent.append(pose)
        while recent[0][0] < time - _MOVING_WINDOW and len(recent) > 2:
            recent.popleft()
        # A distance here is the most that its edge can have moved since an earlier pose.
        old, anchor, radius = recent[0], self._anchor, contour.radius
        self.moving = (
            abs(centre - old[1]) + abs(turned - old[2]) * radius > _MOVING_MM
            or abs(centre - last[1]) + abs(turned - last[2]) * radius > _MOVING_MM
        )
        if active := abs(centre - anchor[1]) + abs(turned - anchor[2]) * radius > _ACTIVE_MM:
            self._anchor = pose
            self.moves += 1
        return active

    def advance(self) -> None:
        self.centre_before, self.angle_before = self.centre, self.angle
        if self._ticks_left > 1:
            self.centre += (self.contour.moments.centre - self.centre) / self._ticks_left
            self.angle -= self.angle / self._ticks_left
            self._ticks_left -= 1
        else:
            self.centre, self.angle = self.contour.moments.centre, 0.0


class Shield(HasInternals[ShieldMotion]):
    """A hand or an object. An app may change `solid`, `hollow_regions` and `colour`."""

    def __init__(self, number: int, source: str, contour: Contour) -> None:
        self.id = number
        self.source = source
        self.solid = True  # if False, it is drawn hollow and balls pass through it
        self._colour: Colour = (150, 255, 235)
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
        if colour is not self._colour:  # apps set it in every tick
            pack_colour(colour)
            self._colour = colour

    @property
    def position(self) -> Vec2d:
        return vector(self._internals.centre)

    @property
    def velocity(self) -> Vec2d:
        """In mm/s. It is exactly zero while the outline only jitters."""
        return vector(self._internals.velocity if self._internals.moving else 0j)

    @property
    def outline(self) -> Points:
        motion = self._internals
        return motion.placed(motion.contour.ring)

    @property
    def holes(self) -> tuple[Points, ...]:
        motion = self._internals
        if len(motion.contour.on_table) < 2:
            return ()
        return tuple([hole.copy() for hole in motion.drawn_rings()[1:]])

    @property
    def hollow_regions(self) -> Sequence[Path]:
        """Polygons on the table. The part of it within them is drawn hollow, and balls pass it."""
        return tuple(region.points.copy() for region in self._internals.hollow_regions)

    @hollow_regions.setter
    def hollow_regions(self, regions: Sequence[Path]) -> None:
        polygons = [np.asarray(region, float) for region in regions]
        found = [_region(polygon.shape, polygon.tobytes()) for polygon in polygons]
        if len(found) > MAX_REGIONS or not all(found):
            raise ValueError(
                f"hollow_regions must be a list of at most {MAX_REGIONS} polygons, "
                f"each a list of 3 to {MAX_REGION_POINTS} points (x, y)"
            )
        self._internals.hollow_regions = tuple(filter(None, found))

    @property
    def stirs(self) -> int:
        """A count that grows each time the shield moves by 20 mm, and stays while it rests."""
        return self._internals.moves

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        """Return whether it comes within `distance` of a segment or point. Holes count as solid."""
        motion = self._internals
        a = complex(start[0], start[1]) - motion.centre
        move = 0j if end is start else complex(end[0], end[1]) - motion.centre - a
        if abs(a + a + move) - abs(move) > 2 * (motion.contour.radius + distance):
            return False
        turn = cmath.rect(1, -motion.angle)
        return rings.cast(motion.contour.ring, a * turn, move * turn, distance)[0] <= 1


def drawn_rings(motions: list[ShieldMotion]) -> list[tuple[Points, ...]]:
    """Return `drawn_rings` of each. The fingers' discs are placed together, which is faster."""
    centres = [motion.centre for motion in motions if motion.contour.ring is FINGER_RING]
    discs = iter(np.add.outer(centres, FINGER_RING).view(_POINT) if centres else ())
    return [(next(discs),) if m.contour.ring is FINGER_RING else m.drawn_rings() for m in motions]


@lru_cache(4 * MAX_REGIONS)  # an app gives every shield the same few
def _region(shape: tuple[int, ...], data: bytes) -> Region | None:
    """Return the region that has these points, or None if they are no polygon."""
    points = np.frombuffer(data).reshape(shape).copy()
    is_polygon = shape[1:] == (2,) and 3 <= len(points) <= MAX_REGION_POINTS
    if not (is_polygon and np.isfinite(points).all()):
        return None
    ring = points.view(complex).ravel()
    centre = complex(ring.sum()) / len(ring)
    return Region(points, ring, centre, max(np.abs(ring - centre).tolist()))


def _outside(ring: Ring, turn: complex, centre: complex, regions: list[Points]) -> list[Ring]:
    """Return the parts of a ring in that pose that lie outside the regions, in its own frame."""
    parts = solid_parts([to_points(ring * turn + centre)], regions)
    return [ring] if parts is None else [(to_complex(part[0]) - centre) / turn for part in parts]
