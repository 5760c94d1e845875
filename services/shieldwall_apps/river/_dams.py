"""Finds the cells that hands and objects cover, or have passed over since the last tick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import TICK_RATE, Shield, compiled
from ._grid import Cells, Grid

Cover = npt.NDArray[np.int16]
FREE, WALL = 0, -1  # any other value in a cover is a shield's place in its list, plus 1
_READS_A_TICK = 16  # outlines; more shields take turns
_MOVING_LEAD = 4  # ticks, by which a moving shield's turn comes sooner
_RUN = 8  # edges that share a bounding box
_FINGER_GAP_MM = 36.0  # sand does not slip through a narrower gap in a hand


@dataclass
class _Dam:
    edges: Cells = field(default_factory=lambda: np.empty((0, 4)))  # none until it is first read
    age: int = 1  # ticks since they were read


class Dams:
    """The `cover` stops water. The `blades`, which are the same with closed fingers, push sand."""

    def __init__(self, grid: Grid) -> None:
        self._cell_mm = grid.cell_mm
        self._empty = np.full(grid.shape, WALL, np.int16)
        self._empty[1:-1, 1:] = FREE  # the right edge is open
        self.cover = self.blades = self._empty
        self.cover_before = self.blades_before = self._empty  # in the last tick
        self._dams: dict[Shield, _Dam] = {}

    def update(self, shields: Sequence[Shield]) -> None:
        self.cover_before, self.blades_before = self.cover, self.blades
        self.cover = self._empty.copy()
        dams = self._dams = {shield: self._dams.get(shield) or _Dam() for shield in shields}
        turns = sorted(dams, key=lambda s: -dams[s].age - _MOVING_LEAD * any(s.velocity))
        due = set(turns[:_READS_A_TICK])
        for number, (shield, dam) in enumerate(dams.items(), 1):
            if shield in due:
                self._read(shield, dam, number)
            else:
                _fill_still(self.cover, dam.edges, number)
                dam.age += 1
        self.blades = self.cover.copy()
        if shields:
            _close_gaps(self.blades, int(_FINGER_GAP_MM / self._cell_mm))

    def _read(self, shield: Shield, dam: _Dam, number: int) -> None:
        """Mark a shield's cells, and those that it has passed over since it was last read."""
        rings = shield.outline, *shield.holes
        lengths = np.array([len(ring) for ring in rings], np.intp)
        edges = _edges(np.concatenate(rings), lengths, self._cell_mm)
        shift = complex(*shield.velocity) * dam.age / (TICK_RATE * self._cell_mm)
        _fill_swept(self.cover, edges, dam.edges if len(dam.edges) else edges, shift, number)
        dam.edges, dam.age = edges, 1


@compiled("(float64[:, ::1], intp[::1], float64)")
def _edges(points: Cells, lengths: npt.NDArray[np.intp], cell_mm: float) -> Cells:
    """Return a row for each edge: its start's x and y, then its end's, in cells.

    The points are those of several rings, which have these lengths.
    """
    edges, first = np.empty((len(points), 4)), 0
    for length in lengths:
        for n in range(first, first + length):
            following = n + 1 if n + 1 < first + length else first
            for axis in range(2):
                edges[n, axis] = points[n, axis] / cell_mm + 0.5
                edges[n, 2 + axis] = points[following, axis] / cell_mm + 0.5
        first += length
    return edges


@compiled("(int16[:, ::1], int64)")
def _close_gaps(cover: Cover, widest: int) -> None:
    """Fill each short gap in a row or a column that has the same shield at both ends."""
    last_rows = [0] * cover.shape[1]  # of each column's last covered cell
    for row in range(cover.shape[0]):
        last_column = 0
        for column in range(cover.shape[1]):
            number = cover[row, column]
            if number > FREE:
                if column - last_column <= widest + 1 and cover[row, last_column] == number:
                    for x in range(last_column + 1, column):
                        cover[row, x] = number
                last_row = last_rows[column]
                if row - last_row <= widest + 1 and cover[last_row, column] == number:
                    for y in range(last_row + 1, row):
                        cover[y, column] = number
                last_column, last_rows[column] = column, row


@compiled()
def _draw_line(cover: Cover, start: complex, end: complex, number: int) -> None:
    """Mark the cells along a line, as an unbroken wall."""
    rows, columns, way = cover.shape[0] - 2, cover.shape[1] - 2, end - start
    steps = int(max(abs(way.real), abs(way.imag)) * 2) + 1
    dx, dy = way.real / steps, way.imag / steps
    for step in range(steps + 1):
        x, y = start.real + dx * step, start.imag + dy * step
        if 0.5 <= x < columns + 0.5 and 0.5 <= y < rows + 0.5:
            cover[int(y + 0.5), int(x + 0.5)] = number


@compiled()
def _fill(cover: Cover, edges: Cells, number: int, crossings: Cells) -> None:
    """Mark the cells inside a polygon, by the even-odd rule. `crossings` is working space."""
    rows, columns = cover.shape[0] - 2, cover.shape[1] - 2
    top, bottom = float(rows), 0.0
    for n in range(len(edges)):
        top, bottom = min(top, edges[n, 1]), max(bottom, edges[n, 1])
    for row in range(max(math.ceil(top), 1), min(math.floor(bottom), rows) + 1):
        count = 0
        for n in range(len(edges)):
            x0, y0, x1, y1 = edges[n, 0], edges[n, 1], edges[n, 2], edges[n, 3]
            if (y0 <= row) != (y1 <= row):
                x, place = x0 + (x1 - x0) * (row - y0) / (y1 - y0), count
                while place and crossings[place - 1] > x:  # insertion sort
                    crossings[place], place = crossings[place - 1], place - 1
                crossings[place], count = x, count + 1
        for n in range(0, count - 1, 2):
            first, last = math.ceil(crossings[n]), math.floor(crossings[n + 1])
            for column in range(max(first, 1), min(last, columns) + 1):
                cover[row, column] = number


@compiled("(int16[:, ::1], float64[:, ::1], int64)")
def _fill_still(cover: Cover, edges: Cells, number: int) -> None:
    """Mark the cells inside a polygon, and those along its edges."""
    _fill(cover, edges, number, np.empty(len(edges)))
    for n in range(len(edges)):
        start, end = complex(edges[n, 0], edges[n, 1]), complex(edges[n, 2], edges[n, 3])
        _draw_line(cover, start, end, number)


@compiled()
def _boxes(edges: Cells) -> Cells:
    """Return the left, top, right and bottom of each run of edges."""
    boxes = np.empty(((len(edges) + _RUN - 1) // _RUN, 4))
    for run in range(len(boxes)):
        for axis in range(2):
            low, high = math.inf, -math.inf
            for n in range(run * _RUN, min((run + 1) * _RUN, len(edges))):
                low = min(low, edges[n, axis], edges[n, 2 + axis])
                high = max(high, edges[n, axis], edges[n, 2 + axis])
            boxes[run, axis], boxes[run, 2 + axis] = low, high
    return boxes


@compiled()
def _nearest(edges: Cells, boxes: Cells, point: complex, guess: complex) -> complex:
    """Return the point on the edges that is nearest to `point`. `guess` is any point on them."""
    best, gap = guess, guess - point
    least = gap.real * gap.real + gap.imag * gap.imag
    for run in range(len(boxes)):
        x = max(boxes[run, 0] - point.real, point.real - boxes[run, 2], 0.0)
        y = max(boxes[run, 1] - point.imag, point.imag - boxes[run, 3], 0.0)
        if x * x + y * y >= least:
            continue
        for n in range(run * _RUN, min((run + 1) * _RUN, len(edges))):
            x, y = edges[n, 0] - point.real, edges[n, 1] - point.imag
            dx, dy = edges[n, 2] - edges[n, 0], edges[n, 3] - edges[n, 1]
            share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
            x, y = x + dx * share, y + dy * share
            if x * x + y * y < least:
                best, least = point + complex(x, y), x * x + y * y
    return best


@compiled("(int16[:, ::1], float64[:, ::1], float64[:, ::1], complex128, int64)")
def _fill_swept(cover: Cover, edges: Cells, old: Cells, shift: complex, number: int) -> None:
    """Mark a shield's cells, and those between each of its edges and its `old` outline.

    A camera gives new vertices in every frame, so each vertex is taken to come from the point of
    the old outline that is nearest to it, once the shield's own `shift` is undone.
    """
    quad, boxes, crossings = np.empty((4, 4)), _boxes(old), np.empty(len(edges) + 4)
    _fill(cover, edges, number, crossings)
    end, old_end = complex(math.inf, 0), complex(old[0, 0], old[0, 1])
    for n in range(len(edges)):
        start = complex(edges[n, 0], edges[n, 1])
        old_start = old_end if start == end else _nearest(old, boxes, start - shift, old_end)
        end = complex(edges[n, 2], edges[n, 3])
        old_end = _nearest(old, boxes, end - shift, old_start)
        corners = start, end, old_end, old_start
        for side in range(3):  # the fourth is a side of the previous edge's quad too
            _draw_line(cover, corners[side], corners[side + 1], number)
        for side in range(4):
            a, b = corners[side], corners[(side + 1) % 4]
            quad[side, 0], quad[side, 1] = a.real, a.imag
            quad[side, 2], quad[side, 3] = b.real, b.imag
        _fill(cover, quad, number, crossings)
