"""The sand, which is dug, swept, washed away, slumps and heals."""

import math

import numpy as np

from shieldwall_server.api import Vec2d, compiled
from ._dams import FREE, Cover, Dams
from ._grid import INSIDE, Cells
from ._water import Water

LOWEST, HIGHEST = -9.0, 22.0
_DRY_SLOPE, _WET_SLOPE = 0.9, 0.65  # the steepest that stand
_SPOIL = 0.45  # the share of the dug sand that lands beside the channel
_SKIM, _DEEPEST_SKIM = 0.65, 1.5  # what one sweep takes, and what any number of them can
_HEAP_LENGTH = 7  # cells ahead of a sweeping hand
_ERODING_SPEED, _EROSION = 0.13, 0.12
_HEAL_SHARE, _HEAL_LEAST = 0.0004, 0.0002  # of the difference, and in cells, in each tick


class Sand:
    def __init__(self, natural: Cells) -> None:
        self._natural = natural
        self.heights = natural.copy()

    @property
    def moved(self) -> float:
        """The volume by which it differs from the untouched landscape."""
        return float(np.abs(self.heights - self._natural)[INSIDE].sum())

    def dig(
        self, start: Vec2d, end: Vec2d, radius: float, depth: float, surface: Cells, water: Water
    ) -> None:
        """Dig a round channel down to `depth` below `surface`, and throw sand on its dry banks."""
        _dig(self.heights, surface, water.depths, complex(*start), complex(*end), radius, depth)

    def sweep(self, dams: Dams, directions: list[complex]) -> None:
        """Push sand ahead of the shields. Each has a direction of length 1, or 0 to push none."""
        if any(directions):
            ways = np.array(directions, complex)
            _sweep(self.heights, self._natural, dams.blades, dams.blades_before, ways)

    def settle(self, dams: Dams, water: Water) -> None:
        """Let steep banks slump, and fast water carry off heaped sand."""
        heights = self.heights
        arrays = heights.ravel(), self._natural.ravel(), dams.blades.ravel(), water.depths.ravel()
        _settle(*arrays, water.across.ravel(), 1)
        _settle(*arrays, water.down.ravel(), heights.shape[1])
        heights[:, -1] = heights[:, -2]  # so that any channel can drain over the right edge

    def heal(self) -> None:
        gap = self._natural - self.heights
        self.heights += gap * _HEAL_SHARE + gap.clip(-_HEAL_LEAST, _HEAL_LEAST)


@compiled()
def _squared_distance(point: complex, along: complex, per_length: float) -> float:
    """Return it from the segment from 0 to `along`. `per_length` is 1 over its squared length."""
    share = min(max((point.real * along.real + point.imag * along.imag) * per_length, 0.0), 1.0)
    x, y = point.real - along.real * share, point.imag - along.imag * share
    return x * x + y * y


@compiled()
def _span(one: float, other: float, reach: float, size: int) -> tuple[int, int]:
    """Return the start and stop of the rows or columns that are within reach of a stretch."""
    start = max(math.ceil(min(one, other) - reach), 1)
    return start, max(min(int(max(one, other) + reach) + 1, size - 1), start)


@compiled(
    "(float64[:, ::1], float64[:, ::1], float64[:, ::1], complex128, complex128, float64, float64)"
)
def _dig(
    sand: Cells,
    surface: Cells,
    water: Cells,
    start: complex,
    end: complex,
    radius: float,
    depth: float,
) -> None:
    along, per_radius = end - start, 1 / (radius * radius)
    per_length = 1 / (along.real * along.real + along.imag * along.imag + 1e-12)
    left, right = _span(start.real, end.real, 2 * radius, sand.shape[1])
    top, bottom = _span(start.imag, end.imag, 2 * radius, sand.shape[0])
    banks = np.empty((bottom - top, right - left))  # each cell's share of the spoil
    squares = np.empty(right - left)  # of a row's distances, in radii
    dug = ring = 0.0
    for row in range(top, bottom):
        heights, before = sand[row, left:right], surface[row, left:right]
        wet, shares = water[row, left:right], banks[row - top]
        for n in range(len(squares)):  # it has no branch, so the compiler can vectorise it
            squares[n] = (
                _squared_distance(complex(left + n, row) - start, along, per_length) * per_radius
            )
            distance = min(max(math.sqrt(squares[n]), 1.0), 2.0)
            shares[n] = (distance - 1) * (2 - distance) * (2 - distance)
        for n in range(len(squares)):
            ring += shares[n]
            shares[n] *= (wet[n] < 0.1) & (heights[n] > before[n] - 0.3)
            if squares[n] < 1:
                floor = max(before[n] - depth * (1 - squares[n]), LOWEST)
                dug += max(heights[n] - floor, 0.0)
                heights[n] = min(heights[n], floor)
    spoil = dug * _SPOIL / (ring + 1e-9)
    for row in range(top, bottom):
        heights, shares = sand[row, left:right], banks[row - top]
        for n in range(len(shares)):
            heights[n] += shares[n] * spoil


@compiled("(float64[:, ::1], float64[:, ::1], int16[:, ::1], int16[:, ::1], complex128[::1])")
def _sweep(sand: Cells, natural: Cells, cover: Cover, before: Cover, ways: np.ndarray) -> None:
    """Take the heaped sand and a thin layer from each newly covered cell, and drop it ahead."""
    rows, columns = sand.shape
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            if cover[row, column] == FREE or before[row, column] != FREE:
                continue
            way, height, ground = (
                ways[cover[row, column] - 1],
                sand[row, column],
                natural[row, column],
            )
            load = height - max(min(height, ground) - _SKIM, ground - _DEEPEST_SKIM)
            if way == 0 or load <= 0:
                continue
            at, left = complex(column + 0.5, row + 0.5) + way, _HEAP_LENGTH
            while left and 1 <= at.real < columns - 1 and 1 <= at.imag < rows - 1:
                y, x = int(at.imag), int(at.real)
                if cover[y, x] == FREE:
                    part = min(load * 2 / (left + 1), max(HIGHEST - sand[y, x], 0.0))
                    sand[y, x] += part
                    sand[row, column] -= part
                    load, left = load - part, left - 1
                at += way


@compiled("(float64[::1], float64[::1], int16[::1], float64[::1], float64[::1], int64)")
def _settle(
    sand: Cells, natural: Cells, cover: Cover, water: Cells, speeds: Cells, ahead: int
) -> None:
    """Move sand between each cell and the one `ahead` of it. Natural slopes always stand."""
    for cell in range(len(sand) - ahead):
        other = cell + ahead
        if sand[cell] == natural[cell] and sand[other] == natural[other]:
            continue
        if cover[cell] != FREE or cover[other] != FREE:
            continue
        steepest = _WET_SLOPE if water[cell] + water[other] > 0.5 else _DRY_SLOPE
        drop = sand[cell] - sand[other]
        excess = abs(drop) - max(steepest, abs(natural[cell] - natural[other]))
        moved = math.copysign(excess * 0.3, drop) if excess > 0.01 else 0.0
        source = cell if speeds[cell] > 0 else other
        carried = (abs(speeds[cell]) - _ERODING_SPEED) * min(water[source], 1.0) * _EROSION
        carried = min(carried, sand[source] - natural[source])
        if carried > 0:
            moved += math.copysign(carried, speeds[cell])
            sand[other if source == cell else cell] -= carried / 2  # it floats away as silt
        sand[cell] -= moved
        sand[other] += moved
