"""A drawing: a set of strands that moves as one, and the entities that show it."""

import cmath
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from shieldwall_server.api import Colour, Entity, Look, World
from . import aabb, run_length
from .aabb import Box
from .ink import Pose, Strand
from .points import Polyline, to_complex, to_points

INK_LAYER = 20
_CHUNK_LINES = 16  # lines in one look, so that a change to a large drawing sends displays little
_QUIET_TICKS = 3  # without a change, before displays are asked to fetch a look
_MAX_EMPTY_AREA = 80.0  # mm²; no other drawing fits into an empty area of this size
_WET_TICKS = 24
_MAX_WET_POINTS = 6000  # points, on the whole canvas


class Chunk(Entity):
    """An entity that shows one more look of a large drawing."""

    kind = "ink"


class WetInk(Entity):
    """A new look that is sent in snapshots until displays have fetched it, to avoid flicker."""

    kind = "ink"
    live = True

    def __init__(self, drawing: "Drawing") -> None:
        super().__init__(layer=INK_LAYER + 1)
        self.drawing = drawing
        self.age = self.cost = 0


class Drawing(Entity):
    """Strands that move as one. Their origin, `at`, is in whole mm. Only the canvas changes it."""

    kind = "drawing"

    def __init__(self, world: World, at: complex, wet: list[WetInk]) -> None:
        super().__init__(at=(at.real, at.imag), layer=INK_LAYER)
        self.at = at
        self.slot = 0  # its row in the canvas's arrays
        self.group = 0  # 0 for none
        self.holder = ""  # the seat that holds it
        self.changed_at: dict[str, int] = {}  # the tick at which each seat last changed or moved it
        self.pose: Pose | None = None  # shown, but not yet applied to its strands
        self.strands: tuple[Strand, ...] = ()
        self.cost = 0
        self.length = 0.0
        self.encoded: bytes | None = None
        self._world = world
        self._all_wet = wet
        self._wet: dict[int, WetInk] = {}
        self._looks: dict[int, tuple[list[Strand], Look]] = {}
        self._chunks: list[Entity] = []
        self._runs: list[run_length.Runs | None] = [None, None]

    def details(self) -> dict[str, Any]:
        return {
            "strands": len(self.strands),
            "length": round(self.length, 3),
            "group": self.group or None,
            "held_by": self.holder or None,
        }

    @property
    def box(self) -> Box:
        return aabb.shifted(self._box, self.at)

    @property
    def placed(self) -> list[Strand]:
        """Its strands in table coordinates."""
        pose = Pose(shift=self.at).then(self.pose or Pose())
        return [strand.posed(pose) for strand in self.strands]

    @property
    def rows(self) -> run_length.Runs:
        """Its runs along x, in table coordinates."""
        return run_length.moved(self.runs(0), self.at)

    @cached_property
    def solid_hull(self) -> Polyline | None:
        """Its convex hull relative to `at`, or None if another drawing could fit inside that."""
        points = np.concatenate([strand.points for strand in self.strands])
        outline = shapely.LineString(to_points(points)).convex_hull
        starts, ends = run_length.unpack(self.runs(0))
        rim = outline.length * (self.strands[0].width / 2 + run_length.MARGIN)
        empty_area = outline.area + rim - (ends - starts).sum()
        if outline.area < 1 or empty_area > max(_MAX_EMPTY_AREA, 0.1 * outline.area):
            return None
        return to_complex(shapely.get_coordinates(outline.simplify(0.4)))

    def runs(self, axis: int) -> run_length.Runs:
        """Return its runs along x (0) or y (1), relative to `at`."""
        if (runs := self._runs[axis]) is None:
            parts = [strand.columns if axis else strand.rows for strand in self.strands]
            runs = self._runs[axis] = run_length.union(parts) if len(parts) > 1 else parts[0]
        return runs

    def strands_in(self, box: Box) -> list[Strand]:
        rows = aabb.intersecting(self._strand_boxes, aabb.shifted(box, -self.at))
        return [self.strands[row] for row in rows]

    def fill(self, strands: Sequence[Strand], keep_contour: bool = False, wet: bool = True) -> None:
        self.strands, self.encoded = tuple(strands), None
        vars(self).pop("solid_hull", None)
        self.cost = sum(strand.cost for strand in strands)
        self.length = sum(strand.length for strand in strands)
        boxes = [strand.box for strand in strands]
        self._box, self._strand_boxes = aabb.union(boxes), np.array(boxes)
        if not keep_contour:
            self._runs = [None, None]
        chunks: dict[int, list[Strand]] = {}
        for strand in strands:
            key = strand.line.number // _CHUNK_LINES if len(strands) > _CHUNK_LINES else -1
            chunks.setdefault(key, []).append(strand)
        before, self._looks = self._looks, {}
        for key, chunk in chunks.items():
            if key in before and before[key][0] == chunk:
                self._looks[key] = before.pop(key)
            else:
                self._looks[key] = chunk, Look(*(strand.part for strand in chunk))
                self._set_wet(key, wet)
        for key in before.keys() - self._looks.keys():
            self._set_wet(key, False)
        self._assign_looks()
        self.show()

    def show(self, tint: Colour | None = None) -> None:
        """Update the position, angle, scale and tint of its entities."""
        at = self.pose.of(self.at) if self.pose else self.at
        size, angle = cmath.polar(self.pose.turn) if self.pose else (1.0, 0.0)
        for entity in (self, *self._chunks, *self._wet.values()):
            entity.position, entity.angle, entity.scale = (at.real, at.imag), angle, (size, size)
            entity.tint = tint or self.tint

    def slide(self, by: complex) -> None:
        self.at = at = self.at + by
        if self._chunks or self._wet or self.pose:
            self.show()
        else:
            self.position = at.real, at.imag

    def remove_entities(self) -> None:
        for entity in (self, *self._chunks, *self._wet.values()):
            self._world.remove(entity)

    def dry(self, wet: WetInk) -> None:
        """Age the wet ink by one tick, and replace it with a cached look when that is due."""
        wet.age += 1
        if wet.age == _QUIET_TICKS:
            self._assign_looks()
        elif wet.age == _WET_TICKS:
            self._world.remove(wet)
            self._wet = {key: other for key, other in self._wet.items() if other is not wet}

    def _set_wet(self, key: int, wanted: bool) -> None:
        cost = sum(strand.cost for strand in self._looks[key][0]) if wanted else 0
        wet = self._wet.pop(key, None)
        others = (other.cost for other in self._all_wet if other.alive and other is not wet)
        if wanted and cost + sum(others) <= _MAX_WET_POINTS:
            if wet is None:
                wet = self._world.add(WetInk(self))
                self._all_wet.append(wet)
            wet.look, wet.age, wet.cost = self._looks[key][1], 0, cost
            self._wet[key] = wet
        elif wet:
            self._world.remove(wet)

    def _assign_looks(self) -> None:
        while len(self._chunks) + 1 < len(self._looks):
            self._chunks.append(self._world.add(Chunk(layer=INK_LAYER)))
        while len(self._chunks) + 1 > len(self._looks):
            self._world.remove(self._chunks.pop())
        entities = self, *self._chunks
        for entity, (key, (_, look)) in zip(entities, self._looks.items(), strict=True):
            changing = key in self._wet and self._wet[key].age < _QUIET_TICKS
            entity.look = None if changing else look
