"""Plane geometry, with points as complex numbers."""

import cmath
import math
from collections.abc import Iterable, Sequence

import shapely

from shieldwall_server.api import Point

_ARC_STEP = math.radians(4)  # between the straight pieces of a rounded corner


def point(numbers: Sequence[float]) -> complex:
    return complex(numbers[0], numbers[1])


def pair(at: complex) -> Point:
    return at.real, at.imag


def pairs(points: Iterable[complex]) -> list[Point]:
    return [pair(at) for at in points]


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def unit(step: complex) -> complex:
    return step / abs(step) if step else 1 + 0j


def path(corners: Sequence[Sequence[float]], closed: bool = False) -> list[complex]:
    """Return the points of a line whose corners are [x, y] or, to be rounded, [x, y, r]."""
    points: list[complex] = []
    for index, corner in enumerate(corners):
        here = point(corner)
        if len(corner) < 3 or corner[2] <= 0 or not (closed or 0 < index < len(corners) - 1):
            points.append(here)
            continue
        first = _rounding_end(corner, corners[index - 1])
        last = _rounding_end(corner, corners[(index + 1) % len(corners)])
        count = 1 + int(abs(cmath.phase(unit(last - here) / unit(here - first))) / _ARC_STEP)
        shares = (step / count for step in range(count + 1))
        points += [here + (first - here) * (1 - t) ** 2 + (last - here) * t**2 for t in shares]
    return [at for n, at in enumerate(points) if n == 0 or abs(at - points[n - 1]) > 1e-6]


def _rounding_end(corner: Sequence[float], neighbour: Sequence[float]) -> complex:
    """Return where a corner's rounding ends. Two that would overlap share their common side."""
    side = point(neighbour) - point(corner)
    both = corner[2] + (max(neighbour[2], 0) if len(neighbour) > 2 else 0)
    return point(corner) + side * corner[2] / max(both, abs(side))


def area_within(corners: Sequence[Sequence[float]]) -> shapely.Polygon:
    return shapely.Polygon(pairs(path(corners, closed=True)))
