"""The outline of each thing, drawn at half its own contrast."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from shieldwall._frame import MAX_HOLES
from shieldwall_sensor._vision.arrays import Array, grow, quantile
from shieldwall_sensor._vision.edges import Contour, Edge, refine
from shieldwall_sensor._vision.regions import Layer
from shieldwall_sensor._vision.shape import Shape

_LEVEL = 0.49  # of a thing's contrast
_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_MOST = 24  # outlines in one region
_MOST_PIXELS = 50_000  # along all contours; OpenCV samples no longer rows


def find_shapes(layer: Layer, radius: float) -> list[Shape]:
    """`radius` is a fingertip's."""
    field = _sharpen(layer, radius)
    things, room = [], _MOST_PIXELS
    for label in range(1, len(layer.regions) + 1):
        for contours in _Region(layer, label, field, radius).things():
            if (size := sum(len(c.pixels) + 8 * radius + 30 for c in contours)) <= room:
                things.append((label, contours))
                room -= round(size)
    if not things:
        return []
    edges = iter(refine([c for _, cs in things for c in cs], field, radius, layer.at_border))
    shapes = []
    for label, contours in things:
        rim = list(islice(edges, len(contours)))
        outline, *holes = [_polygon(edge, layer.corner) for edge in rim]
        if len(outline) >= 3:
            rings = [outline, *(hole for hole in holes if len(hole) >= 3)]
            shapes.append(Shape(layer, label, contours[0].contrast, rim[0], rings))
    if len({shape.region for shape in shapes}) == len(shapes):
        return shapes
    return [shape for shape in shapes if not any(other.covers(shape) for other in shapes)]


def _sharpen(layer: Layer, radius: float) -> Array:
    """This lifts thin fingers and opens the gaps between them, yet moves no straight edge."""
    if radius < 3.5:  # the search for fingertips needs this blur anyway
        return cv2.addWeighted(layer.relief, 2.8, layer.blurred(radius), -1.8, 0)
    grain = 2 * round(0.3 * radius) + 1 if radius >= 5 else 1  # anything finer is noise
    relief, span = cv2.blur(layer.relief, (grain, grain)), 2 * round(1.5 * radius) + 1
    return cv2.addWeighted(relief, 2, cv2.blur(relief, (span, span)), -1, 0)


def _polygon(edge: Edge, corner: complex) -> Array:
    pairs = (edge.points + corner).view(np.float32).reshape(-1, 2)
    return cv2.approxPolyDP(pairs, _TOLERANCE, True).reshape(-1, 2)


class _Region:
    def __init__(self, layer: Layer, label: int, field: Array, radius: float) -> None:
        rows, columns = window = layer.regions[label - 1]
        self._offset = columns.start, rows.start
        self._layer, self._radius, self._own = layer, radius, layer.own(label)
        self._relief, self._field, self._whole_field = layer.relief[window], field[window], field

    def things(self) -> Iterator[list[Contour]]:
        """The contour of each, followed by those of its holes."""
        own, floor = self._own, self._layer.floor
        # A dim thing may lie against a bright one, so what is left over gets a level of its own.
        for _ in range(2):
            contrast = self._contrast(own)
            if contrast < 1.3 * floor:
                break
            level = max(_LEVEL * contrast, floor)
            solid = (self._field > level).view(np.uint8)
            yield from self._trace(solid if own is None else solid & own, level, contrast)
            if contrast < 6 * floor:
                break
            own = (grow(solid, 2) ^ 1) & (1 if own is None else own)
            if not self._has_edges(own):
                break

    def _contrast(self, own: Array | None) -> float:
        """That of the thing's body, leaving out its glow."""
        step = 3 if self._relief.size > 2500 else 2
        values = self._relief[::step, ::step]
        values = values.flatten() if own is None else values[own[::step, ::step] > 0]
        values.sort()
        count, floor = len(values), np.float32(self._layer.floor)
        above = count - int(values.searchsorted(floor))
        if above < 2:
            return 0.0
        first = int(values.searchsorted(max(0.3 * values[count - 1 - above // 50], floor)))
        return float(values[(first + count) // 2])

    def _has_edges(self, own: Array) -> bool:
        relief, floor = self._relief, self._layer.floor
        ridges = (self._field > 1.1 * relief + floor / 2) & (relief > 2 * floor)
        return cv2.countNonZero(ridges.view(np.uint8) & own) > 6 * self._radius**2

    def _trace(self, solid: Array, level: float, contrast: float) -> Iterator[list[Contour]]:
        rings, tree = cv2.findContours(
            solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=self._offset
        )
        parents = tree[0, :, 3].tolist() if rings else []
        least = max(4 * self._radius, 8)
        outer = [n for n, ring in enumerate(rings) if parents[n] < 0 and len(ring) >= least]
        for rank, index in enumerate(sorted(outer, key=lambda n: -len(rings[n]))[:_MOST]):
            if rank and self._highest(rings[index]) < 1.5 * level:
                continue  # a crumb of glow
            inner = (ring for ring, parent in zip(rings, parents, strict=True) if parent == index)
            holes = [ring for ring in inner if self._is_hole(ring, contrast)][:MAX_HOLES]
            yield [Contour(ring, level, contrast) for ring in (rings[index], *holes)]

    def _highest(self, ring: Array) -> float:
        x, y, width, height = cv2.boundingRect(ring)
        return cv2.minMaxLoc(self._whole_field[y : y + height, x : x + width])[1]

    def _is_hole(self, ring: Array, contrast: float) -> bool:
        """The table shows through a hole; print and screens merely reflect less."""
        if len(ring) < 6 * self._radius or cv2.contourArea(ring) < 5 * self._radius**2:
            return False
        mask = np.zeros(self._relief.shape, np.uint8)
        cv2.drawContours(mask, [ring - self._offset], 0, (1,), -1)
        return abs(quantile(self._relief[mask > 0], 0.4)) < 0.2 * contrast
