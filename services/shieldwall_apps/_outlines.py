"""Outlines that the art of several apps is made from. Centres are complex numbers, x + iy."""

import cmath
import math
from collections.abc import Iterable

from shieldwall._geometry.motion import pair
from shieldwall._protocol.looks import Point

_ARC_STEPS = 24


def pairs(points: Iterable[complex]) -> list[Point]:
    return [pair(at) for at in points]


def arc(radius: float, first: float, last: float, at: complex = 0j) -> list[Point]:
    """Between two angles, in turns clockwise from +x."""
    turns = (first + (last - first) * step / _ARC_STEPS for step in range(_ARC_STEPS + 1))
    return pairs(at + cmath.rect(radius, math.tau * turn) for turn in turns)


def star(radius: float, at: complex = 0j) -> list[Point]:
    """With five points, one of them upwards."""
    rays = (cmath.rect(radius * (0.45 if n % 2 else 1), math.pi * n / 5) for n in range(10))
    return pairs(at - 1j * ray for ray in rays)
