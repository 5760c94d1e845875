"""Where a polyline lies within a capsule: all points up to some distance from a segment."""

import math

import numpy as np

from shieldwall_server.api import compiled
from .points import Floats, Polyline

_MIN_CUT = 1e-3  # mm; a shorter part is ignored


@compiled()
def _in_band(start: float, step: float, half: float) -> tuple[float, float]:
    """Return the shares of a step at which it enters and leaves the band from -half to half."""
    step = 1e-12 if abs(step) < 1e-12 else step
    one, other = (-half - start) / step, (half - start) / step
    return min(one, other), max(one, other)


@compiled()
def _in_disc(start: complex, step: complex, radius: float) -> tuple[float, float]:
    step = 1e-9 + 0j if abs(step) < 1e-9 else step
    nearest = -start / step
    half = math.sqrt(max((radius / abs(step)) ** 2 - nearest.imag**2, 0.0))
    return nearest.real - half, nearest.real + half


@compiled()
def _in_capsule(start: complex, step: complex, length: float, radius: float) -> tuple[float, float]:
    """Return the shares of a step between which it is within `radius` of the x axis, 0 to `length`.

    That area is two discs and a rectangle. It is convex, so a step crosses it once.
    """
    along = _in_band(start.real - length / 2, step.real, length / 2)
    across = _in_band(start.imag, step.imag, radius)
    middle = max(along[0], across[0]), min(along[1], across[1])
    low, high = math.inf, -math.inf
    for enter, leave in (
        middle,
        _in_disc(start, step, radius),
        _in_disc(start - length, step, radius),
    ):
        if enter < leave:
            low, high = min(low, enter), max(high, leave)
    return max(low, 0.0), min(high, 1.0)


@compiled("(complex128[::1], float64, float64, complex128, complex128, float64)")
def spans_within(
    points: Polyline, start: float, end: float, a: complex, b: complex, reach: float
) -> Floats:
    """Return the sorted intervals of a strand that are within `reach` of the segment a to b."""
    length = abs(b - a)
    turn = ((b - a) / length).conjugate() if length else 1 + 0j
    spans, count = np.empty((len(points), 2)), 0
    for i in range(len(points) - 1):
        one, other = (points[i] - a) * turn, (points[i + 1] - a) * turn
        if min(one.imag, other.imag) > reach or max(one.imag, other.imag) < -reach:
            continue
        low, high = _in_capsule(one, other - one, length, reach)
        if high - low == 1 or (high - low) * abs(other - one) > _MIN_CUT:
            first, last = max(math.floor(start) + i, start), min(math.floor(start) + i + 1, end)
            if not (count and spans[count - 1, 1] == first + (last - first) * low):
                spans[count, 0], count = first + (last - first) * low, count + 1
            spans[count - 1, 1] = last if high == 1 else first + (last - first) * high
    return spans[:count]
