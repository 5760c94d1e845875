"""The geometry of polylines, as compiled loops. Points are x + iy, in mm."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from shieldwall_server.api import compiled
from .points import Polyline

_TOLERANCE = 0.04  # mm by which a stored line may differ from its curve
_DOT = 0.01  # mm; the length of a dot, since some programs do not draw a line of length 0
_NOISE_STEP = 7.0  # mm; the further below this a pen's steps are, the more they are smoothed
_CORNER = math.radians(85)  # a sharper turn is not smoothed
_MAX_PIECES = 12  # of the spline between two samples
_INFLUENCE = 5  # samples on each side of a sample that shape the curve there
_SETTLED_AT_ONCE = 10  # samples


def smooth(samples: Sequence[complex]) -> Polyline:
    """Return a curve along the samples: Laplacian smoothing, then a cubic Hermite spline."""
    points = np.array(samples, complex)
    curve = points[[0, -1]] if len(points) < 3 else _spline(points, 0, len(points) - 1)
    return simplified(curve, _TOLERANCE)


class GrowingCurve:
    """`smooth` for samples that grow, to within its tolerance, at a cost that does not grow."""

    def __init__(self) -> None:
        self._settled: Polyline = np.empty(0, complex)  # the part that no later sample changes
        self._next = 0  # the sample at which the rest begins

    def along(self, samples: Sequence[complex]) -> Polyline:
        """Return the curve. Since the last call, the last sample may have changed."""
        end = len(samples) - 1
        if end - _INFLUENCE - self._next >= _SETTLED_AT_ONCE:
            part = _curve_between(samples, self._next, end - _INFLUENCE)
            self._settled, self._next = np.append(self._settled, part[:-1]), end - _INFLUENCE
        if not self._next:
            return smooth(samples)
        return np.concatenate([self._settled, _curve_between(samples, self._next, end)])


def _curve_between(samples: Sequence[complex], first: int, last: int) -> Polyline:
    start = max(first - _INFLUENCE, 0)
    curve = _spline(np.array(samples[start:], complex), first - start, last - start)
    return simplified(curve, _TOLERANCE)


@compiled()
def _denoise(points: Polyline) -> None:
    raw = points.copy()
    for _ in range(3):
        before = points[0]
        for i in range(1, len(points) - 1):
            step = math.sqrt(max(_square(raw[i] - raw[i - 1]), _square(raw[i + 1] - raw[i])))
            share = min(max(1 - step / _NOISE_STEP, 0.0), 0.5)
            middle, before = (before + points[i + 1]) * 0.5, points[i]
            points[i] += share * (middle - points[i])


@compiled()
def _tangent(points: Polyline, i: int) -> tuple[complex, complex]:
    """Return the tangent of the circle through three points, relative to each of the two steps."""
    before, after = points[i] - points[i - 1], points[i + 1] - points[i]
    turn = cmath.phase(after * before.conjugate())
    turn = 0.0 if abs(turn) > _CORNER else turn
    ahead, behind = math.sqrt(_square(after)), math.sqrt(_square(before))
    share = ahead / (ahead + behind + 1e-9)
    return cmath.rect(1.0, turn * (1 - share)), cmath.rect(1.0, -turn * share)


@compiled("(complex128[::1], int64, int64)")
def _spline(points: Polyline, first: int, last: int) -> Polyline:
    """Return the curve from one of the points to another. The points are denoised in place."""
    _denoise(points)
    curve, count = np.empty(len(points) * _MAX_PIECES, np.complex128), 0
    leaving = _tangent(points, first)[1] if first else _tangent(points, 1)[0].conjugate()
    for i in range(first, last):
        arriving = following = leaving.conjugate()
        if i + 2 < len(points):
            arriving, following = _tangent(points, i + 1)
        step = points[i + 1] - points[i]
        pieces = min(max(math.ceil(math.sqrt(abs(step)) * 1.5), 1), _MAX_PIECES)
        for piece in range(pieces):
            t = piece / pieces
            bend = (1 - t) * leaving - t * arriving
            curve[count] = points[i] + step * (t * t * (3 - 2 * t) + t * (1 - t) * bend)
            count += 1
        leaving = following
    curve[count] = points[last]
    return curve[: count + 1]


@compiled()
def _square(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@compiled()
def _offset_from_segment(start: complex, end: complex, point: complex) -> complex:
    offset, step = point - start, end - start
    along = (offset * step.conjugate()).real / (_square(step) + 1e-12)
    return offset - min(max(along, 0.0), 1.0) * step


@compiled("(complex128[::1], complex128)")
def offset_from(path: Polyline, point: complex) -> complex:
    """Return the shortest vector from a path to a point."""
    shortest: complex = point - path[0]
    for i in range(len(path) - 1):
        offset = _offset_from_segment(path[i], path[i + 1], point)
        if _square(offset) < _square(shortest):
            shortest = offset
    return shortest


@compiled("(complex128[::1], float64)")
def simplified(points: Polyline, tolerance: float) -> Polyline:
    """Return the line simplified by the Douglas-Peucker method, with at least two points."""
    kept, count = np.empty(len(points) + 1, np.complex128), 1
    ends, depth = np.empty(len(points), np.int64), 1  # a stack of the spans' last points
    kept[0], start, ends[0] = points[0], 0, len(points) - 1
    while depth:
        end, furthest, most = ends[depth - 1], 0, tolerance * tolerance
        for i in range(start + 1, end):
            square = _square(_offset_from_segment(points[start], points[end], points[i]))
            if square > most:
                furthest, most = i, square
        if furthest:
            ends[depth], depth = furthest, depth + 1
        else:
            kept[count], count, start, depth = points[end], count + 1, end, depth - 1
    if count == 2 and kept[0] == kept[1]:
        kept[1] += _DOT
    return kept[:count].copy()


@compiled("(complex128[::1], float64, float64, complex128, complex128, boolean)")
def section(
    points: Polyline, start: float, end: float, turn: complex, shift: complex, mirrored: bool
) -> Polyline:
    """Return a line between two fractional indices of its points, mirrored, turned and shifted."""
    first = math.floor(start)
    part = np.empty(math.ceil(end) - first + 1, np.complex128)
    for i in range(len(part)):
        index = min(max(first + i, start), end)
        point = points[int(index)]
        if index > int(index):
            point += (points[int(index) + 1] - point) * (index - int(index))
        part[i] = (point.conjugate() if mirrored else point) * turn + shift
    return part


@compiled("(complex128[::1], float64)")
def box_around(points: Polyline, margin: float) -> tuple[float, float, float, float]:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for point in points:
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
    return left - margin, top - margin, right + margin, bottom + margin


@compiled("(complex128[::1],)")
def length_of(points: Polyline) -> float:
    length = 0.0
    for i in range(len(points) - 1):
        length += math.sqrt(_square(points[i + 1] - points[i]))
    return length
