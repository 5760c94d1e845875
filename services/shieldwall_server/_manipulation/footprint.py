"""The area that a body's shapes cover. Points are complex numbers in the body's frame."""

import cmath
import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.looks import Point
from shieldwall_server._manipulation.geometry import distance_to_shapes
from shieldwall_server._physics.bodies import Numbers

_Hull = tuple[tuple[Point, ...], float]  # a shape's corners, and its radius around them

_INSET = 4.0  # mm: a hand that overlaps a piece by less is beside it
_SAMPLE_GAP = 10.0
_MAX_SAMPLES = 96
_CIRCLE_POINTS = 16  # at least
_ROUNDING = 0.01  # mm
_SHARPEST = 0.02  # limits the mitre of a corner under about 11 degrees


class Footprint:
    def __init__(self, hulls: tuple[_Hull, ...]) -> None:
        self._hulls = hulls
        reaches = (math.hypot(*corner) + radius for corners, radius in hulls for corner in corners)
        self.radius = max(reaches, default=0.0)
        self.is_small = self.radius <= _SAMPLE_GAP  # it has only one sample, its core
        self.unsampled = len(hulls)  # the shapes that `samples` has yet to work on
        self.area = sum(_area(*hull) for hull in hulls)
        first = hulls[0][0] if hulls else ((0, 0),)
        self.core = sum(complex(*corner) for corner in first) / len(first)  # a point within it

    @cached_property
    def edges(self) -> Numbers:
        """A row for each edge: x, y, dx, dy, its shape's radius, and 1 if it is the last."""
        rows = [row for hull in self._hulls for row in _edge_rows(*hull)]
        return np.array(rows, float).reshape(-1, 6)

    @cached_property
    def samples(self) -> Ring:
        """Sample points, from which the share that a hand covers is estimated."""
        self.unsampled = 0
        if self.is_small:
            return np.array([self.core])
        found = [at for hull in self._hulls for at in _sample_points(*hull)]
        points = np.array([self.core, *found])
        gap = _SAMPLE_GAP * 0.7
        while len(kept := np.unique(np.round(points / gap), return_index=True)[1]) > _MAX_SAMPLES:
            gap *= 1.3
        return points[kept]


_cached_footprint = lru_cache(64)(Footprint)  # most pieces share a few shapes


def footprint_of(shapes: Sequence[pymunk.Shape]) -> Footprint:
    return _cached_footprint(tuple(map(_hull, shapes)))


def _hull(shape: pymunk.Shape) -> _Hull:
    if isinstance(shape, pymunk.Circle):
        return (shape.offset,), shape.radius
    if isinstance(shape, pymunk.Segment):
        return (shape.a, shape.b), shape.radius
    assert isinstance(shape, pymunk.Poly)
    return tuple(shape.get_vertices()), shape.radius


def _area(corners: tuple[Point, ...], radius: float) -> float:
    sides = list(zip(corners, corners[1:] + corners[:1], strict=True))
    inside = abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in sides)) / 2
    return inside + radius * (sum(math.dist(*side) for side in sides) + math.pi * radius)


def _edge_rows(corners: tuple[Point, ...], radius: float) -> list[tuple[float, ...]]:
    count = len(corners) if len(corners) > 2 else 1
    ends = zip(corners[:count], corners[1:] + corners[:1], strict=False)
    return [
        (x, y, end[0] - x, end[1] - y, radius, i == count - 1)
        for i, ((x, y), end) in enumerate(ends)
    ]


def _sample_points(corners: tuple[Point, ...], radius: float) -> list[complex]:
    """Return points along a shape's rim, a little inside it, and on a grid within that."""
    ring = [complex(*corner) for corner in corners]
    if len(ring) == 2:
        return [*_along(ring[0], ring[1], _SAMPLE_GAP), ring[1]]
    gap, inset = max(_SAMPLE_GAP, math.sqrt(_area(corners, radius) / _MAX_SAMPLES)), _INSET
    edges = np.array(_edge_rows(corners, radius), float)
    rim = _rim(ring, radius - inset, gap)
    if not (rim := [at for at in rim if distance_to_shapes(edges, at) < _ROUNDING - inset]):
        rim, inset = _rim(ring, radius, gap), 0.0
    xs, ys = [at.real for at in rim], [at.imag for at in rim]
    low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
    columns, rows = (math.ceil(side / gap) for side in ((high - low).real, (high - low).imag))
    grid = [low + complex(x, y) * gap for x in range(1, columns) for y in range(1, rows)]
    return rim + [at for at in grid if distance_to_shapes(edges, at) < -inset]


def _along(start: complex, end: complex, gap: float) -> list[complex]:
    """Return points at most `gap` apart on a segment, without its end."""
    steps = int(abs(end - start) / gap) + 1
    return [start + (end - start) * step / steps for step in range(steps)]


def _rim(ring: list[complex], offset: float, gap: float) -> list[complex]:
    """Return points that lie `offset` outside a point or a convex, counter-clockwise polygon.

    With a negative offset, some may be nearer than that to another side.
    """
    if len(ring) == 1:
        steps = max(math.ceil(math.tau * offset / gap), _CIRCLE_POINTS)
        return [ring[0] + cmath.rect(offset, math.tau * step / steps) for step in range(steps)]
    sides = [(a, b, (b - a) / abs(b - a) * -1j) for a, b in pairwise([*ring, ring[0]]) if a != b]
    points = []
    for (_, _, before), (start, end, normal) in pairwise([sides[-1], *sides]):
        if offset < 0:  # a mitre
            stretch = 1 / max(1 + (before * normal.conjugate()).real, _SHARPEST)
            points.append(start + (before + normal) * stretch * offset)
        else:
            points.append(start + before * offset)
        points += _along(start + normal * offset, end + normal * offset, gap)
    return points
