"""Run-length encoding of ink on a millimetre grid, used to find where drawings touch.

A run is one integer: its first cell (line × SPAN + place along the line), its length, and spare
low bits for a label. So an addition moves runs, and one sort orders a whole canvas line by line.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import compiled
from .curves import box_around, length_of
from .pacing import spend
from .points import Polyline

Runs = npt.NDArray[np.int64]  # sorted
SPAN = 2**15
MARGIN = 0.6  # mm around ink; enough for any two lines that touch to share a cell
_LABEL_BITS = 17
_BATCH = 30_000  # runs that are sorted without a pause
RUN_COST = 0.015  # microseconds, to sort a run and pass over it


@compiled()
def span_of(run: int) -> tuple[int, int]:
    """Return a run's first cell, and the cell after its last."""
    return run >> 32, (run >> 32) + (run >> _LABEL_BITS & SPAN - 1)


@compiled()
def label_of(run: int) -> int:
    return run & (1 << _LABEL_BITS) - 1


@compiled()
def _run(start: int, end: int) -> int:
    return start << 32 | end - start << _LABEL_BITS


def unpack(runs: Runs) -> tuple[Runs, Runs]:
    """Return each run's first cell, and the cell after its last."""
    starts = runs >> 32
    return starts, starts + (runs >> _LABEL_BITS & SPAN - 1)


def moved(rows: Runs, by: complex) -> Runs:
    return rows + np.int64(round(by.imag) * SPAN + round(by.real) << 32)


def trace(points: Polyline, width: float) -> Runs:
    """Rasterise a line into runs along x. For runs along y, swap x and y."""
    runs = _rasterised(points, width / 2 + MARGIN)
    spend(10 + 0.12 * len(runs))
    runs.sort()
    return _joined(runs)


@compiled("(complex128[::1], float64)")
def _rasterised(points: Polyline, radius: float) -> Runs:
    """Return the runs of discs at even steps along a line. They are not sorted, and may overlap."""
    length, (_, top, _, bottom) = length_of(points), box_around(points, radius + 2)
    steps, reach = math.ceil(length / max(0.6, radius / 3)), math.floor(radius + 0.5)
    runs, count = np.empty((steps + 1) * (2 * reach + 1), np.int64), 0
    newest = np.full(int(bottom - top) + 2, -1)  # the index of each line's latest run
    segment, passed, size = 0, 0.0, abs(points[1] - points[0])
    for step in range(steps + 1):
        distance = length * step / max(steps, 1)
        while passed + size < distance and segment + 2 < len(points):
            segment, passed = segment + 1, passed + size
            size = abs(points[segment + 1] - points[segment])
        share = min((distance - passed) / max(size, 1e-12), 1.0)
        centre = points[segment] + (points[segment + 1] - points[segment]) * share
        for line in range(round(centre.imag) - reach, round(centre.imag) + reach + 1):
            square = radius * radius - (line - centre.imag) ** 2
            half = math.sqrt(max(square, 0.0))
            start = line * SPAN + math.ceil(centre.real - half)
            end = line * SPAN + math.floor(centre.real + half) + 1
            if square <= 0 or start >= end:
                continue
            latest = newest[line - math.floor(top)]
            if latest >= 0:
                first, after = span_of(runs[latest])
                if start <= after and first <= end:
                    runs[latest] = _run(min(start, first), max(end, after))
                    continue
            runs[count], newest[line - math.floor(top)] = _run(start, end), count
            count += 1
    return runs[:count]


@compiled("(int64[::1],)")
def _joined(runs: Runs) -> Runs:
    """Return sorted runs with those that overlap or adjoin made one. `runs` is overwritten."""
    count = 0
    for run in runs:
        (start, end), (first, after) = span_of(run), span_of(runs[max(count - 1, 0)])
        if count and start <= after:
            runs[count - 1] = _run(first, max(end, after))
        else:
            runs[count], count = run, count + 1
    return runs[:count].copy()


def _batches(parts: Iterable[Runs]) -> Iterator[list[Runs]]:
    batch, size = [], 0
    for part in parts:
        batch.append(part)
        if (size := size + len(part)) >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _sorted(parts: Sequence[Runs]) -> Runs:
    runs = np.concatenate(parts)
    spend(4 + len(parts) + RUN_COST * len(runs))
    runs.sort()
    return runs


def union(parts: Iterable[Runs]) -> Runs:
    whole = np.empty(0, np.int64)
    for batch in _batches(parts):
        whole = _joined(_sorted([whole, *batch]))
    return whole


@compiled("(int64[::1], int64[::1])")
def overlap(some: Runs, others: Runs) -> bool:
    """Return whether two sets of runs share a cell. Neither set may overlap itself."""
    if len(some) > len(others):
        some, others = others, some
    for run in some:
        start, end = span_of(run)
        low, high = 0, len(others)
        while low < high:  # a binary search for the first that ends after `start`
            middle = (low + high) // 2
            low, high = (low, middle) if span_of(others[middle])[1] > start else (middle + 1, high)
        if low < len(others) and span_of(others[low])[0] < end:
            return True
    return False


def components(parts: Sequence[Runs], linked: Iterable[tuple[int, int]]) -> list[int]:
    """Label parts alike if they share a cell or are linked, directly or not (union-find)."""
    parents, covered = np.arange(len(parts)), np.empty(0, np.int64)
    for one, other in linked:
        _unite(parents, one, other)
    for batch in _batches(part + label for label, part in enumerate(parts)):
        covered = _unite_overlapping(_sorted([covered, *batch]), parents)
    return [_root(parents, label) for label in range(len(parts))]


@compiled("(int64[::1], int64)")
def _root(parents: Runs, label: int) -> int:
    while parents[label] != label:
        parents[label] = parents[parents[label]]
        label = parents[label]
    return label


@compiled("(int64[::1], int64, int64)")
def _unite(parents: Runs, one: int, other: int) -> None:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)


@compiled("(int64[::1], int64[::1])")
def _unite_overlapping(runs: Runs, parents: Runs) -> Runs:
    """Unite the labels of sorted runs that overlap. Return the runs with those made one."""
    count = 0
    for run in runs:
        last = runs[max(count - 1, 0)]
        (start, end), (first, after) = span_of(run), span_of(last)
        if count and start < after:
            _unite(parents, label_of(last), label_of(run))
            runs[count - 1] = _run(first, max(end, after)) | label_of(last)
        else:
            runs[count], count = run, count + 1
    return runs[:count]


def middles(rows: Runs) -> Polyline:
    """Return the midpoint of each run."""
    starts, ends = unpack(rows)
    lines = (starts + SPAN // 2) // SPAN
    return np.asarray((starts + ends - 1) / 2 - lines * SPAN + 1j * lines, complex)


@compiled("(int64[::1], UniTuple(int64, 2), int64)")
def to_grid(rows: Runs, shape: tuple[int, int], cell: int) -> npt.NDArray[np.float32]:
    """Return an occupancy grid that starts at the origin and has squares of `cell` mm."""
    grid = np.zeros(shape, np.float32)
    for run in rows:
        start, end = span_of(run)
        line = (start + SPAN // 2) // SPAN
        if 0 <= line < shape[0] * cell:
            first, last = (start - line * SPAN) // cell, (end - 1 - line * SPAN) // cell
            for column in range(max(first, 0), min(last + 1, shape[1])):
                grid[line // cell, column] = 1
    return grid
