"""Axis-aligned bounding boxes. Points are x + iy, in mm."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import compiled
from .points import Floats

Box = tuple[float, float, float, float]  # left, top, right, bottom


def union(boxes: Iterable[Box]) -> Box:
    if len(boxes := list(boxes)) == 1:
        return boxes[0]
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def around(*points: complex, margin: float) -> Box:
    return grown(union((p.real, p.imag, p.real, p.imag) for p in points), margin)


def grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def shifted(box: Box, by: complex) -> Box:
    return box[0] + by.real, box[1] + by.imag, box[2] + by.real, box[3] + by.imag


def centre_of(box: Box) -> complex:
    return complex(box[0] + box[2], box[1] + box[3]) / 2


def size_of(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def intersects(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and one[2] >= other[0] and one[1] <= other[3] and one[3] >= other[1]


def contains(box: Box, point: complex) -> bool:
    return box[0] <= point.real <= box[2] and box[1] <= point.imag <= box[3]


def encloses(outer: Box, inner: Box) -> bool:
    return contains(outer, complex(*inner[:2])) and contains(outer, complex(*inner[2:]))


def into(box: Box, room: Box) -> complex:
    """Return the shortest move that brings `box` into `room`, if that is large enough."""
    x, y = (min(max(0, room[n] - box[n]), room[n + 2] - box[n + 2]) for n in (0, 1))
    return complex(x, y)


def intersecting(boxes: Floats, box: Box) -> list[int]:
    """Return the indices of the rows of `boxes` that intersect `box`."""
    rows: list[int] = _intersecting(boxes, *box).tolist()
    return rows


@compiled("(float64[:, ::1], float64, float64, float64, float64)")
def _intersecting(
    boxes: Floats, left: float, top: float, right: float, bottom: float
) -> npt.NDArray[np.int64]:
    rows, count = np.empty(len(boxes), np.int64), 0
    for n in range(len(boxes)):
        across = (boxes[n, 0] <= right) & (boxes[n, 2] >= left)
        if across & (boxes[n, 1] <= bottom) & (boxes[n, 3] >= top):
            rows[count], count = n, count + 1
    return rows[:count]
