"""The eraser: it cuts strands where it passes, and what is left regroups when it lifts."""

from dataclasses import dataclass, replace

import numpy as np

from shieldwall_server.api import Circle, Entity, Look, Touch

from .._editor import Studio
from .._model import boxes as _boxes
from .._model import ink
from .._model import run_length as _runs
from .._model.canvas import Canvas
from .._model.drawing import INK_LAYER, Drawing
from .._model.ink import Line, Strand, Strands
from .._model.points import Floats, Polyline
from .._model.seat import Seat
from .gesture import Gesture, place_of

_SLIVER = 1e-3  # mm; less than this is not cut off
_MOST_ENDS = 400  # more cut ends than this are a scrubbing, and no cut through a crossing
_Spans = list[tuple[float, float]]
_RING = Look(Circle(10, colour=(255, 255, 255, 30)), Circle(10, width=0.9, colour=(235, 240, 255)))


class Eraser(Gesture):
    def __init__(self, studio: Studio, seat: Seat, touch: Touch) -> None:
        super().__init__(studio, seat, touch)
        self.step = seat.history.begin(open=True)
        self._radius = seat.eraser
        self._path = [complex(*touch.pressed_at)]
        self._lines: dict[Line, None] = {}
        self._ring = studio.world.add(Entity(_RING, touch.pressed_at, layer=INK_LAYER + 3))
        self._ring.scale = (self._radius / 10,) * 2
        self._rub(self._path[0])

    def update(self) -> None:
        self._ring.position = self.touch.position
        if (at := place_of(self.touch)) != self._path[-1]:
            self._rub(at)

    def finish(self) -> None:
        canvas = self.studio.canvas
        self.step.open = False
        self.studio.world.remove(self._ring)
        # Meanwhile others may have merged what it cut into their own drawings.
        cut = [d for d in canvas if any(strand.line in self._lines for strand in d.strands)]
        erased = ink.mended(strand for scrap in self.step.taken for strand in scrap.strands)
        for drawing in cut:
            if not drawing.holder:
                _tie_crossings(canvas, drawing, erased, np.array(self._path), self._radius)
            canvas.frayed[drawing] = None

    def _rub(self, at: complex) -> None:
        canvas, start = self.studio.canvas, self._path[-1]
        self._path.append(at)
        box = _boxes.around(start, at, margin=self._radius)
        self.studio.halt(box)
        for drawing in (drawing for drawing in canvas.near(box) if not drawing.holder):
            a, b = start - drawing.at, at - drawing.at
            rubbed = _spans_within(drawing.strands_in(box), a, b, self._radius)
            if parts := {strand: strand.without(spans) for strand, spans in rubbed.items()}:
                self._lines |= dict.fromkeys(strand.line for strand in parts)
                self.step.take([piece for _, lost in parts.values() for piece in lost], drawing)
                left = [p for s in drawing.strands for p in (parts[s][0] if s in parts else (s,))]
                canvas.fill(drawing, left, keep_contour=True)


def _spans_within(strands: Strands, a: complex, b: complex, radius: float) -> dict[Strand, _Spans]:
    """The stretches of each one's line, in order, whose ink the way from a to b rubs out."""
    if not strands:
        return {}
    length, way = abs(b - a), (b - a) / abs(b - a) if a != b else 1
    # All strands go through numpy together: a dense drawing has dozens under the eraser.
    owners = np.arange(len(strands)).repeat([len(strand.points) for strand in strands])
    points = (np.concatenate([strand.points for strand in strands]) - a) / way
    places = np.concatenate([strand.places for strand in strands])
    reaches = np.array([radius + strand.width / 2 for strand in strands])[owners]
    sides = np.sign(points.imag) * (np.abs(points.imag) > reaches)
    rows = np.flatnonzero((owners[:-1] == owners[1:]) & (sides[:-1] * sides[1:] <= 0))
    starts, steps, reach = points[rows], points[rows + 1] - points[rows], reaches[rows]
    # That area is convex, so a segment meets it once: the hull of its two discs and its middle.
    along = _in_band(starts.real - length / 2, steps.real, length / 2)
    across = _in_band(starts.imag, steps.imag, reach)
    middle = np.maximum(along[0], across[0]), np.minimum(along[1], across[1])
    meetings = middle, _in_disc(starts, steps, reach), _in_disc(starts - length, steps, reach)
    low = np.min([np.where(i < o, i, np.inf) for i, o in meetings], axis=0).clip(0, 1)
    high = np.max([np.where(i < o, o, -np.inf) for i, o in meetings], axis=0).clip(0, 1)
    real = (low < high) & ((high - low == 1) | ((high - low) * abs(steps) > _SLIVER))
    rows, low, high = rows[real], low[real], high[real]
    first, last = places[rows], places[rows + 1]
    begins = first + (last - first) * low
    ends = np.where(high == 1, last, first + (last - first) * high)
    found: dict[Strand, _Spans] = {}
    for owner, begin, end in zip(
        owners[rows].tolist(), begins.tolist(), ends.tolist(), strict=True
    ):
        spans = found.setdefault(strands[owner], [])
        spans.append((spans.pop()[0] if spans and spans[-1][1] == begin else begin, end))
    return found


def _in_band(starts: Floats, steps: Floats, half: Floats | float) -> tuple[Floats, Floats]:
    """The shares of each step at which it enters and leaves."""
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
    index: int  # of its strand
    tail: bool
    at: complex
    side: complex  # the direction in which it lies from the eraser's path
    erased: Strand  # what went on from it


def _tie_crossings(
    canvas: Canvas, drawing: Drawing, erased: list[Strand], path: Polyline, radius: float
) -> None:
    """Where the eraser went through a crossing, the ends on each side of it stay together.

    An eraser is wider than a knife: without this, an 8 cut from top to bottom would fall in four.
    """
    before = {(strand.line, strand.end): strand for strand in erased}
    after = {(strand.line, strand.start): strand for strand in erased}
    strands, ends = list(drawing.strands), []
    if len(erased) * 2 > _MOST_ENDS:
        return
    for index, strand in enumerate(strands):
        for tail, lost in enumerate(
            (before.get((strand.line, strand.start)), after.get((strand.line, strand.end)))
        ):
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
                and _runs.overlap(one.erased.rows, other.erased.rows)
            ):
                knot = strands[other.index].knots[other.tail] or next(canvas.numbers)
                for end in (one, other):
                    head, last = strands[end.index].knots
                    knots = (head, knot) if end.tail else (knot, last)
                    strands[end.index] = replace(strands[end.index], knots=knots)
    canvas.fill(drawing, strands)
