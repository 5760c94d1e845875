"""Undo and redo for one seat, on a canvas that others change too.

A step names ink by its line and stretch, not by drawing, so it finds that ink wherever others have
since moved, merged or cut it. It puts a drawing back only if no other seat has handled it since.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from . import ink
from .canvas import Canvas
from .drawing import Drawing
from .ink import Line, Pose, Strand, Strands

_DEPTH = 200
_Index = dict[Line, list[tuple[Drawing, Strand]]]


@dataclass(frozen=True, slots=True)
class _Place:
    strand: Strand  # one of the drawing's, by which it is found again
    at: complex
    group: int
    stamps: dict[str, int]


@dataclass(frozen=True)
class Scrap:
    """Ink that left one drawing, as it lay on the table."""

    strands: Strands
    group: int


@dataclass(eq=False)
class Step:
    """What one gesture did. It enters its history with the first thing that it records."""

    history: "History"
    tick: int
    apart: bool = False  # whether its ink is whole drawings, which merge with nothing
    creates: bool = False  # whether its ink is new
    open: bool = False  # whether the gesture is still going on
    listed: bool = False
    added: Strands = field(default_factory=list)
    taken: list[Scrap] = field(default_factory=list)
    places: dict[Drawing, _Place] = field(default_factory=dict)
    withdrawn: list[Line] = field(default_factory=list)

    @property
    def is_latest(self) -> bool:
        return bool(self.history.done) and self.history.done[-1] is self

    def handle(self, drawings: Iterable[Drawing]) -> None:
        """Call it before moving or grouping them."""
        places, seat, tick = self.places, self.history.seat, self.history.canvas.world.tick
        for drawing in drawings:
            if drawing not in places:
                stamps = drawing.stamps.copy()
                places[drawing] = _Place(drawing.strands[0], drawing.at, drawing.group, stamps)
            drawing.stamps[seat] = tick
        if places:
            self._enlist()

    def add(self, strands: Sequence[Strand], drawing: Drawing) -> None:
        self.added += strands
        self._stamp(drawing)

    def take(self, strands: Sequence[Strand], drawing: Drawing) -> None:
        """The strands are about the drawing's origin."""
        self.taken.append(Scrap([s.shifted(drawing.at) for s in strands], drawing.group))
        self._stamp(drawing)

    def _stamp(self, drawing: Drawing) -> None:
        drawing.stamps[self.history.seat] = self.history.canvas.world.tick
        self._enlist()

    def _enlist(self) -> None:
        if not self.listed:
            self.listed = True
            self.history.done.append(self)
            self.history.undone.clear()


class History:
    def __init__(self, canvas: Canvas, seat: str) -> None:
        self.canvas, self.seat = canvas, seat
        self.done: deque[Step] = deque(maxlen=_DEPTH)
        self.undone: deque[Step] = deque(maxlen=_DEPTH)

    def begin(self, *, apart: bool = False, creates: bool = False, open: bool = False) -> Step:
        return Step(self, self.canvas.world.tick, apart, creates, open)

    @property
    def cost_of_redo(self) -> int:
        scraps = self.undone[-1].taken if self.undone else []
        return sum(strand.cost for scrap in scraps for strand in scrap.strands)

    def undo(self) -> bool:
        """False if nothing changed."""
        return self._reverse(self.done, self.undone)

    def redo(self) -> bool:
        return self._reverse(self.undone, self.done)

    def _reverse(self, source: deque[Step], target: deque[Step]) -> bool:
        if not source or source[-1].open:
            return False
        step, canvas = source[-1], self.canvas
        index = self._index(step)
        lines = [strand.line for strand in step.added]
        lines += [strand.line for scrap in step.taken for strand in scrap.strands]
        involved = [drawing for line in lines for drawing, _ in index[line]]
        involved += [drawing for drawing, _, _ in self._restorable(step, index)]
        if any(drawing.holder for drawing in involved):
            return False  # it can be undone once that is let go
        source.pop()
        revision = canvas.revision
        back = Step(self, canvas.world.tick, step.apart, step.creates, listed=True)
        self._take_away(step, index, back)
        self._bring_back(step, index, back)
        if step.places:
            self._put_back(step, back)
        if back.added or back.taken or back.places or back.withdrawn:
            target.append(back)
        return canvas.revision != revision

    def _index(self, step: Step) -> _Index:
        """Where the step's lines are now."""
        strands = [*step.added, *(place.strand for place in step.places.values())]
        strands += [strand for scrap in step.taken for strand in scrap.strands]
        index: _Index = {strand.line: [] for strand in strands}
        for drawing in self.canvas:
            for strand in drawing.strands:
                if strand.line in index:
                    index[strand.line].append((drawing, strand))
        return index

    def _take_away(self, step: Step, index: _Index, back: Step) -> None:
        spans: dict[Line, list[tuple[float, float]]] = {}
        for strand in ink.mended(step.added):
            spans.setdefault(strand.line, []).append((strand.start, strand.end))
        for drawing in dict.fromkeys(drawing for line in spans for drawing, _ in index[line]):
            parts = [strand.without(spans.get(strand.line, ())) for strand in drawing.strands]
            if taken := [strand for _, lost in parts for strand in lost]:
                back.take(taken, drawing)
                self.canvas.fill(drawing, [strand for kept, _ in parts for strand in kept])
                if drawing.alive:
                    self.canvas.regroup(drawing)
        if step.creates:
            back.withdrawn = list(spans)
            for line in spans:
                line.shelf = []

    def _bring_back(self, step: Step, index: _Index, back: Step) -> None:
        canvas, scraps = self.canvas, list(step.taken)
        for line in step.withdrawn:
            scraps.append(Scrap(line.shelf or [], 0))
            line.shelf = None
        groups: dict[Line, int] = {}
        loose: Strands = []
        for scrap in scraps:
            strands: Strands = []
            for strand in scrap.strands:
                (strands if strand.line.shelf is None else strand.line.shelf).append(strand)
                groups.setdefault(strand.line, scrap.group)
            if not step.apart:
                loose += strands
            elif strands:
                drawing = canvas.add(strands, scrap.group)
                canvas.cast_off([drawing])
                back.add(strands, drawing)
        for cluster in ink.clusters([_beside(strand, index) for strand in ink.mended(loose)]):
            drawing = canvas.merge(cluster)
            if not drawing.group:
                canvas.set_group([drawing], groups[cluster[0].line])
            back.add(cluster, drawing)

    def _restorable(self, step: Step, index: _Index) -> list[tuple[Drawing, Pose, _Place]]:
        """The drawings that no other seat has handled since, each with its way back."""

        def taken_over(drawing: Drawing) -> bool:
            stamps = drawing.stamps.items()
            return any(seat != self.seat and tick >= step.tick for seat, tick in stamps)

        groups = {drawing.group for drawing in self.canvas if drawing.group and taken_over(drawing)}
        found: dict[Drawing, tuple[Drawing, Pose, _Place]] = {}
        for place in step.places.values():
            then = place.strand.shifted(place.at)
            for drawing, strand in index[then.line]:
                same = strand.start < then.end and then.start < strand.end
                if same and not (taken_over(drawing) or drawing.group in groups):
                    way = strand.shifted(drawing.at).pose.inverse().then(then.pose)
                    found.setdefault(drawing, (drawing, way, place))
        return list(found.values())

    def _put_back(self, step: Step, back: Step) -> None:
        found = self._restorable(step, self._index(step))
        back.handle(drawing for drawing, _, _ in found)
        for drawing, way, place in found:
            self.canvas.fix(drawing, way)
            self.canvas.set_group([drawing], place.group)
            drawing.stamps = place.stamps.copy()
        self.canvas.cast_off([drawing for drawing, _, _ in found])


def _beside(strand: Strand, index: _Index) -> Strand:
    """Erased ink returns to the gap that it left, wherever that has been moved."""
    for drawing, other in index.get(strand.line, ()):
        if other.end == strand.start or other.start == strand.end:
            return replace(strand, pose=other.shifted(drawing.at).pose)
    return strand
