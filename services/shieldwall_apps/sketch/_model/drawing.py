"""A drawing: a set of strands that moves as one, and the entities that show it."""

import cmath
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from shieldwall_server.api import Colour, Entity, Look, World

from . import boxes as _boxes
from . import run_length as _runs
from .boxes import Box
from .ink import Pose, Strand
from .points import Polyline, to_complex, to_points

INK_LAYER = 20
_SHEET = 16  # lines in one look, so that a change to a large drawing sends displays little
_QUIET_TICKS = 3  # without a change, before displays are asked to fetch a look
_NOOK = 80.0  # mm² of bare paper that no other drawing could get into
_WET_TICKS = 24
_MOST_WET = 6000  # points, on the whole canvas


class Sheet(Entity):
    """A further look of a large drawing."""

    kind = "ink"


class WetInk(Entity):
    """A new look, sent in snapshots until displays have fetched it: so ink never blinks."""

    kind = "ink"
    live = True

    def __init__(self, drawing: "Drawing") -> None:
        super().__init__(layer=INK_LAYER + 1)
        self.drawing = drawing
        self.age = self.cost = 0


class Drawing(Entity):
    """Its strands lie about `at`, a whole number of millimetres. Only the canvas changes it."""

    kind = "drawing"

    def __init__(self, world: World, at: complex, wet: list[WetInk]) -> None:
        super().__init__(at=(at.real, at.imag), layer=INK_LAYER)
        self.at = at
        self.slot = 0  # its row in the canvas's arrays
        self.group = 0  # 0 for none
        self.holder = ""  # the seat that has it in hand
        self.stamps: dict[str, int] = {}  # the tick at which each seat last changed or moved it
        self.pose: Pose | None = None  # a turn in progress, which its strands do not have yet
        self.strands: tuple[Strand, ...] = ()
        self.cost = 0
        self.length = 0.0
        self.encoded: bytes | None = None
        self._world = world
        self._all_wet = wet
        self._wet: dict[int, WetInk] = {}
        self._looks: dict[int, tuple[list[Strand], Look]] = {}
        self._sheets: list[Entity] = []
        self._runs: list[_runs.Runs | None] = [None, None]

    def details(self) -> dict[str, Any]:
        return {
            "strands": len(self.strands),
            "length": round(self.length, 3),
            "group": self.group or None,
            "held_by": self.holder or None,
        }

    @property
    def box(self) -> Box:
        return _boxes.shifted(self._box, self.at)

    @property
    def placed(self) -> list[Strand]:
        """Its strands as they lie on the table."""
        pose = Pose(shift=self.at).then(self.pose or Pose())
        return [strand.posed(pose) for strand in self.strands]

    @property
    def rows(self) -> _runs.Runs:
        """On the table."""
        return _runs.moved(self.runs(0), self.at)

    @cached_property
    def blot(self) -> Polyline | None:
        """Its convex outline about `at`, if it is too small or dense for anything to fit into."""
        points = np.concatenate([strand.points for strand in self.strands])
        outline = shapely.LineString(to_points(points)).convex_hull
        starts, ends = _runs.unpack(self.runs(0))
        rim = outline.length * (self.strands[0].width / 2 + _runs.MARGIN)
        bare = outline.area + rim - (ends - starts).sum()
        if outline.area < 1 or bare > max(_NOOK, 0.1 * outline.area):
            return None
        return to_complex(shapely.get_coordinates(outline.simplify(0.4)))

    def runs(self, axis: int) -> _runs.Runs:
        """Along x (0) or y (1), about `at`."""
        if (runs := self._runs[axis]) is None:
            parts = [strand.columns if axis else strand.rows for strand in self.strands]
            runs = self._runs[axis] = _runs.union(parts) if len(parts) > 1 else parts[0]
        return runs

    def strands_in(self, box: Box) -> list[Strand]:
        return [
            self.strands[row]
            for row in _boxes.meeting(self._strand_boxes, _boxes.shifted(box, -self.at))
        ]

    def fill(self, strands: Sequence[Strand], keep_contour: bool = False, wet: bool = True) -> None:
        self.strands, self.encoded = tuple(strands), None
        vars(self).pop("blot", None)
        self.cost = sum(strand.cost for strand in strands)
        self.length = sum(strand.length for strand in strands)
        boxes = [strand.box for strand in strands]
        self._box, self._strand_boxes = _boxes.union(boxes), np.array(boxes)
        if not keep_contour:
            self._runs = [None, None]
        sheets: dict[int, list[Strand]] = {}
        for strand in strands:
            key = strand.line.number // _SHEET if len(strands) > _SHEET else -1
            sheets.setdefault(key, []).append(strand)
        before, self._looks = self._looks, {}
        for key, sheet in sheets.items():
            if key in before and before[key][0] == sheet:
                self._looks[key] = before.pop(key)
            else:
                self._looks[key] = sheet, Look(*(strand.part for strand in sheet))
                self._moisten(key, wet)
        for key in before.keys() - self._looks.keys():
            self._moisten(key, False)
        self._deal_looks()
        self.show()

    def show(self, tint: Colour | None = None) -> None:
        """Put its entities where it is."""
        at = self.pose.of(self.at) if self.pose else self.at
        size, angle = cmath.polar(self.pose.turn) if self.pose else (1.0, 0.0)
        for entity in (self, *self._sheets, *self._wet.values()):
            entity.position, entity.angle, entity.scale = (at.real, at.imag), angle, (size, size)
            entity.tint = tint or self.tint

    def slide(self, by: complex) -> None:
        self.at = at = self.at + by
        if self._sheets or self._wet or self.pose:
            self.show()
        else:
            self.position = at.real, at.imag

    def vanish(self) -> None:
        for entity in (self, *self._sheets, *self._wet.values()):
            self._world.remove(entity)

    def dry(self, wet: WetInk) -> None:
        """Once a tick."""
        wet.age += 1
        if wet.age == _QUIET_TICKS:
            self._deal_looks()
        elif wet.age == _WET_TICKS:
            self._world.remove(wet)
            self._wet = {key: other for key, other in self._wet.items() if other is not wet}

    def _moisten(self, key: int, wanted: bool) -> None:
        cost = sum(strand.cost for strand in self._looks[key][0]) if wanted else 0
        wet = self._wet.pop(key, None)
        others = (other.cost for other in self._all_wet if other.alive and other is not wet)
        if wanted and cost + sum(others) <= _MOST_WET:
            if wet is None:
                wet = self._world.add(WetInk(self))
                self._all_wet.append(wet)
            wet.look, wet.age, wet.cost = self._looks[key][1], 0, cost
            self._wet[key] = wet
        elif wet:
            self._world.remove(wet)

    def _deal_looks(self) -> None:
        while len(self._sheets) + 1 < len(self._looks):
            self._sheets.append(self._world.add(Sheet(layer=INK_LAYER)))
        while len(self._sheets) + 1 > len(self._looks):
            self._world.remove(self._sheets.pop())
        for entity, (key, (_, look)) in zip(
            (self, *self._sheets), self._looks.items(), strict=True
        ):
            changing = key in self._wet and self._wet[key].age < _QUIET_TICKS
            entity.look = None if changing else look
