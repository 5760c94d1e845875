"""The area that a body's shapes cover. Points are complex numbers in the body's frame."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import pymunk
import shapely

from shieldwall._geometry.motion import Ring, to_complex
from shieldwall._protocol.looks import Point
from shieldwall_server._physics.bodies import Numbers

_Hull = tuple[tuple[Point, ...], float]  # a shape's corners, and its radius around them

_INSET = 4.0  # mm: a hand that overlaps a piece by less is beside it
_SAMPLE_GAP = 10.0
_MAX_SAMPLES = 96


class Footprint:
    def __init__(self, hulls: tuple[_Hull, ...]) -> None:
        self._hulls = hulls
        reaches = (math.hypot(*corner) + radius for corners, radius in hulls for corner in corners)
        self.radius = max(reaches, default=0.0)
        self.is_small = self.radius <= _SAMPLE_GAP  # it has only one sample, its core
        self.area = sum(_area(*hull) for hull in hulls)
        first = hulls[0][0] if hulls else ((0, 0),)
        self.core = sum(complex(*corner) for corner in first) / len(first)  # a point within it

    @cached_property
    def edges(self) -> Numbers:
        """A row for each edge: x, y, dx, dy, its shape's radius, and 1 if it is the last."""
        rows = []
        for corners, radius in self._hulls:
            count = len(corners) if len(corners) > 2 else 1
            for i in range(count):
                (x, y), end = corners[i], corners[(i + 1) % len(corners)]
                rows.append((x, y, end[0] - x, end[1] - y, radius, i == count - 1))
        return np.array(rows, float).reshape(-1, 6)

    @cached_property
    def samples(self) -> Ring:
        """Sample points, from which the share that a hand covers is estimated."""
        if self.is_small:
            return np.array([self.core])
        points = np.concatenate([[self.core], *(_sample_points(*hull) for hull in self._hulls)])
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


def _geometry(corners: tuple[Point, ...], radius: float) -> shapely.Geometry:
    return shapely.MultiPoint(corners).convex_hull.buffer(max(radius, 0.01), 4)


def _sample_points(corners: tuple[Point, ...], radius: float) -> Ring:
    if len(corners) == 2:
        a, b = complex(*corners[0]), complex(*corners[1])
        steps = int(abs(b - a) / _SAMPLE_GAP) + 1
        return np.array([a + (b - a) * step / steps for step in range(steps + 1)])
    whole = _geometry(corners, radius)
    inner: shapely.Geometry = shapely.buffer(whole, -_INSET)
    if shapely.is_empty(inner):
        inner = whole
    left, top, right, bottom = shapely.bounds(inner)
    gap = max(_SAMPLE_GAP, math.sqrt(shapely.area(inner) / _MAX_SAMPLES))
    xs, ys = np.meshgrid(np.arange(left, right, gap)[1:], np.arange(top, bottom, gap)[1:])
    rim = to_complex(shapely.get_coordinates(shapely.segmentize(inner, gap)))
    return np.concatenate([rim, (xs + 1j * ys)[shapely.contains_xy(inner, xs, ys)]])
