"""Traces the outline of each object at half of the object's own contrast."""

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
from shieldwall_sensor._vision.stages.arrays import Array, dilate, quantile
from shieldwall_sensor._vision.stages.edges import Edge, Edges, PixelContour, refine
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape

_LEVEL = 0.49  # of an object's contrast
_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_MOST = 24  # outlines in one region
_MOST_PIXELS = 50_000  # along all contours; OpenCV samples no longer rows
_REUSE_SECONDS = 0.095  # seconds for which edges are followed before they are traced afresh
_HEADER, _LINE, _LINES = struct.Struct("<BII"), 2, 5  # byte order, type and count; two types
_MAX_LIGHT_CHANGE = 0.15  # the share by which a region's light may change in that time


class OutlineDetector:
    def __init__(self) -> None:
        self._tracings: dict[int, _Tracing] = {}  # by sign

    def find(self, layers: list[Layer], radius: float, interval: float) -> list[Shape]:
        """Return the shapes in the layers. `radius` is a fingertip's."""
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
    """A region's position and total brightness, which show whether its content has changed."""

    x: float
    y: float
    light: float
    label: int


@dataclass(slots=True, eq=False)
class _Tracing:
    objects: list[tuple[int, list[PixelContour]]]  # each with the index of its patch
    edges: Edges
    patches: list[_Patch]
    corner: complex
    radius: float
    drifts: Array  # pixels an image, for each ring
    age: float = 0.0

    def follow(
        self, layer: Layer, field: Array, patches: list[_Patch], radius: float, interval: float
    ) -> bool:
        """If the edges have only moved a little, move with them and return True."""
        self.age += interval
        if self.age > _REUSE_SECONDS or radius != self.radius or len(patches) != len(self.patches):
            return False
        if layer.at_border != (self.edges.inside_image is not None):
            return False
        for old, new in zip(self.patches, patches, strict=True):
            strayed = abs(new.x - old.x) + abs(new.y - old.y) > 4 * radius
            if strayed or abs(new.light - old.light) > _MAX_LIGHT_CHANGE * old.light:
                return False
        corner, self.corner = self.corner, layer.corner
        return self.edges.follow(field, corner - self.corner, self.drifts)


def _patches(layer: Layer) -> list[_Patch]:
    """Return a patch for each of the layer's regions, from left to right."""
    patches, top, left = [], layer.window[0].start, layer.window[1].start
    for label, (rows, columns) in enumerate(layer.regions, 1):
        x, y = left + (columns.start + columns.stop) / 2, top + (rows.start + rows.stop) / 2
        patches.append(_Patch(x, y, cv2.sumElems(layer.signal[rows, columns])[0], label))
    return sorted(patches)


def _trace(layer: Layer, field: Array, patches: list[_Patch], radius: float) -> _Tracing | None:
    objects, room = [], _MOST_PIXELS
    for index, patch in sorted(enumerate(patches), key=lambda item: item[1].label):
        for contours in _Region(layer, patch.label, field, radius).objects():
            if (size := sum(len(c.pixels) + 8 * radius + 30 for c in contours)) <= room:
                objects.append((index, contours))
                room -= round(size)
    if not objects:
        return None
    objects.sort(key=itemgetter(0))
    edges = refine([c for _, cs in objects for c in cs], field, radius, layer.at_border)
    return _Tracing(
        objects, edges, patches, layer.corner, radius, np.zeros(len(edges.rings), np.complex64)
    )


def _shapes(layer: Layer, tracing: _Tracing, patches: list[_Patch]) -> list[Shape]:
    edges, shapes = iter(tracing.edges.split()), []
    for index, contours in tracing.objects:
        rim = list(islice(edges, len(contours)))
        outline, *holes = [_polygon(edge, tracing.corner) for edge in rim]
        if len(outline) >= 3:
            rings = [outline, *(hole for hole in holes if len(hole) >= 3)]
            shapes.append(Shape(layer, patches[index].label, contours[0].contrast, rim[0], rings))
    if len({shape.region for shape in shapes}) == len(shapes):
        return shapes
    return [shape for shape in shapes if not any(other.covers(shape) for other in shapes)]


def _are_untangled(shapes: list[Shape]) -> bool:
    """Return whether no edges cross. They do when a gap closes, as between two fingers."""
    rings = [ring for shape in shapes for ring in (shape.polygon, *shape.holes)]
    # As well-known binary, which Shapely reads far faster than it builds lines from arrays.
    parts = [_HEADER.pack(1, _LINES, len(rings))]
    for ring in rings:
        points = ring.astype("<f8").tobytes()
        parts += _HEADER.pack(1, _LINE, len(ring) + 1), points, points[:16]
    return bool(shapely.is_simple(shapely.from_wkb(b"".join(parts))))


def _sharpen(layer: Layer, radius: float) -> Array:
    """Apply an unsharp mask, which separates thin fingers and moves no straight edge."""
    if radius < 3.5:  # the search for fingertips needs this blur anyway
        return cv2.addWeighted(layer.signal, 2.8, layer.blurred(radius), -1.8, 0)
    grain = 2 * round(0.3 * radius) + 1 if radius >= 5 else 1  # anything finer is noise
    signal, span = cv2.blur(layer.signal, (grain, grain)), 2 * round(1.5 * radius) + 1
    return cv2.addWeighted(signal, 2, cv2.blur(signal, (span, span)), -1, 0)


def _polygon(edge: Edge, corner: complex) -> Array:
    pairs = (edge.points + corner).view(np.float32).reshape(-1, 2)
    return cv2.approxPolyDP(pairs, _TOLERANCE, True).reshape(-1, 2)


class _Region:
    def __init__(self, layer: Layer, label: int, field: Array, radius: float) -> None:
        rows, columns = window = layer.regions[label - 1]
        self._offset = columns.start, rows.start
        self._layer, self._radius, self._own = layer, radius, layer.own(label)
        self._signal, self._field, self._whole_field = layer.signal[window], field[window], field

    def objects(self) -> Iterator[list[PixelContour]]:
        """Yield each object's contour, followed by the contours of its holes."""
        own, floor = self._own, self._layer.floor
        # A dim object may lie against a bright one, so what is left over gets a level of its own.
        for _ in range(2):
            contrast = self._contrast(own)
            if contrast < 1.3 * floor:
                break
            level = max(_LEVEL * contrast, floor)
            solid = (self._field > level).view(np.uint8)
            yield from self._trace(solid if own is None else solid & own, level, contrast)
            if contrast < 6 * floor:
                break
            own = (dilate(solid, 2) ^ 1) & (1 if own is None else own)
            if not self._has_edges(own):
                break

    def _contrast(self, own: Array | None) -> float:
        """Return the contrast of the object's body, leaving out the glow around it."""
        step = 3 if self._signal.size > 2500 else 2
        values = self._signal[::step, ::step]
        values = values.flatten() if own is None else values[own[::step, ::step] > 0]
        values.sort()
        count, floor = len(values), np.float32(self._layer.floor)
        above = count - int(values.searchsorted(floor))
        if above < 2:
            return 0.0
        first = int(values.searchsorted(max(0.3 * values[count - 1 - above // 50], floor)))
        return float(values[(first + count) // 2])

    def _has_edges(self, own: Array) -> bool:
        signal, floor = self._signal, self._layer.floor
        ridges = (self._field > 1.1 * signal + floor / 2) & (signal > 2 * floor)
        return cv2.countNonZero(ridges.view(np.uint8) & own) > 6 * self._radius**2

    def _trace(self, solid: Array, level: float, contrast: float) -> Iterator[list[PixelContour]]:
        rings, tree = cv2.findContours(
            solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=self._offset
        )
        parents = tree[0, :, 3].tolist() if rings else []
        least = max(4 * self._radius, 8)
        outer = [n for n, ring in enumerate(rings) if parents[n] < 0 and len(ring) >= least]
        for rank, index in enumerate(sorted(outer, key=lambda n: -len(rings[n]))[:_MOST]):
            if rank and self._highest(rings[index]) < 1.5 * level:
                continue  # a small piece of glow
            inner = (ring for ring, parent in zip(rings, parents, strict=True) if parent == index)
            holes = [ring for ring in inner if self._is_hole(ring, contrast)][:MAX_HOLES]
            yield [PixelContour(ring, level, contrast) for ring in (rings[index], *holes)]

    def _highest(self, ring: Array) -> float:
        x, y, width, height = cv2.boundingRect(ring)
        return cv2.minMaxLoc(self._whole_field[y : y + height, x : x + width])[1]

    def _is_hole(self, ring: Array, contrast: float) -> bool:
        """Return whether the table shows through a ring. Print and screens only reflect less."""
        if len(ring) < 6 * self._radius or cv2.contourArea(ring) < 5 * self._radius**2:
            return False
        mask = np.zeros(self._signal.shape, np.uint8)
        cv2.drawContours(mask, [ring - self._offset], 0, (1,), -1)
        return abs(quantile(self._signal[mask > 0], 0.4)) < 0.2 * contrast
