"""The canvas: every drawing, where it lies, and how drawings merge and come apart."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from shieldwall_server.api import Colour, World

from . import boxes as _boxes
from . import ink
from . import run_length as _runs
from .boxes import Box
from .drawing import Drawing, WetInk
from .ink import Line, Pose, Strand
from .points import Polyline

_SOLID, _AFLOAT = (255, 255, 255), (255, 255, 255, 185)
_TRACED_A_TICK = 8  # strands


class Canvas:
    def __init__(self, world: World, limit: int) -> None:
        self.world = world
        self.limit = limit
        self.cost = 0  # of all its ink
        self.revision = 0  # grows with any change
        self.ink_revision = 0  # grows with any change but a move
        self.numbers = count(1)  # for lines, groups and knots
        # A row for each slot. A free slot's box is NaN, and so meets nothing.
        self.slots: list[Drawing | None] = []
        self.boxes = np.empty((0, 4))
        self.origins = np.empty(0, complex)
        self.groups = np.empty(0, np.int64)
        self.afloat = np.empty(0, bool)  # it may overlap others, and so pushes nothing
        self.held: dict[Drawing, None] = {}
        self.posed: dict[Drawing, None] = {}
        self.frayed: dict[Drawing, None] = {}  # cut, and to be regrouped once it lies still
        self.worn: dict[Drawing, None] = {}  # being erased; its contour still has the erased ink
        self.strays: list[Drawing] = []  # afloat, and nobody is seeing to it yet
        self._free: list[int] = []
        self._wet: list[WetInk] = []
        self._untraced: deque[tuple[Drawing, Strand]] = deque()
        self._contours: dict[int, tuple[_runs.Runs, _runs.Runs]] = {}

    def __iter__(self) -> Iterator[Drawing]:
        return filter(None, self.slots)

    def __len__(self) -> int:
        return len(self.slots) - len(self._free)

    def tick(self) -> None:
        for drawing in list(self.frayed):
            if not (drawing.holder or drawing.pose):
                del self.frayed[drawing]
                if drawing.alive:
                    self.regroup(drawing)
        for wet in self._wet:
            if wet.alive:
                wet.drawing.dry(wet)
        self._wet[:] = [wet for wet in self._wet if wet.alive]
        # Contours of loaded ink are traced ahead of need, so that the first push does not stall.
        for _ in range(min(len(self._untraced), _TRACED_A_TICK)):
            drawing, strand = self._untraced.popleft()
            if drawing.alive:
                _ = strand.rows, strand.columns

    def line(self, points: Polyline, width: float, colour: Colour) -> Line:
        return Line(next(self.numbers), points, width, colour)

    def near(self, box: Box) -> list[Drawing]:
        return self.in_slots(_boxes.meeting(self.boxes, box))

    def in_slots(self, slots: Iterable[int]) -> list[Drawing]:
        return [drawing for slot in slots if (drawing := self.slots[slot])]

    def with_groups(self, drawings: Iterable[Drawing]) -> list[Drawing]:
        found = dict.fromkeys(drawing for drawing in drawings if drawing.alive)
        for group in dict.fromkeys(drawing.group for drawing in found if drawing.group):
            found |= dict.fromkeys(self.in_slots(np.flatnonzero(self.groups == group).tolist()))
        return list(found)

    def under(self, drawings: Sequence[Drawing]) -> list[Drawing]:
        """The other drawings, not afloat, that these overlap."""
        own, box = set(drawings), _boxes.union(drawing.box for drawing in drawings)
        near = self.near(_boxes.grown(box, 2))
        others = [d for d in near if not (d in own or d.pose or self.afloat[d.slot])]
        if not others:
            return []
        rows = _runs.union([drawing.rows for drawing in drawings])
        return [other for other in others if _runs.overlap(rows, other.rows)]

    def crossed(self, strands: Sequence[Strand]) -> list[Drawing]:
        rows = _runs.union([strand.rows for strand in strands])
        box = _boxes.grown(_boxes.union(strand.box for strand in strands), 2)
        near = self.near(box)
        for worn in [other for other in near if other in self.worn]:
            self.fill(worn, worn.strands)
        return [other for other in near if _runs.overlap(rows, other.rows)]

    def contours(self, axis: int) -> tuple[_runs.Runs, _runs.Runs]:
        """The runs of every slot, each about its own origin, and how many each slot has."""
        if axis not in self._contours:
            nothing = np.empty(0, np.int64)
            parts = [drawing.runs(axis) if drawing else nothing for drawing in self.slots]
            self._contours[axis] = np.concatenate(parts), np.array([len(part) for part in parts])
        return self._contours[axis]

    def add(self, strands: Sequence[Strand], group: int = 0, loaded: bool = False) -> Drawing:
        """Make one drawing of strands that are given as they lie on the table."""
        if not self._free:
            self._grow()
        at = ink.rounded(_boxes.centre_of(_boxes.union(strand.box for strand in strands)))
        drawing = self.world.add(Drawing(self.world, at, self._wet))
        drawing.slot = self._free.pop()
        self.slots[drawing.slot] = drawing
        self.set_group([drawing], group)
        self.fill(drawing, [strand.shifted(-at) for strand in strands], wet=not loaded)
        if loaded:
            self._untraced += ((drawing, strand) for strand in drawing.strands)
        return drawing

    def remove(self, drawing: Drawing) -> None:
        slot = drawing.slot
        self.slots[slot], self.boxes[slot] = None, np.nan
        self.groups[slot] = self.afloat[slot] = 0
        self._free.append(slot)
        self.posed.pop(drawing, None)
        self.held.pop(drawing, None)
        self.worn.pop(drawing, None)
        self.cost -= drawing.cost
        drawing.vanish()
        self._ink_changed()

    def fill(
        self,
        drawing: Drawing,
        strands: Sequence[Strand],
        keep_contour: bool = False,
        wet: bool = True,
    ) -> None:
        """Replace its strands, which are given about its origin."""
        if not strands:
            self.remove(drawing)
            return
        self.cost -= drawing.cost
        drawing.fill(strands, keep_contour, wet)
        self.cost += drawing.cost
        self.worn.pop(drawing, None)
        if keep_contour:
            self.worn[drawing] = None
        self.boxes[drawing.slot], self.origins[drawing.slot] = drawing.box, drawing.at
        self._ink_changed(keep_contour)

    def merge(self, strands: Sequence[Strand]) -> Drawing:
        """Add strands that hang together. They merge with what they cross, unless that is held."""
        crossed = self.crossed(strands)
        parts = [other for other in crossed if not other.holder]
        unsettled = any(other.holder or self.afloat[other.slot] for other in crossed)
        if not parts:
            whole = self.add(strands)
        else:
            whole = max(parts, key=lambda part: part.cost)
            if group := max(part.group for part in parts):
                self.set_group(self.with_groups(parts), group)
            joined = [*whole.strands, *(strand.shifted(-whole.at) for strand in strands)]
            for part in (part for part in parts if part is not whole):
                joined += (strand.shifted(part.at - whole.at) for strand in part.strands)
                for seat, tick in part.stamps.items():
                    whole.stamps[seat] = max(whole.stamps.get(seat, 0), tick)
                self.remove(part)
            self._refill(whole, ink.mended(joined))
        if unsettled:
            self.cast_off([whole])
        return whole

    def regroup(self, drawing: Drawing) -> list[Drawing]:
        """Part it into the drawings that still hang together."""
        largest, *others = sorted(ink.clusters(drawing.strands), key=len, reverse=True)
        pieces = [
            self.add([strand.shifted(drawing.at) for strand in other], drawing.group)
            for other in others
        ]
        self._refill(drawing, largest)
        for piece in pieces:
            piece.stamps = dict(drawing.stamps)
        if self.afloat[drawing.slot]:
            self.cast_off(pieces)
        return [drawing, *pieces]

    def slide(self, drawings: Sequence[Drawing], steps: Sequence[complex]) -> None:
        """Each by its own whole millimetres."""
        for drawing, step in zip(drawings, steps, strict=True):
            drawing.slide(step)
        slots, by = np.array([drawing.slot for drawing in drawings], int), np.array(steps, complex)
        self.origins[slots] += by
        self.boxes[slots] += by.repeat(2).view(float).reshape(-1, 4)
        self.revision += 1

    def pose(self, drawing: Drawing, pose: Pose) -> None:
        """Show it turned or scaled. Its strands and its box follow only when it is fixed."""
        drawing.pose, self.posed[drawing] = pose, None
        drawing.show()
        self.revision += 1

    def fix(self, drawing: Drawing, pose: Pose | None = None) -> None:
        """Give its strands a pose for good: this one, or the one that it shows."""
        pose, drawing.pose = pose or drawing.pose or Pose(), None
        self.posed.pop(drawing, None)
        step = ink.rounded(pose.shift)
        if abs(pose.turn - 1) < 1e-9 and abs(pose.shift - step) < 1e-6 and not pose.mirrored:
            self.slide([drawing], [step])
            drawing.show()
            return
        at = ink.rounded(pose.of(_boxes.centre_of(drawing.box)))
        local = Pose(shift=drawing.at).then(pose).then(Pose(shift=-at))
        drawing.at = at
        self.fill(drawing, [strand.posed(local) for strand in drawing.strands])

    def hold(self, drawings: Iterable[Drawing], seat: str) -> None:
        """Lock them for a seat, or with "" let them go."""
        for drawing in drawings:
            drawing.holder = seat
            self.held.pop(drawing, None)
            if seat:
                self.held[drawing] = None

    def set_group(self, drawings: Iterable[Drawing], group: int) -> None:
        for drawing in drawings:
            self.groups[drawing.slot] = drawing.group = group
        self.revision += 1

    def set_afloat(self, drawings: Iterable[Drawing], afloat: bool) -> None:
        for drawing in drawings:
            if self.afloat[drawing.slot] != afloat:
                self.afloat[drawing.slot] = afloat
                drawing.show(_AFLOAT if afloat else _SOLID)
                self.revision += 1

    def cast_off(self, drawings: Sequence[Drawing]) -> None:
        """They may overlap others: each will drift until it lies clear."""
        self.set_afloat(drawings, True)
        self.strays += drawings

    def _refill(self, drawing: Drawing, strands: Sequence[Strand]) -> None:
        """A small drawing gets a new origin at its centre; a large one keeps its looks instead."""
        if len(strands) <= 16:
            step = ink.rounded(_boxes.centre_of(_boxes.union(strand.box for strand in strands)))
            drawing.at += step
            strands = [strand.shifted(-step) for strand in strands]
        self.fill(drawing, strands)

    def _ink_changed(self, keep_contour: bool = False) -> None:
        self.revision += 1
        self.ink_revision += 1
        if not keep_contour:
            self._contours.clear()

    def _grow(self) -> None:
        size, more = len(self.slots), max(len(self.slots) // 4, 32)
        self.slots += [None] * more
        self._free += reversed(range(size, size + more))
        self.boxes = np.concatenate([self.boxes, np.full((more, 4), np.nan)])
        self.origins = np.pad(self.origins, (0, more))
        self.groups, self.afloat = np.pad(self.groups, (0, more)), np.pad(self.afloat, (0, more))
