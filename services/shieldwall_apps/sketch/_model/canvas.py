"""The canvas: it holds all drawings, and adds, moves, merges and splits them."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

import numpy as np

from shieldwall_server.api import Colour, World
from . import aabb, ink, run_length
from .aabb import Box
from .chunk import CHUNK_LINES
from .drawing import AllWetInk, Drawing, bounds
from .ink import UNMOVED, Line, Pose, Strand
from .pacing import paced, spend
from .page import Cover, Page
from .points import Polyline

_SOLID, _FLOATING = (255, 255, 255), (255, 255, 255, 185)
_TRACED_A_TICK = 16  # strands


class Canvas:
    """All drawings. Each has a slot, which is its row in the arrays of boxes and origins."""

    def __init__(self, world: World, limit: int) -> None:
        self.world = world
        self.page = Page(*world.size)
        self.limit = limit
        self.cost = 0  # the points of all its ink
        self.revision = 0  # grows with any change
        self.ink_revision = 0  # increases with any change except a move
        self.numbers = count(1)  # ids for lines, groups and links
        # A free slot's box is NaN, so it intersects nothing.
        self.slots: list[Drawing | None] = []
        self.boxes = np.empty((0, 4))
        self.origins = np.empty(0, complex)
        self.groups = np.empty(0, np.int64)
        self.floating = np.empty(0, bool)  # may overlap others, and pushes nothing
        self.held: dict[Drawing, None] = {}
        self.posed: dict[Drawing, None] = {}
        self.to_split: dict[Drawing, None] = {}  # cut; they are split once they are at rest
        self.erasing: dict[Drawing, None] = {}  # their contours may still include erased ink
        self.unsettled: list[Drawing] = []  # floating, and not yet seen by depenetration
        self._ink_revisions = np.empty(0, np.int64)  # at each slot's last change of strands
        self._free: list[int] = []
        self._wet = AllWetInk(world)
        self._untraced: deque[tuple[Drawing, Strand]] = deque()
        self._contours: dict[int, tuple[run_length.Runs, run_length.Runs]] = {}

    def __iter__(self) -> Iterator[Drawing]:
        return filter(None, self.slots)

    def __len__(self) -> int:
        return len(self.slots) - len(self._free)

    @property
    def load(self) -> float:
        """The microseconds that showing it adds to each tick."""
        return 0.4 * len(self) + self._wet.load

    def tick(self) -> None:
        for drawing in list(self.to_split):
            if not (drawing.holder or drawing.pose):
                del self.to_split[drawing]
                if drawing.alive:
                    self.split(drawing)
        self._wet.tick()
        # Contours of loaded ink are traced ahead of need, so that the first push does not wait.
        for _ in range(min(len(self._untraced), _TRACED_A_TICK)):
            drawing, strand = self._untraced.popleft()
            if drawing.alive:
                _ = strand.rows, strand.columns

    def line(self, points: Polyline, width: float, colour: Colour) -> Line:
        return Line(next(self.numbers), points, width, colour)

    def near(self, box: Box) -> list[Drawing]:
        spend(8 + 0.003 * len(self.slots))
        return self.in_slots(aabb.intersecting(self.boxes, box))

    def in_slots(self, slots: Iterable[int]) -> list[Drawing]:
        return [drawing for slot in slots if (drawing := self.slots[slot])]

    def changed_since(self, ink_revision: int) -> list[Drawing]:
        """Return the drawings whose strands have changed since then."""
        return self.in_slots(np.flatnonzero(self._ink_revisions > ink_revision).tolist())

    def with_groups(self, drawings: Iterable[Drawing]) -> list[Drawing]:
        found = dict.fromkeys(drawing for drawing in paced(drawings, 0.6) if drawing.alive)
        spend(4 + 0.2 * len(found))
        for group in paced(dict.fromkeys(d.group for d in found if d.group), 8):
            found |= dict.fromkeys(self.in_slots(np.flatnonzero(self.groups == group).tolist()))
        return list(found)

    def under(self, drawings: Sequence[Drawing]) -> list[Drawing]:
        """Return the other drawings that these overlap, except floating and moving ones."""
        own, near = set(drawings), self.near(aabb.grown(bounds(drawings), 2))
        others = [d for d in near if not (d in own or d.pose or self.floating[d.slot])]
        spend(0.3 * len(near))
        if not others:
            return []
        rows = run_length.union(drawing.rows for drawing in paced(drawings, 3))
        return [other for other in paced(others, 4) if run_length.overlap(rows, other.rows)]

    def crossed(self, strands: Sequence[Strand]) -> list[Drawing]:
        """Return the drawings whose ink these strands touch."""
        rows = run_length.union(strand.rows for strand in strands)
        box = aabb.grown(aabb.union(strand.box for strand in strands), 2)
        return [drawing for drawing in paced(self.near(box), 12) if drawing.touches(rows, box)]

    def contours(self, axis: int) -> tuple[run_length.Runs, run_length.Runs]:
        """Return the runs of all slots, relative to their origins, and the count for each slot."""
        if axis not in self._contours:
            nothing = np.empty(0, np.int64)
            parts = [d.runs(axis) if d else nothing for d in paced(self.slots, 0.7)]
            spend(0.5 * len(parts))
            self._contours[axis] = np.concatenate(parts), np.array([len(part) for part in parts])
        return self._contours[axis]

    def add(self, strands: Sequence[Strand], group: int = 0, loaded: bool = False) -> Drawing:
        """Add one drawing made of `strands`, which are in table coordinates."""
        if not self._free:
            self._grow()
        at = ink.rounded(aabb.centre_of(aabb.union(strand.box for strand in strands)))
        local = [strand.shifted(-at) for strand in strands]
        spend(25)
        drawing = self.world.add(Drawing(self.world, at, self._wet))
        drawing.slot = self._free.pop()
        self.slots[drawing.slot] = drawing
        self.set_group([drawing], group)
        self._fill(drawing, local, wet=not loaded)
        if loaded:
            self._untraced += ((drawing, strand) for strand in drawing.strands)
        return drawing

    def remove(self, drawing: Drawing) -> None:
        slot = drawing.slot
        self.slots[slot], self.boxes[slot] = None, np.nan
        self.groups[slot] = self.floating[slot] = 0
        self._free.append(slot)
        self.posed.pop(drawing, None)
        self.held.pop(drawing, None)
        self.erasing.pop(drawing, None)
        self.cost -= drawing.cost
        drawing.remove_entities()
        self._contours.clear()
        self._ink_changed()

    def cut(self, drawing: Drawing, removed: Collection[Strand], kept: Sequence[Strand]) -> None:
        """Replace strands by the parts of them that are kept. It must be split afterwards."""
        if len(removed) == len(drawing.strands) and not kept:
            self.remove(drawing)
            return
        self.erasing[drawing] = None
        with self._changing(drawing):
            drawing.change(removed, kept)

    def merge(self, strands: Sequence[Strand]) -> Drawing:
        """Add connected strands, and merge them with the drawings that they cross, unless held."""
        crossed = self.crossed(strands)
        parts = [other for other in crossed if not other.holder]
        unsettled = any(other.holder or self.floating[other.slot] for other in crossed)
        if not parts:
            whole = self.add(strands)
        else:
            whole = max(parts, key=lambda part: part.cost)
            if group := max(part.group for part in parts):
                self.set_group(self.with_groups(parts), group)
            parts.remove(whole)
            added = [strand.shifted(-whole.at) for strand in strands]
            added += (s.shifted(part.at - whole.at) for part in parts for s in part.strands)
            whole.extend_contour(added)
            with self._changing(whole):
                whole.change((), added)
            for part in parts:
                for seat, tick in part.changed_at.items():
                    whole.changed_at[seat] = max(whole.changed_at.get(seat, 0), tick)
                self.remove(part)
            self._reshaped(whole)
        if unsettled or self.page.hides(whole):
            self.mark_unsettled([whole])
        return whole

    def split(self, drawing: Drawing) -> None:
        """Split a drawing into its connected components."""
        _, *others = sorted(ink.clusters(drawing.strands), key=len, reverse=True)
        pieces = [self.add([s.shifted(drawing.at) for s in one], drawing.group) for one in others]
        self.erasing.pop(drawing, None)
        drawing.forget_contour()
        if others:
            with self._changing(drawing):
                drawing.change(dict.fromkeys(strand for one in others for strand in one), ())
        self._reshaped(drawing)
        for piece in pieces:
            piece.changed_at = dict(drawing.changed_at)
        if self.floating[drawing.slot]:
            self.mark_unsettled(pieces)

    def slide(self, drawings: Sequence[Drawing], steps: Sequence[complex]) -> None:
        """Translate each drawing by its step, which is in whole millimetres."""
        for drawing, step in zip(drawings, steps, strict=True):
            drawing.slide(step)
        spend(10 + 0.3 * len(drawings))
        slots, by = np.array([drawing.slot for drawing in drawings], int), np.array(steps, complex)
        self.origins[slots] += by
        self.boxes[slots] += by.repeat(2).view(float).reshape(-1, 4)
        self.revision += 1

    def pose(self, drawing: Drawing, pose: Pose) -> None:
        """Show a drawing in a pose. Its strands and its box do not change until `apply_pose`."""
        drawing.pose, self.posed[drawing] = pose, None
        drawing.show()
        self.revision += 1

    def apply_pose(self, drawing: Drawing, pose: Pose | None = None) -> None:
        """Transform a drawing's strands by `pose`, or else by the pose in which it is shown."""
        pose, drawing.pose = pose or drawing.pose or UNMOVED, None
        self.posed.pop(drawing, None)
        spend(20)
        step = ink.rounded(pose.shift)
        if abs(pose.turn - 1) < 1e-9 and abs(pose.shift - step) < 1e-6 and not pose.mirrored:
            self.slide([drawing], [step])
            drawing.show()
            return
        at = ink.rounded(pose.of(aabb.centre_of(drawing.box)))
        local = Pose(shift=drawing.at).then(pose).then(Pose(shift=-at))
        drawing.at = at
        self._fill(drawing, [strand.posed(local) for strand in drawing.strands])

    def hold(self, drawings: Iterable[Drawing], seat: str) -> None:
        """Lock drawings for a seat, or unlock them if `seat` is ""."""
        for drawing in paced(drawings, 1):
            drawing.holder = seat
            self.held.pop(drawing, None)
            if seat:
                self.held[drawing] = None
        self.revision += 1

    def set_group(self, drawings: Iterable[Drawing], group: int) -> None:
        for drawing in paced(drawings, 3):
            self.groups[drawing.slot] = drawing.group = group
        self.revision += 1

    def set_floating(self, drawings: Iterable[Drawing], floating: bool) -> None:
        for drawing in paced(drawings, 2):
            if self.floating[drawing.slot] != floating:
                self.floating[drawing.slot] = floating
                drawing.show(_FLOATING if floating else _SOLID)
                self.revision += 1

    def mark_unsettled(self, drawings: Sequence[Drawing]) -> None:
        """Mark drawings that may overlap others, so that depenetration moves them clear."""
        self.set_floating(drawings, True)
        self.unsettled += drawings

    def set_covers(self, covers: Sequence[Cover]) -> None:
        """Change the page's covers, and let resting drawings move out from under the new ones."""
        new = [cover for cover in covers if cover not in self.page.covers]
        if new or len(covers) != len(self.page.covers):
            self.page.covers = covers
        for cover in new:
            resting = [d for d in self.near(cover.box) if not (d.holder or d.pose)]
            self.mark_unsettled([d for d in paced(resting, 12) if d.touches(cover.rows, cover.box)])

    def _fill(self, drawing: Drawing, strands: Sequence[Strand], wet: bool = True) -> None:
        """Replace a drawing's strands. The new ones are relative to its origin."""
        with self._changing(drawing):
            drawing.fill(strands, wet)
        self._contours.clear()

    def _reshaped(self, drawing: Drawing) -> None:
        """Note a new contour. Only a small drawing is recentred, since that changes its looks."""
        self._contours.clear()
        step = ink.rounded(aabb.centre_of(drawing.box) - drawing.at)
        if step and len(drawing.strands) <= CHUNK_LINES:
            drawing.at += step
            self._fill(drawing, [strand.shifted(-step) for strand in drawing.strands])

    @contextmanager
    def _changing(self, drawing: Drawing) -> Iterator[None]:
        """Bring the canvas's totals and arrays up to date after a drawing's strands change."""
        before = drawing.cost
        yield
        self.cost += drawing.cost - before
        self.boxes[drawing.slot], self.origins[drawing.slot] = drawing.box, drawing.at
        self._ink_changed()
        self._ink_revisions[drawing.slot] = self.ink_revision

    def _ink_changed(self) -> None:
        self.revision += 1
        self.ink_revision += 1

    def _grow(self) -> None:
        size, more = len(self.slots), max(len(self.slots) // 4, 32)
        self.slots += [None] * more
        self._free += reversed(range(size, size + more))
        self.boxes = np.concatenate([self.boxes, np.full((more, 4), np.nan)])
        self.origins = np.pad(self.origins, (0, more))
        self.groups = np.pad(self.groups, (0, more))
        self._ink_revisions = np.pad(self._ink_revisions, (0, more))
        self.floating = np.pad(self.floating, (0, more))
