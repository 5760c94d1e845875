"""Shields: the hands and objects on the table, as apps see them."""

import cmath
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, groupby, pairwise
from operator import attrgetter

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
from shieldwall_server._input.outline import Contour
from shieldwall_server._input.record_table import Row, layout
from shieldwall_server._input.shield_table import MAX_SPEED, SHIELD, ShieldTable
from shieldwall_server._input.vectors import pair_to_vector
from shieldwall_server._internals import HasInternals, internals

_STILL_MM = 1.0  # in a tick
_POINT = np.dtype((float, 2))
_FIRST = layout(SHIELD, ["id"])

# Each reads some fields of a row in its table's data.
_centre = layout(SHIELD, ["centre"]).unpack_from
_pose = layout(SHIELD, ["centre", "angle", "radius", "outline"]).unpack_from
_pose_before = layout(SHIELD, ["centre_before", "angle_before"]).unpack_from
_velocity = layout(SHIELD, ["velocity", "moving"]).unpack_from
_moves = layout(SHIELD, ["moves"]).unpack_from
_interval = layout(SHIELD, ["interval"]).unpack_from


class Region(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A polygon on the table, with a circle around it."""

    points: Points
    ring: Ring
    centre: complex
    radius: float


class ShieldMotion(Row):
    """A shield's row in a `ShieldTable`."""

    __slots__ = "_contour", "_contour_points", "colour", "hollow_regions"
    table: ShieldTable

    def __init__(self, number: int, colour: int) -> None:
        super().__init__(_FIRST.pack(number).ljust(SHIELD.itemsize, b"\0"))
        self.colour = colour  # 0xRRGGBBAA
        self.hollow_regions: tuple[Region, ...] = ()
        self._contour_points: Ring | None = None  # the table's, when the contour was made

    @property
    def contour(self) -> Contour:
        """The newest. It is the same object until the next frame."""
        if self._contour_points is not self.table.points:
            self._contour, self._contour_points = self.table.contour(self.row), self.table.points
        return self._contour

    @property
    def centre(self) -> complex:
        return complex(*_centre(self.data, self.offset))

    @property
    def angle(self) -> float:
        """Relative to the newest contour."""
        return float(_pose(self.data, self.offset)[2])

    @property
    def radius(self) -> float:
        return float(_pose(self.data, self.offset)[3])

    @property
    def centre_before(self) -> complex:
        """At the start of this tick."""
        return complex(*_pose_before(self.data, self.offset)[:2])

    @property
    def angle_before(self) -> float:
        return float(_pose_before(self.data, self.offset)[2])

    @property
    def interval(self) -> float:
        """The seconds between its last two frames."""
        return float(_interval(self.data, self.offset)[0])

    def regions_nearby(self) -> list[Region]:
        """Return the hollow regions that it may overlap, in this tick or the next few."""
        x, y, _, radius, _, _ = _pose(self.data, self.offset)
        centre, reach = complex(x, y), radius + MAX_SPEED / TICK_RATE
        return [r for r in self.hollow_regions if abs(r.centre - centre) <= r.radius + reach]

    def solid_parts(self, moving: bool, cut: bool = True) -> list[Ring] | None:
        """Return the outlines of the parts that are not hollow, or None if no part is hollow.

        They are in the contour's frame. If `moving`, what was hollow at the start of the tick is
        left out too. The border of a hollow region moves with the shield for one tick, and must
        not strike a ball there. Without `cut`, a shield that is partly hollow has no solid part.
        """
        if not (self.hollow_regions and (nearby := self.regions_nearby())):
            return None
        x, y, angle, radius, start, stop = _pose(self.data, self.offset)
        old_x, old_y, old_angle = _pose_before(self.data, self.offset)
        poses = [(complex(x, y), cmath.rect(1, angle))]
        travel = math.hypot(x - old_x, y - old_y) + abs(angle - old_angle) * radius
        if moving and travel > _STILL_MM:
            poses.append((complex(old_x, old_y), cmath.rect(1, old_angle)))
        solid = [ring := self.table.points[start:stop]]
        for centre, turn in poses:
            relations = [rings.relation(ring, turn, centre, region.ring) for region in nearby]
            if rings.WITHIN in relations or (any(relations) and not cut):
                return []
            if regions := [region.points for region in compress(nearby, relations)]:
                solid = [part for whole in solid for part in _outside(whole, turn, centre, regions)]
        return None if solid and solid[0] is ring else solid

    def placed(self, with_holes: bool = False) -> Points:
        """Return its outline on the table, and perhaps its holes' points after that."""
        x, y, angle, _, start, stop = _pose(self.data, self.offset)
        stop = start + sum(self.table.lengths[self.row]) if with_holes else stop
        ring = self.table.points[start:stop]
        turned = ring * cmath.rect(1, angle) if angle else ring
        return (turned + complex(x, y)).view(_POINT)


class Shield(HasInternals[ShieldMotion]):
    """A hand or an object. An app may change `solid`, `hollow_regions` and `colour`."""

    def __init__(self, number: int, source: str, colour: Colour) -> None:
        self.id = number
        self.source = source
        self.solid = True  # if False, it is drawn hollow and balls pass through it
        self._colour = colour
        self.is_finger = False  # whether it is the disc of a touch that has no hand
        self.is_mouse = False  # whether its source is a mouse
        self.tag: int | None = None  # the number of a marker on it
        self.angle: float | None = None  # as last reported, if the source can tell
        self._internals = ShieldMotion(number, pack_colour(colour))

    @property
    def colour(self) -> Colour:
        return self._colour

    @colour.setter
    def colour(self, colour: Colour) -> None:
        if colour is not self._colour:  # apps set it in every tick
            self._internals.colour, self._colour = pack_colour(colour), colour

    @property
    def position(self) -> Vec2d:
        motion = self._internals
        return pair_to_vector(_centre(motion.data, motion.offset))

    @property
    def velocity(self) -> Vec2d:
        """In mm/s. It is exactly zero while the outline only jitters."""
        motion = self._internals
        x, y, moving = _velocity(motion.data, motion.offset)
        return pair_to_vector((x, y) if moving else (0.0, 0.0))

    @property
    def outline(self) -> Points:
        return self._internals.placed()

    @property
    def holes(self) -> tuple[Points, ...]:
        motion = self._internals
        outline, *holes = motion.table.lengths[motion.row]
        if not holes:
            return ()
        points, bounds = motion.placed(with_holes=True), accumulate(holes, initial=outline)
        return tuple([points[start:stop] for start, stop in pairwise(bounds)])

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
        motion = self._internals
        return int(_moves(motion.data, motion.offset)[0])

    def is_near(self, start: Point, end: Point, distance: float) -> bool:
        """Return whether it comes within `distance` of a segment or point. Holes count as solid."""
        motion = self._internals
        x, y, angle, radius, first, stop = _pose(motion.data, motion.offset)
        a = complex(start[0] - x, start[1] - y)
        move = 0j if end is start else complex(end[0] - x, end[1] - y) - a
        if abs(a + a + move) - abs(move) > 2 * (radius + distance):
            return False
        turn = cmath.rect(1, -angle)
        return rings.cast(motion.table.points[first:stop], a * turn, move * turn, distance)[0] <= 1


def by_table(shields: Sequence[Shield]) -> Iterator[tuple[ShieldTable, list[int]]]:
    """Yield the table and the rows of each run of shields that share a table."""
    for table, motions in groupby(map(internals, shields), attrgetter("table")):
        yield table, [motion.row for motion in motions]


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
