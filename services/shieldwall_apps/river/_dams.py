"""Finds the cells that hands and objects cover, or have passed over since the last tick."""

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import TICK_RATE, Shield, compiled
from ._grid import Cells, Grid

Cover = npt.NDArray[np.int16]
FREE, WALL = 0, -1  # any other value in a cover is a shield's place in its list, plus 1
_FINGER_GAP_MM = 36.0  # sand does not slip through a narrower gap in a hand


class Dams:
    """The `cover` stops water. The `blades`, which are the same with closed fingers, push sand."""

    def __init__(self, grid: Grid) -> None:
        self._cell_mm = grid.cell_mm
        self._empty = np.full(grid.shape, WALL, np.int16)
        self._empty[1:-1, 1:] = FREE  # the right edge is open
        self.cover = self.blades = self._empty
        self.cover_before = self.blades_before = self._empty  # in the last tick
        self._edges: dict[int, Cells] = {}  # the last tick's, by shield id

    def update(self, shields: Sequence[Shield]) -> None:
        self.cover_before, self.blades_before = self.cover, self.blades
        self.cover = self._empty.copy()
        earlier, self._edges = self._edges, {}
        for number, shield in enumerate(shields, 1):
            edges = self._edges[shield.id] = _edges([shield.outline, *shield.holes], self._cell_mm)
            shift = shield.velocity / (TICK_RATE * self._cell_mm)
            _fill_swept(self.cover, edges, earlier.get(shield.id, edges), shift.x, shift.y, number)
        self.blades = self.cover.copy()
        if shields:
            _close_gaps(self.blades, int(_FINGER_GAP_MM / self._cell_mm))


def _edges(rings: list[Cells], cell_mm: float) -> Cells:
    """Return a row for each edge of the rings: its start's x and y, then its end's, in cells."""
    edges, end = np.empty((sum(map(len, rings)), 4)), 0
    for ring in rings:
        start, end = end, end + len(ring)
        edges[start:end, :2], edges[start : end - 1, 2:], edges[end - 1, 2:] = (
            ring,
            ring[1:],
            ring[0],
        )
    return edges / cell_mm + 0.5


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
def _fill(cover: Cover, edges: Cells, number: int, crossings: Cells) -> None:
    """Mark the cells inside a polygon, by the even-odd rule, and the cells along its edges.

    The edges form an unbroken wall, however thin the polygon is. `crossings` is working space.
    """
    rows, columns = cover.shape[0] - 2, cover.shape[1] - 2
    top, bottom = math.inf, -math.inf
    for n in range(len(edges)):
        x0, y0, x1, y1 = edges[n, 0], edges[n, 1], edges[n, 2], edges[n, 3]
        top, bottom = min(top, y0), max(bottom, y0)
        steps = int(max(abs(x1 - x0), abs(y1 - y0)) * 2) + 1
        dx, dy = (x1 - x0) / steps, (y1 - y0) / steps
        for step in range(steps + 1):
            x, y = x0 + dx * step, y0 + dy * step
            if 0.5 <= x < columns + 0.5 and 0.5 <= y < rows + 0.5:
                cover[int(y + 0.5), int(x + 0.5)] = number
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


@compiled()
def _nearest(edges: Cells, point: complex, guess: complex) -> complex:
    """Return the point on the edges that is nearest to `point`. `guess` is any point on them."""
    best, gap = guess, guess - point
    least = gap.real * gap.real + gap.imag * gap.imag
    reach = math.sqrt(least)
    for n in range(len(edges)):
        x, y = edges[n, 0] - point.real, edges[n, 1] - point.imag
        dx, dy = edges[n, 2] - edges[n, 0], edges[n, 3] - edges[n, 1]
        if max(abs(x) - abs(dx), abs(y) - abs(dy)) < reach:
            share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
            x, y = x + dx * share, y + dy * share
            if x * x + y * y < least:
                best, least = point + complex(x, y), x * x + y * y
    return best


@compiled("(int16[:, ::1], float64[:, ::1], float64[:, ::1], float64, float64, int64)")
def _fill_swept(cover: Cover, edges: Cells, old: Cells, dx: float, dy: float, number: int) -> None:
    """Mark a shield's cells, and those between each of its edges and its `old` outline.

    A camera gives new vertices in every frame, so each vertex is taken to come from the point of
    the old outline that is nearest to it, once the shield's own shift (dx, dy) is undone.
    """
    quad, shift, crossings = np.empty((4, 4)), complex(dx, dy), np.empty(len(edges) + 4)
    _fill(cover, edges, number, crossings)
    end, old_end = complex(math.inf, 0), complex(old[0, 0], old[0, 1])
    for n in range(len(edges)):
        start = complex(edges[n, 0], edges[n, 1])
        old_start = old_end if start == end else _nearest(old, start - shift, old_end)
        end = complex(edges[n, 2], edges[n, 3])
        old_end = _nearest(old, end - shift, old_start)
        corners = start, end, old_end, old_start
        for side in range(4):
            a, b = corners[side], corners[(side + 1) % 4]
            quad[side, 0], quad[side, 1] = a.real, a.imag
            quad[side, 2], quad[side, 3] = b.real, b.imag
        _fill(cover, quad, number, crossings)
