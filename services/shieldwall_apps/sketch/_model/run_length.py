"""Run-length encoding of ink on a millimetre grid, used to find where drawings touch.

A run is one integer: its first cell (line × SPAN + place along the line), its length, and spare
low bits for a label. So an addition moves runs, and one sort orders a whole canvas line by line.
"""

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from .points import Polyline

Runs = npt.NDArray[np.int64]  # sorted
SPAN = 2**15
MARGIN = 0.6  # mm around ink; enough for any two lines that touch to share a cell
_LABEL_BITS = 17


def unpack(runs: Runs) -> tuple[Runs, Runs]:
    """Return each run's first cell, and the cell after its last."""
    starts = runs >> 32
    return starts, starts + (runs >> _LABEL_BITS & SPAN - 1)


def labels_of(runs: Runs) -> Runs:
    return np.asarray(runs & 2**_LABEL_BITS - 1)


def moved(rows: Runs, by: complex) -> Runs:
    return rows + np.int64(round(by.imag) * SPAN + round(by.real) << 32)


def trace(points: Polyline, width: float) -> Runs:
    """Rasterise a line into runs along x. For runs along y, swap x and y."""
    radius = width / 2 + MARGIN
    distances = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    count = math.ceil(distances[-1] / max(0.6, radius / 3)) + 1
    centres = np.interp(np.linspace(0, distances[-1], count), distances, points)[:, None]
    reach = math.floor(radius + 0.5)
    lines = np.rint(centres.imag) + np.arange(-reach, reach + 1)
    squares = radius**2 - (lines - centres.imag) ** 2
    halves = np.sqrt(np.maximum(squares, 0))
    first, last = np.ceil(centres.real - halves), np.floor(centres.real + halves)
    real = (squares > 0) & (first <= last)
    starts = (lines * SPAN + first)[real].astype(np.int64)
    return union([starts << 32 | (last - first + 1)[real].astype(np.int64) << _LABEL_BITS])


def union(parts: Sequence[Runs]) -> Runs:
    starts, ends = unpack(np.sort(np.concatenate(parts)))
    ends = np.maximum.accumulate(ends)
    breaks = np.flatnonzero(starts[1:] > ends[:-1])
    starts, ends = starts[np.append(0, breaks + 1)], ends[np.append(breaks, -1)]
    return np.asarray(starts << 32 | ends - starts << _LABEL_BITS)


def overlap(some: Runs, others: Runs) -> bool:
    """Return whether two sets of runs share a cell. Neither set may overlap itself."""
    if len(some) > len(others):
        some, others = others, some
    starts, ends = unpack(some)
    before = np.searchsorted(others, ends << 32) - 1
    return bool(((before >= 0) & (unpack(others[before])[1] > starts)).any())


def touching(parts: Sequence[Runs]) -> npt.NDArray[np.int64]:
    """Return index pairs of parts that share a cell, enough to find the connected components."""
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    runs = np.sort(np.concatenate(parts) + labels)
    (starts, ends), labels = unpack(runs), labels_of(runs)
    furthest = np.maximum.accumulate(ends << _LABEL_BITS | labels)[:-1]
    intersects = starts[1:] < furthest >> _LABEL_BITS
    pairs = np.unique(labels_of(furthest[intersects]) << _LABEL_BITS | labels[1:][intersects])
    return np.column_stack([pairs >> _LABEL_BITS, labels_of(pairs)])


def middles(rows: Runs) -> Polyline:
    """Return the midpoint of each run."""
    starts, ends = unpack(rows)
    lines = (starts + SPAN // 2) // SPAN
    return np.asarray((starts + ends - 1) / 2 - lines * SPAN + 1j * lines, complex)


def to_grid(rows: Runs, shape: tuple[int, int], cell: int) -> npt.NDArray[np.bool_]:
    """Return an occupancy grid that starts at the origin and has squares of `cell` mm."""
    (starts, ends), (height, width) = unpack(rows), shape
    lines = (starts + SPAN // 2) // SPAN
    first = ((starts - lines * SPAN) // cell).clip(0, width)
    last = ((ends - 1 - lines * SPAN) // cell + 1).clip(0, width)
    lines //= cell
    inside = (lines >= 0) & (lines < height)
    begin, end = (
        np.bincount((lines * (width + 1) + x)[inside], minlength=height * (width + 1))
        for x in (first, last)
    )
    return (begin - end).cumsum().reshape(height, -1)[:, :-1] > 0
