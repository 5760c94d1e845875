"""A drawing: a set of strands that moves as one, and the entities that show it."""

import cmath
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely

from shieldwall_server.api import Colour, Entity, World
from . import aabb, run_length
from .aabb import Box
from .chunk import CHUNK_LINES, ONLY_CHUNK, Chunk, key_of
from .ink import UNMOVED, Pose, Strand, coalesced
from .pacing import cached, paced, spend
from .points import Polyline, to_complex, to_points

INK_LAYER = 20
# Ticks without a change, before displays are asked to fetch a look. A slow display must draw a
# frame meanwhile, or it keeps the old look and shows that in the new pose.
_QUIET_TICKS = 9
_MAX_EMPTY_AREA = 80.0  # mm²; no other drawing fits into an empty area of this size
_WET_TICKS = 30
_ENTITY_COST = 9.0  # microseconds, to change an entity and its row in the snapshot
_WET_STRAND_COST = 16.0  # microseconds in each snapshot
_MAX_WET_POINTS, _MAX_WET_STRANDS = 6000, 100  # on the whole canvas


class ChunkEntity(Entity):
    """An entity that shows one more chunk of a large drawing."""

    kind = "ink"


class WetInk(Entity):
    """A new look that is sent in snapshots until displays have fetched it, to avoid flicker."""

    kind = "ink"
    live = True

    def __init__(self, drawing: "Drawing", key: int, chunk: Chunk) -> None:
        super().__init__(chunk.look, layer=INK_LAYER + 1)
        self.drawing, self.key, self.chunk = drawing, key, chunk
        self.age = 0


class AllWetInk:
    """The wet ink of a canvas, which is limited so that snapshots stay small."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._entities: dict[WetInk, None] = {}
        self._cost = self._strands = 0

    @property
    def load(self) -> float:
        """The microseconds that it adds to each snapshot."""
        return _WET_STRAND_COST * self._strands

    def add(self, drawing: "Drawing", key: int, chunk: Chunk) -> WetInk | None:
        """Show a chunk as wet ink, unless that is over the limit."""
        cost, strands = self._cost + chunk.cost, self._strands + len(chunk.strands)
        if cost > _MAX_WET_POINTS or strands > _MAX_WET_STRANDS:
            return None
        self._cost, self._strands = cost, strands
        wet = self._world.add(WetInk(drawing, key, chunk))
        self._entities[wet] = None
        return wet

    def remove(self, wet: WetInk) -> None:
        self._cost -= wet.chunk.cost
        self._strands -= len(wet.chunk.strands)
        self._world.remove(wet)
        del self._entities[wet]

    def tick(self) -> None:
        for wet in list(self._entities):
            wet.drawing.dry(wet)


class Drawing(Entity):
    """Strands that move as one. Their origin, `at`, is in whole mm. Only the canvas changes it."""

    kind = "drawing"

    def __init__(self, world: World, at: complex, wet: AllWetInk) -> None:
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
        self._chunks: dict[int, Chunk] = {}  # in the order of their keys
        self._more: list[Entity] = []  # for all chunks but the first
        self._runs: list[run_length.Runs | None] = [None, None]

    def details(self) -> dict[str, Any]:
        return {
            "strands": len(self.strands),
            "length": round(self.length, 3),
            "group": self.group or None,
            "held_by": self.holder or None,
        }

    @cached
    def box(self) -> Box:
        return aabb.shifted(self._box, self.at)

    @property
    def placed(self) -> list[Strand]:
        """Its strands in table coordinates."""
        pose = Pose(shift=self.at).then(self.pose or UNMOVED)
        return [strand.posed(pose) for strand in self.strands]

    @property
    def rows(self) -> run_length.Runs:
        """Its runs along x, in table coordinates."""
        return run_length.moved(self.runs(0), self.at)

    @cached
    def solid_hull(self) -> Polyline | None:
        """Its convex hull relative to `at`, or None if another drawing could fit inside that."""
        spend(120 + 0.3 * self.cost)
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
        local = aabb.shifted(box, -self.at)
        if len(self.strands) <= CHUNK_LINES:
            return [strand for strand in self.strands if aabb.intersects(strand.box, local)]
        rows = aabb.intersecting(self._strand_boxes, local)
        return [self.strands[row] for row in rows]

    def touches(self, rows: run_length.Runs, box: Box) -> bool:
        """Return whether its ink shares a cell with runs on the table, which lie in `box`."""
        local, near = run_length.moved(rows, -self.at), paced(self.strands_in(box), 3)
        return any(run_length.overlap(local, strand.rows) for strand in near)

    def fill(self, strands: Sequence[Strand], wet: bool = True) -> None:
        """Replace all strands."""
        changed: dict[int, list[Strand]] = {key: [] for key in self._chunks}
        for strand in strands:
            key = key_of(strand) if len(strands) > CHUNK_LINES else ONLY_CHUNK
            changed.setdefault(key, []).append(strand)
        self._replace_chunks(changed, wet)
        self.forget_contour()
        self.show()

    def change(self, removed: Collection[Strand], added: Sequence[Strand]) -> None:
        """Replace some strands, but not all. The contour stays as it was."""
        count = len(self.strands)
        if min(count, count - len(removed) + len(added)) <= CHUNK_LINES:
            runs = self._runs
            self.fill(coalesced([*(s for s in self.strands if s not in removed), *added]))
            self._runs = runs
            return
        changed: dict[int, list[Strand]] = {}
        for key in paced(dict.fromkeys(map(key_of, chain(removed, added))), 12):
            before = self._chunks[key].strands if key in self._chunks else ()
            changed[key] = [strand for strand in before if strand not in removed]
        for strand in added:
            changed[key_of(strand)].append(strand)
        self._replace_chunks({key: coalesced(strands) for key, strands in changed.items()}, True)

    def extend_contour(self, strands: Sequence[Strand]) -> None:
        """Add new strands to the contour, which costs less than tracing all again."""
        for axis, runs in enumerate(self._runs):
            if runs is not None:
                parts = (strand.columns if axis else strand.rows for strand in strands)
                self._runs[axis] = run_length.union([runs, *parts])

    def forget_contour(self) -> None:
        self._runs = [None, None]
        vars(self).pop("solid_hull", None)

    def show(self, tint: Colour | None = None) -> None:
        """Update the position, angle, scale and tint of its entities."""
        spend(2 * _ENTITY_COST * len(self._chunks))
        self.tint = tint or self.tint
        self._place(self, *self._more, *self._wet.values())

    def slide(self, by: complex) -> None:
        spend(_ENTITY_COST * len(self._chunks))
        self.at = at = self.at + by
        vars(self).pop("box", None)
        at = self.pose.of(at) if self.pose else at
        for entity in (self, *self._more, *self._wet.values()):
            entity.position = at.real, at.imag

    def remove_entities(self) -> None:
        spend(_ENTITY_COST * len(self._chunks))
        for entity in (self, *self._more):
            self._world.remove(entity)
        while self._wet:
            self._all_wet.remove(self._wet.popitem()[1])

    def dry(self, wet: WetInk) -> None:
        """Age the wet ink by one tick, and replace it with a cached look when that is due."""
        wet.age += 1
        if wet.age == _QUIET_TICKS:
            self._assign_looks()
        elif wet.age == _WET_TICKS:
            self._all_wet.remove(self._wet.pop(wet.key))

    def _replace_chunks(self, changed: Mapping[int, Sequence[Strand]], wet: bool) -> None:
        """Give chunks new strands, or none. Displays see all of the change in the same tick."""
        new = {key: Chunk(strands) for key, strands in changed.items() if strands}
        kept = {key: chunk for key, chunk in self._chunks.items() if key not in changed}
        self._chunks = dict(sorted((kept | new).items()))
        chunks = self._chunks.values()
        spend(30 + 5 * len(chunks) + 2 * _ENTITY_COST * len(changed))
        self.strands, self.encoded = tuple(chain(*[chunk.strands for chunk in chunks])), None
        self.cost = sum([chunk.cost for chunk in chunks])
        self.length = sum([chunk.length for chunk in chunks])
        self._box = aabb.union([chunk.box for chunk in chunks])
        if len(self.strands) > CHUNK_LINES:
            self._strand_boxes = np.concatenate([chunk.boxes for chunk in chunks])
        vars(self).pop("box", None)
        vars(self).pop("solid_hull", None)
        for key in changed:
            if key in self._wet:
                self._all_wet.remove(self._wet.pop(key))
            if wet and key in new and (entity := self._all_wet.add(self, key, new[key])):
                self._wet[key] = entity
                self._place(entity)
        self._assign_looks()

    def _place(self, *entities: Entity) -> None:
        at = self.pose.of(self.at) if self.pose else self.at
        size, angle = cmath.polar(self.pose.turn) if self.pose else (1.0, 0.0)
        for entity in entities:
            entity.position, entity.angle, entity.scale = (at.real, at.imag), angle, (size, size)
            entity.tint = self.tint

    def _assign_looks(self) -> None:
        while len(self._more) + 1 < len(self._chunks):
            self._more.append(self._world.add(ChunkEntity(layer=INK_LAYER)))
            self._place(self._more[-1])
        while len(self._more) + 1 > len(self._chunks):
            self._world.remove(self._more.pop())
        for entity, (key, chunk) in zip((self, *self._more), self._chunks.items(), strict=True):
            changing = key in self._wet and self._wet[key].age < _QUIET_TICKS
            if entity.look is not (look := None if changing else chunk.look):
                entity.look = look


def bounds(drawings: Sequence[Drawing]) -> Box:
    boxes = [drawing.box for drawing in paced(drawings, 1)]
    spend(4 + 0.6 * len(boxes))
    return aabb.union(boxes)
