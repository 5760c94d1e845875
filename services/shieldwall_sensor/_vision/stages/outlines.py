"""The outline of each thing, drawn at half its own contrast."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shieldwall._protocol.frame import MAX_HOLES
from shieldwall_sensor._vision.stages.arrays import Array, grow, quantile
from shieldwall_sensor._vision.stages.edges import Contour, Edge, Edges, refine
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape

_LEVEL = 0.49  # of a thing's contrast
_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_MOST = 24  # outlines in one region
_MOST_PIXELS = 50_000  # along all contours; OpenCV samples no longer rows
_REVIEW = 0.095  # seconds for which edges are followed before they are traced afresh
_HEADER, _LINE, _LINES = struct.Struct("<BII"), 2, 5  # byte order, type and count; two types
_SWELL = 0.15  # the share by which a region's light may change in that time


class Outlines:
    def __init__(self) -> None:
        self._tracings: dict[int, _Tracing] = {}  # by sign

    def find(self, layers: list[Layer], radius: float, interval: float) -> list[Shape]:
        """`radius` is a fingertip's."""
        last, self._tracings = self._tracings, {}
        shapes = []
        for layer in layers:
            field, patches = _sharpen(layer, radius), _patches(layer)
            tracing = last.get(layer.sign)
            if tracing and tracing.follow(layer, field, patches, radius, interval):
                followed = _shapes(layer, tracing, patches)
                if _are_untangled(followed):
                    self._tracings[layer.sign] = tracing
                    shapes += followed
                    continue
            if traced := _trace(layer, field, patches, radius):
                if tracing and len(tracing.drifts) == len(traced.drifts):
                    traced.drifts = tracing.drifts
                self._tracings[layer.sign] = traced
                shapes += _shapes(layer, traced, patches)
        return shapes


class _Patch(NamedTuple):
    """A region in brief: enough to tell that nothing has come into it or left it."""

    x: float
    y: float
    light: float
    label: int


@dataclass(slots=True, eq=False)
class _Tracing:
    things: list[tuple[int, list[Contour]]]  # each with the index of its patch
    edges: Edges
    patches: list[_Patch]
    corner: complex
    radius: float
    drifts: Array  # pixels an image, for each ring
    age: float = 0.0

    def follow(
        self, layer: Layer, field: Array, patches: list[_Patch], radius: float, interval: float
    ) -> bool:
        """If all that has happened is that the edges have moved a little, move with them."""
        self.age += interval
        if self.age > _REVIEW or radius != self.radius or len(patches) != len(self.patches):
            return False
        if layer.at_border != (self.edges.inland is not None):
            return False
        for old, new in zip(self.patches, patches, strict=True):
            strayed = abs(new.x - old.x) + abs(new.y - old.y) > 4 * radius
            if strayed or abs(new.light - old.light) > _SWELL * old.light:
                return False
        corner, self.corner = self.corner, layer.corner
        return self.edges.follow(field, corner - self.corner, self.drifts)


def _patches(layer: Layer) -> list[_Patch]:
    """From left to right."""
    patches, top, left = [], layer.window[0].start, layer.window[1].start
    for label, (rows, columns) in enumerate(layer.regions, 1):
        x, y = left + (columns.start + columns.stop) / 2, top + (rows.start + rows.stop) / 2
        patches.append(_Patch(x, y, cv2.sumElems(layer.relief[rows, columns])[0], label))
    return sorted(patches)


def _trace(layer: Layer, field: Array, patches: list[_Patch], radius: float) -> _Tracing | None:
    things, room = [], _MOST_PIXELS
    for index, patch in sorted(enumerate(patches), key=lambda item: item[1].label):
        for contours in _Region(layer, patch.label, field, radius).things():
            if (size := sum(len(c.pixels) + 8 * radius + 30 for c in contours)) <= room:
                things.append((index, contours))
                room -= round(size)
    if not things:
        return None
    things.sort(key=itemgetter(0))
    edges = refine([c for _, cs in things for c in cs], field, radius, layer.at_border)
    return _Tracing(
        things, edges, patches, layer.corner, radius, np.zeros(len(edges.rings), np.complex64)
    )


def _shapes(layer: Layer, tracing: _Tracing, patches: list[_Patch]) -> list[Shape]:
    edges, shapes = iter(tracing.edges.split()), []
    for index, contours in tracing.things:
        rim = list(islice(edges, len(contours)))
        outline, *holes = [_polygon(edge, tracing.corner) for edge in rim]
        if len(outline) >= 3:
            rings = [outline, *(hole for hole in holes if len(hole) >= 3)]
            shapes.append(Shape(layer, patches[index].label, contours[0].contrast, rim[0], rings))
    if len({shape.region for shape in shapes}) == len(shapes):
        return shapes
    return [shape for shape in shapes if not any(other.covers(shape) for other in shapes)]


def _are_untangled(shapes: list[Shape]) -> bool:
    """Followed edges cross where a gap closes, as between two fingers."""
    rings = [ring for shape in shapes for ring in (shape.polygon, *shape.holes)]
    # As well-known binary, which Shapely reads far faster than it builds lines from arrays.
    parts = [_HEADER.pack(1, _LINES, len(rings))]
    for ring in rings:
        points = ring.astype("<f8").tobytes()
        parts += _HEADER.pack(1, _LINE, len(ring) + 1), points, points[:16]
    return bool(shapely.is_simple(shapely.from_wkb(b"".join(parts))))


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
