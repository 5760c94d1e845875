"""The eraser: it cuts strands along its path, and the drawings are split when it lifts."""

from dataclasses import dataclass, replace

import numpy as np

from shieldwall_server.api import Circle, Entity, Look, Touch
from .._editor import Editor
from .._model import aabb, ink, run_length
from .._model.canvas import Canvas
from .._model.drawing import INK_LAYER, Drawing
from .._model.ink import Line, Strand, Strands
from .._model.points import Floats, Polyline
from .._model.seat import Seat
from .gesture import Gesture, position_of

_MIN_CUT = 1e-3  # mm; less than this is not cut off
_MAX_ENDS = 400  # with more cut ends than this, crossings are not linked
_Spans = list[tuple[float, float]]
_RING = Look(Circle(10, colour=(255, 255, 255, 30)), Circle(10, width=0.9, colour=(235, 240, 255)))


class Eraser(Gesture):
    """A finger that erases."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        super().__init__(editor, seat, touch)
        self.step = seat.history.begin(open=True)
        self._radius = seat.eraser
        self._path = [complex(*touch.pressed_at)]
        self._lines: dict[Line, None] = {}
        self._ring = editor.world.add(Entity(_RING, touch.pressed_at, layer=INK_LAYER + 3))
        self._ring.scale = (self._radius / 10,) * 2
        self._erase_to(self._path[0])

    def update(self) -> None:
        self._ring.position = self.touch.position
        if (at := position_of(self.touch)) != self._path[-1]:
            self._erase_to(at)

    def finish(self) -> None:
        canvas = self.editor.canvas
        self.step.open = False
        self.editor.world.remove(self._ring)
        # Other seats may have merged the cut lines into other drawings by now.
        cut = [d for d in canvas if any(strand.line in self._lines for strand in d.strands)]
        erased = ink.coalesced(s for fragment in self.step.removed for s in fragment.strands)
        for drawing in cut:
            if not drawing.holder:
                _link_crossings(canvas, drawing, erased, np.array(self._path), self._radius)
            canvas.to_split[drawing] = None

    def _erase_to(self, at: complex) -> None:
        canvas, start = self.editor.canvas, self._path[-1]
        self._path.append(at)
        box = aabb.around(start, at, margin=self._radius)
        self.editor.stop_motion(box)
        for drawing in (drawing for drawing in canvas.near(box) if not drawing.holder):
            a, b = start - drawing.at, at - drawing.at
            erased = _spans_within(drawing.strands_in(box), a, b, self._radius)
            if parts := {strand: strand.without(spans) for strand, spans in erased.items()}:
                self._lines |= dict.fromkeys(strand.line for strand in parts)
                removed = [piece for _, lost in parts.values() for piece in lost]
                self.step.record_removal(removed, drawing)
                left = [p for s in drawing.strands for p in (parts[s][0] if s in parts else (s,))]
                canvas.fill(drawing, left, keep_contour=True)


def _spans_within(strands: Strands, a: complex, b: complex, radius: float) -> dict[Strand, _Spans]:
    """Return each strand's sorted intervals whose ink is within `radius` of the segment a to b."""
    if not strands:
        return {}
    length, direction = abs(b - a), (b - a) / abs(b - a) if a != b else 1
    # All strands go through numpy together: a dense drawing has dozens under the eraser.
    owners = np.arange(len(strands)).repeat([len(strand.points) for strand in strands])
    points = (np.concatenate([strand.points for strand in strands]) - a) / direction
    indices = np.concatenate([strand.indices for strand in strands])
    reaches = np.array([radius + strand.width / 2 for strand in strands])[owners]
    sides = np.sign(points.imag) * (np.abs(points.imag) > reaches)
    rows = np.flatnonzero((owners[:-1] == owners[1:]) & (sides[:-1] * sides[1:] <= 0))
    starts, steps, reach = points[rows], points[rows + 1] - points[rows], reaches[rows]
    # The swept area is two discs and a rectangle. It is convex, so a segment crosses it once.
    along = _in_band(starts.real - length / 2, steps.real, length / 2)
    across = _in_band(starts.imag, steps.imag, reach)
    middle = np.maximum(along[0], across[0]), np.minimum(along[1], across[1])
    intervals = middle, _in_disc(starts, steps, reach), _in_disc(starts - length, steps, reach)
    low = np.min([np.where(i < o, i, np.inf) for i, o in intervals], axis=0).clip(0, 1)
    high = np.max([np.where(i < o, o, -np.inf) for i, o in intervals], axis=0).clip(0, 1)
    real = (low < high) & ((high - low == 1) | ((high - low) * abs(steps) > _MIN_CUT))
    rows, low, high = rows[real], low[real], high[real]
    first, last = indices[rows], indices[rows + 1]
    begins = first + (last - first) * low
    ends = np.where(high == 1, last, first + (last - first) * high)
    found: dict[Strand, _Spans] = {}
    columns = owners[rows].tolist(), begins.tolist(), ends.tolist()
    for owner, begin, end in zip(*columns, strict=True):
        spans = found.setdefault(strands[owner], [])
        spans.append((spans.pop()[0] if spans and spans[-1][1] == begin else begin, end))
    return found


def _in_band(starts: Floats, steps: Floats, half: Floats | float) -> tuple[Floats, Floats]:
    """Return the shares of each step at which it enters and leaves the band from -half to half."""
    steps = np.where(np.abs(steps) < 1e-12, 1e-12, steps)
    one, other = (-half - starts) / steps, (half - starts) / steps
    return np.minimum(one, other), np.maximum(one, other)


def _in_disc(starts: Polyline, steps: Polyline, radius: Floats) -> tuple[Floats, Floats]:
    steps = np.where(np.abs(steps) < 1e-9, 1e-9, steps)
    nearest = -starts / steps
    half = np.sqrt(np.maximum((radius / np.abs(steps)) ** 2 - nearest.imag**2, 0))
    return nearest.real - half, nearest.real + half


@dataclass(frozen=True)
class _End:
    """An end of a strand that the eraser has cut."""

    index: int  # of its strand
    tail: bool
    at: complex
    side: complex  # the direction in which it lies from the eraser's path
    erased: Strand  # the erased strand that continued from this end


def _link_crossings(
    canvas: Canvas, drawing: Drawing, erased: list[Strand], path: Polyline, radius: float
) -> None:
    """Where the eraser removed a crossing, link the cut ends on each side of its path.

    Without the links, an 8 that is cut from top to bottom would split into four drawings, not two.
    """
    before = {(strand.line, strand.end): strand for strand in erased}
    after = {(strand.line, strand.start): strand for strand in erased}
    strands, ends = list(drawing.strands), []
    if len(erased) * 2 > _MAX_ENDS:
        return
    for index, strand in enumerate(strands):
        neighbours = before.get((strand.line, strand.start)), after.get((strand.line, strand.end))
        for tail, lost in enumerate(neighbours):
            if lost and lost.length < 16 * (radius + strand.width / 2):
                at = complex(strand.points[-tail]) + drawing.at
                side = ink.offset_from(path, at)
                ends.append(_End(index, bool(tail), at, side / (abs(side) or 1), lost))
    for number, one in enumerate(ends):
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
    canvas.fill(drawing, strands)
