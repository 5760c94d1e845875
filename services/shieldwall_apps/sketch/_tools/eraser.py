"""The eraser: it cuts strands along its path, and the drawings are split when it lifts."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from shieldwall_server.api import Circle, Entity, Look, Touch
from .._editor import Editor
from .._model import aabb, curves, ink, run_length
from .._model.canvas import Canvas
from .._model.drawing import INK_LAYER, Drawing
from .._model.ink import Line, Strand
from .._model.pacing import paced, spend
from .._model.points import Polyline
from .._model.seat import Seat
from .gesture import Gesture, position_of

_MAX_ENDS = 400  # with more cut ends than this, crossings are not linked
_SHORTCUT = 1.0  # mm by which an eraser that has fallen behind may leave its path
_Erased = dict[tuple[Line, float], Strand]  # by the line and index of one of their ends
_RING = Look(Circle(10, colour=(255, 255, 255, 30)), Circle(10, width=0.9, colour=(235, 240, 255)))


class Eraser(Gesture):
    """A finger that erases."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        super().__init__(editor, seat, touch)
        self.step = seat.history.begin(open=True)
        self._radius = seat.eraser
        self._path = [complex(*touch.pressed_at)]
        self._lines: dict[Line, None] = {}
        self._ink_revision = editor.canvas.ink_revision
        self._ring = editor.world.add(Entity(_RING, touch.pressed_at, layer=INK_LAYER + 3))
        self._ring.scale = (self._radius / 10,) * 2
        self._pending = self._path * 2  # the part of the path that is still to be erased

    def sample(self) -> None:
        self._ring.position = self.touch.position
        if (at := position_of(self.touch)) != self._path[-1]:
            self._path.append(at)
            self._pending.append(at)

    def update(self) -> None:
        path, self._pending = self._pending, self._pending[-1:]
        if len(path) > 3:
            path = curves.simplified(np.array(path), _SHORTCUT).tolist()
        for start, end in pairwise(path):
            self._erase(start, end)

    def finish(self) -> None:
        canvas = self.editor.canvas
        self.step.open = False
        self.editor.world.remove(self._ring)
        # Other seats may have merged the cut lines into other drawings by now.
        lines, changed = self._lines, canvas.changed_since(self._ink_revision)
        spend(sum([1 + 0.2 * len(drawing.strands) for drawing in changed]))
        cut = {d: None for d in changed for strand in d.strands if strand.line in lines}
        erased = ink.coalesced(s for fragment in self.step.removed for s in fragment.strands)
        before = {(strand.line, strand.end): strand for strand in erased}
        after = {(strand.line, strand.start): strand for strand in erased}
        for drawing in cut:
            if not drawing.holder and 2 * len(erased) <= _MAX_ENDS:
                _link_crossings(canvas, drawing, before, after, np.array(self._path), self._radius)
            canvas.to_split[drawing] = None

    def _erase(self, start: complex, end: complex) -> None:
        canvas, box = self.editor.canvas, aabb.around(start, end, margin=self._radius)
        self.editor.stop_motion(box)
        for drawing in (drawing for drawing in paced(canvas.near(box), 10) if not drawing.holder):
            a, b, parts = start - drawing.at, end - drawing.at, {}
            for strand in drawing.strands_in(box):
                spend(4 + 0.01 * strand.cost)
                if spans := strand.spans_within(a, b, self._radius):
                    spend(15)
                    parts[strand] = strand.without(spans)
            if removed := [piece for _, lost in parts.values() for piece in lost]:
                self._lines |= dict.fromkeys(strand.line for strand in parts)
                self.step.record_removal(removed, drawing)
                canvas.cut(drawing, parts, [piece for kept, _ in parts.values() for piece in kept])


@dataclass(frozen=True)
class _End:
    """An end of a strand that the eraser has cut."""

    index: int  # of its strand
    tail: bool
    at: complex
    side: complex  # the direction in which it lies from the eraser's path
    erased: Strand  # the erased strand that continued from this end


def _link_crossings(
    canvas: Canvas, drawing: Drawing, before: _Erased, after: _Erased, path: Polyline, radius: float
) -> None:
    """Where the eraser removed a crossing, link the cut ends on each side of its path.

    Without the links, an 8 that is cut from top to bottom would split into four drawings, not two.
    """
    strands, ends = list(drawing.strands), []
    spend(10 + 0.5 * len(strands))
    for index, strand in enumerate(strands):
        neighbours = before.get((strand.line, strand.start)), after.get((strand.line, strand.end))
        for tail, lost in enumerate(neighbours):
            if lost and lost.length < 16 * (radius + strand.width / 2):
                at = complex(strand.points[-tail]) + drawing.at
                spend(5 + 0.01 * len(path))
                side = curves.offset_from(path, at)
                ends.append(_End(index, bool(tail), at, side / (abs(side) or 1), lost))
    for number, one in enumerate(ends):
        spend(0.6 * number)
        for other in ends[:number]:
            if (
                one.erased is not other.erased
                and (one.side * other.side.conjugate()).real > 0.7
                and abs(one.at - other.at) < 8 * (radius + one.erased.width / 2)
                and run_length.overlap(one.erased.rows, other.erased.rows)
            ):
                link = strands[other.index].links[other.tail] or next(canvas.numbers)
                for end in (one, other):
                    head, last = strands[end.index].links
                    links = (head, link) if end.tail else (link, last)
                    strands[end.index] = replace(strands[end.index], links=links)
    if linked := {
        old: new for old, new in zip(drawing.strands, strands, strict=True) if new is not old
    }:
        canvas.cut(drawing, linked, list(linked.values()))
