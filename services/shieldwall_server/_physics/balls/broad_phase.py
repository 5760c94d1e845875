"""Finds the balls and the edges that are near a box, without a look at all of them.

For balls, the table is cut into columns and rows. Each of those has a bit set of the balls whose
paths have touched it in this substep. A ball is near a box if it is in one of the box's columns and
in one of its rows. For edges, each run of them in a ring has a bounding box.
"""

import numpy as np
import numpy.typing as npt
from numba.cpython.unsafe.numbers import trailing_zeros

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Record
from shieldwall_server._input.rings import meets_box
from shieldwall_server._physics.bodies import Indices

Bands = npt.NDArray[np.int64]  # for each 64 balls: a word for each column, then one for each row
Span = tuple[int, int, int, int]  # the first and the last column, and the first and the last row
# The colliders' points; and at the start of each full run of a ring, its box's low and high corner
Rings = tuple[Ring, Ring]

_BANDS = 64  # columns, and rows
_RUN = 8  # edges


@compiled()
def new_bands(balls: int) -> Bands:
    return np.zeros((balls // 64 + 1, 2 * _BANDS), np.int64)


@compiled()
def span_of(low: complex, high: complex, size: complex) -> Span:
    """Return the bands that a box covers. The outermost ones reach beyond the table."""
    across, down = _BANDS / size.real, _BANDS / size.imag
    left, right = _band(low.real * across), _band(high.real * across)
    return left, right, _BANDS + _band(low.imag * down), _BANDS + _band(high.imag * down)


@compiled()
def _band(place: float) -> int:
    return int(min(place, _BANDS - 1.0)) if place > 0 else 0  # 0 for NaN too


@compiled()
def add_ball(bands: Bands, index: int, span: Span) -> None:
    word, bit = index >> 6, 1 << (index & 63)
    for column in range(span[0], span[1] + 1):
        bands[word, column] |= bit
    for row in range(span[2], span[3] + 1):
        bands[word, row] |= bit


@compiled()
def find_balls(bands: Bands, span: Span, found: Indices) -> int:
    """Write the indices of the balls in a span to `found`, in order, and return their number."""
    count = 0
    for word in range(len(bands)):
        in_columns = in_rows = 0
        for column in range(np.uintp(span[0]), np.uintp(span[1] + 1)):  # unsigned is faster
            in_columns |= bands[word, column]
        for row in range(np.uintp(span[2]), np.uintp(span[3] + 1)):
            in_rows |= bands[word, row]
        bits = in_columns & in_rows
        while bits:
            found[count] = 64 * word + trailing_zeros(bits)
            bits, count = bits ^ (bits & -bits), count + 1
    return count


@compiled()
def box_runs(collider: Record, rings: Rings) -> None:
    """Find the bounding box of each full run of the collider's edges."""
    points, boxes = rings
    before = points[collider.ring[1] - 1]
    for first in range(collider.ring[0], collider.ring[1] - _RUN + 1, _RUN):
        left, top, right, bottom = before.real, before.imag, before.real, before.imag
        for index in range(first, first + _RUN):
            before = points[index]
            left, right = min(left, before.real), max(right, before.real)
            top, bottom = min(top, before.imag), max(bottom, before.imag)
        boxes[first], boxes[first + 1] = complex(left, top), complex(right, bottom)


@compiled()
def next_run(
    collider: Record, rings: Rings, index: int, low: complex, high: complex
) -> tuple[int, int]:
    """Return the range of the first run from `index` that may meet a box. It is empty if none does.

    An edge has the index of its end in the collider's ring.
    """
    boxes, first, count = rings[1], collider.ring[0], collider.ring[1] - collider.ring[0]
    while index + _RUN <= count:
        at = np.uintp(first + index)
        if meets_box(boxes[at], boxes[at + np.uintp(1)], low, high):
            return index, index + _RUN
        index += _RUN
    return index, count
