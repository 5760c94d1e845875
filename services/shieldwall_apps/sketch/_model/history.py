"""Undo and redo for one seat, on a canvas that others change too.

A step refers to ink by line and interval, not by drawing, so it finds that ink after others have
since moved, merged or cut it. It restores a position only if no other seat has changed the drawing.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from . import ink
from .canvas import Canvas
from .drawing import Drawing
from .ink import Line, Pose, Strand, Strands
from .pacing import paced, spend

_MAX_STEPS = 200
_Index = dict[Line, list[tuple[Drawing, Strand]]]


@dataclass(frozen=True, slots=True)
class _SavedState:
    """The state of a drawing before a step moved it."""

    strand: Strand  # one of the drawing's strands, by which the drawing is found again
    at: complex
    group: int
    changed_at: dict[str, int]


@dataclass(frozen=True)
class Fragment:
    """Ink that was removed or copied from one drawing, in table coordinates."""

    strands: Strands
    group: int


@dataclass(eq=False)
class UndoStep:
    """The changes that one gesture made. It is added to the history with its first change."""

    history: "History"
    tick: int
    separate: bool = False  # whether its ink is whole drawings, which merge with nothing
    creates: bool = False  # whether its ink is new
    open: bool = False  # whether the gesture is still going on
    listed: bool = False
    added: Strands = field(default_factory=list)
    removed: list[Fragment] = field(default_factory=list)
    states: dict[Drawing, _SavedState] = field(default_factory=dict)
    withdrawn: list[Line] = field(default_factory=list)

    @property
    def is_latest(self) -> bool:
        return bool(self.history.done) and self.history.done[-1] is self

    def record_state(self, drawings: Iterable[Drawing]) -> None:
        """Record the state of drawings that are about to be moved or grouped."""
        states, seat, tick = self.states, self.history.seat, self.history.canvas.world.tick
        for drawing in paced(drawings, 1.5):
            if drawing not in states:
                spend(7)
                changed_at = drawing.changed_at.copy()
                strand = drawing.strands[0]
                states[drawing] = _SavedState(strand, drawing.at, drawing.group, changed_at)
            drawing.changed_at[seat] = tick
        if states:
            self._add_to_history()

    def record_addition(self, strands: Sequence[Strand], drawing: Drawing) -> None:
        self.added += strands
        self._note_change(drawing)

    def record_removal(self, strands: Sequence[Strand], drawing: Drawing) -> None:
        """Record the removal of strands, which are relative to the drawing's origin."""
        self.removed.append(Fragment([s.shifted(drawing.at) for s in strands], drawing.group))
        self._note_change(drawing)

    def _note_change(self, drawing: Drawing) -> None:
        drawing.changed_at[self.history.seat] = self.history.canvas.world.tick
        self._add_to_history()

    def _add_to_history(self) -> None:
        if not self.listed:
            self.listed = True
            self.history.done.append(self)
            self.history.undone.clear()


class History:
    """The undo and redo stacks of one seat."""

    def __init__(self, canvas: Canvas, seat: str) -> None:
        self.canvas, self.seat = canvas, seat
        self.done: deque[UndoStep] = deque(maxlen=_MAX_STEPS)
        self.undone: deque[UndoStep] = deque(maxlen=_MAX_STEPS)

    def begin(
        self, *, separate: bool = False, creates: bool = False, open: bool = False
    ) -> UndoStep:
        return UndoStep(self, self.canvas.world.tick, separate, creates, open)

    @property
    def cost_of_redo(self) -> int:
        fragments = self.undone[-1].removed if self.undone else []
        return sum(strand.cost for fragment in fragments for strand in fragment.strands)

    def undo(self) -> bool:
        """Undo the last step, and return whether anything changed."""
        return self._reverse(self.done, self.undone)

    def redo(self) -> bool:
        return self._reverse(self.undone, self.done)

    def _reverse(self, source: deque[UndoStep], target: deque[UndoStep]) -> bool:
        if not source or source[-1].open:
            return False
        step, canvas = source[-1], self.canvas
        index = self._index(step)
        lines = [strand.line for strand in step.added]
        lines += [strand.line for fragment in step.removed for strand in fragment.strands]
        involved = [drawing for line in lines for drawing, _ in index[line]]
        involved += [drawing for drawing, _, _ in self._restorable(step, index)]
        if any(drawing.holder for drawing in involved):
            return False  # it can be undone when that drawing is released
        source.pop()
        revision = canvas.revision
        reverse = UndoStep(self, canvas.world.tick, step.separate, step.creates, listed=True)
        self._remove_added(step, index, reverse)
        self._restore_removed(step, index, reverse)
        if step.states:
            self._restore_states(step, reverse)
        if reverse.added or reverse.removed or reverse.states or reverse.withdrawn:
            target.append(reverse)
        return canvas.revision != revision

    def _index(self, step: UndoStep) -> _Index:
        """Return the drawings and strands that each of the step's lines is now part of."""
        strands = [*step.added, *(state.strand for state in step.states.values())]
        strands += [strand for fragment in step.removed for strand in fragment.strands]
        index: _Index = {strand.line: [] for strand in strands}
        spend(0.6 * len(strands))
        for drawing in paced(self.canvas, 1):
            for strand in drawing.strands:
                if strand.line in index:
                    index[strand.line].append((drawing, strand))
        return index

    def _remove_added(self, step: UndoStep, index: _Index, reverse: UndoStep) -> None:
        spans: dict[Line, list[tuple[float, float]]] = {}
        for strand in ink.coalesced(step.added):
            spans.setdefault(strand.line, []).append((strand.start, strand.end))
        for drawing in dict.fromkeys(drawing for line in spans for drawing, _ in index[line]):
            own = (strand for strand in drawing.strands if strand.line in spans)
            parts = {strand: strand.without(spans[strand.line]) for strand in paced(own, 2)}
            if removed := [strand for _, lost in parts.values() for strand in lost]:
                reverse.record_removal(removed, drawing)
                self.canvas.cut(drawing, parts, [s for kept, _ in parts.values() for s in kept])
                if drawing.alive:
                    self.canvas.split(drawing)
        if step.creates:
            reverse.withdrawn = list(spans)
            for line in spans:
                line.hidden = []

    def _restore_removed(self, step: UndoStep, index: _Index, reverse: UndoStep) -> None:
        canvas, fragments = self.canvas, list(step.removed)
        for line in paced(step.withdrawn, 2):
            fragments.append(Fragment(line.hidden or [], 0))
            line.hidden = None
        groups: dict[Line, int] = {}
        loose: Strands = []
        for fragment in paced(fragments, 2):
            strands: Strands = []
            for strand in fragment.strands:
                (strands if strand.line.hidden is None else strand.line.hidden).append(strand)
                groups.setdefault(strand.line, fragment.group)
            if not step.separate:
                loose += strands
            elif strands:
                drawing = canvas.add(strands, fragment.group)
                canvas.mark_unsettled([drawing])
                reverse.record_addition(strands, drawing)
        for cluster in ink.clusters([_aligned(strand, index) for strand in ink.coalesced(loose)]):
            drawing = canvas.merge(cluster)
            if not drawing.group:
                canvas.set_group([drawing], groups[cluster[0].line])
            reverse.record_addition(cluster, drawing)

    def _restorable(self, step: UndoStep, index: _Index) -> list[tuple[Drawing, Pose, _SavedState]]:
        """Return the drawings that no other seat has changed since, with transforms to undo it."""

        def taken_over(drawing: Drawing) -> bool:
            changed_at = drawing.changed_at.items()
            return any(seat != self.seat and tick >= step.tick for seat, tick in changed_at)

        groups = {d.group for d in paced(self.canvas, 0.5) if d.group and taken_over(d)}
        found: dict[Drawing, tuple[Drawing, Pose, _SavedState]] = {}
        for state in paced(step.states.values(), 8):
            then = state.strand.shifted(state.at)
            for drawing, strand in index[then.line]:
                same = strand.start < then.end and then.start < strand.end
                if same and not (taken_over(drawing) or drawing.group in groups):
                    transform = strand.shifted(drawing.at).pose.inverse().then(then.pose)
                    found.setdefault(drawing, (drawing, transform, state))
        return list(found.values())

    def _restore_states(self, step: UndoStep, reverse: UndoStep) -> None:
        found = self._restorable(step, self._index(step))
        reverse.record_state(drawing for drawing, _, _ in found)
        for drawing, transform, state in found:
            self.canvas.apply_pose(drawing, transform)
            self.canvas.set_group([drawing], state.group)
            drawing.changed_at = state.changed_at.copy()
        self.canvas.mark_unsettled([drawing for drawing, _, _ in found])


def _aligned(strand: Strand, index: _Index) -> Strand:
    """Return an erased strand in the current pose of its neighbour, so that it fills its gap."""
    for drawing, other in index.get(strand.line, ()):
        if other.end == strand.start or other.start == strand.end:
            return replace(strand, pose=other.shifted(drawing.at).pose)
    return strand
