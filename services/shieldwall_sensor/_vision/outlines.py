"""The outline of each thing, drawn at half its own contrast, to a fraction of a pixel."""

import re
from functools import cache

import cv2
import numpy as np

from shieldwall._frame import MAX_HOLES
from shieldwall_sensor._vision.arrays import Array, grow, quantile, sample
from shieldwall_sensor._vision.regions import Layer
from shieldwall_sensor._vision.shape import Edge, Shape

_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_ACROSS = np.array([[-0.5j], [0], [0.5j]], np.complex64)  # an edge, from its inside
_SOFT = 0.3  # of the step at a thing's best edges: below it, that part is in the air
_STUMP = 3.0  # fingertip radii that are left of a limb in the air
_MOST = 24  # outlines in one region
_STRETCHES = re.compile(b"\x01+")


def find_shapes(layer: Layer, radius: float) -> list[Shape]:
    """`radius` is a fingertip's."""
    shapes = []
    for label in range(1, len(layer.regions) + 1):
        shapes += _Region(layer, label, radius).shapes()
    return [shape for shape in shapes if not any(other.covers(shape) for other in shapes)]


class _Region:
    def __init__(self, layer: Layer, label: int, radius: float) -> None:
        self._layer, self._label, self._radius = layer, label, radius
        rows, columns = layer.regions[label - 1]
        self._relief = relief = layer.relief[rows, columns]
        self._corner = np.complex64(layer.corner + complex(columns.start, rows.start))
        # Sharpening lifts thin fingers and opens the gaps between them, yet moves no straight edge.
        span = 2 * round(1.5 * radius) + 1
        if (grain := 2 * round(0.3 * radius) - 1) > 1:  # far finer than a finger, so only noise
            relief = cv2.blur(relief, (grain + 2, grain + 2))
        self._field = cv2.addWeighted(relief, 2, cv2.blur(relief, (span, span)), -1, 0)
        self._at_border = layer.at_border[label - 1]
        self._span = max(3.0, 0.7 * radius)  # pixels from the inner probe of an edge to the outer
        self._across = _ACROSS * self._span
        self._body = self._level = 0.0

    def shapes(self) -> list[Shape]:
        own, floor = self._layer.own(self._label), self._layer.floor
        shapes = []
        # A dim thing may lie against a bright one, so what is left over gets a level of its own.
        for _ in range(2):
            self._body = self._contrast(own)
            if self._body < 1.3 * floor:
                break
            self._level = max(0.49 * self._body, floor)
            solid = (self._field > self._level).view(np.uint8)
            shapes += self._trace(solid if own is None else solid & own)
            if self._body < 6 * floor:
                break
            own = (grow(solid, 2) ^ 1) & (1 if own is None else own)
            if not self._has_edges(own):
                break
        return shapes

    def _contrast(self, own: Array | None) -> float:
        """That of the thing's body, leaving out its glow."""
        values = self._relief[::2, ::2]
        values = values.flatten() if own is None else values[own[::2, ::2] > 0]
        values = values[values > self._layer.floor]
        values.sort()
        if len(values) < 2:
            return 0.0
        first = int(values.searchsorted(0.3 * values[int(0.98 * len(values))]))
        return float(values[(first + len(values)) // 2])

    def _has_edges(self, own: Array) -> bool:
        relief, floor = self._relief, self._layer.floor
        ridges = (self._field > 1.1 * relief + floor / 2) & (relief > 2 * floor)
        return cv2.countNonZero(ridges.view(np.uint8) & own) > 6 * self._radius**2

    def _trace(self, solid: Array) -> list[Shape]:
        contours, tree = cv2.findContours(solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        if not contours:
            return []
        parents = tree[0, :, 3].tolist()
        least = max(4 * self._radius, 8)
        outer = [n for n, c in enumerate(contours) if parents[n] < 0 and len(c) >= least]
        shapes = []
        for index in sorted(outer, key=lambda n: -len(contours[n]))[:_MOST]:
            if shapes and self._is_crumb(contours[index]):
                continue
            edge = self._edge(contours[index])
            outline = self._simplify(self._settle(edge))
            if len(outline) < 3:
                continue
            inner = (c for c, parent in zip(contours, parents, strict=True) if parent == index)
            holes = [self._simplify(self._edge(c).points) for c in inner if self._is_hole(c)]
            rings = [outline, *(hole for hole in holes[:MAX_HOLES] if len(hole) >= 3)]
            shapes.append(Shape(self._layer, self._label, self._body, edge, rings))
        return shapes

    def _edge(self, contour: Array) -> Edge:
        """A contour moved off the pixel grid and onto the level."""
        pixels = contour.astype(np.float32).view(np.complex64).ravel()
        pixels = np.concatenate([pixels[-2:], pixels, pixels[:2]])
        stride = 2 if len(pixels) > 44 else 1
        points = (pixels[1:-3:stride] + pixels[3:-1:stride]) * 0.5
        across = self._across * np.sign(pixels[4::stride] - pixels[:-4:stride])
        probes = points + across
        inside, middle, outside = sample(self._field, probes)
        steps = inside - outside
        shift = (middle - self._level) / np.maximum(steps * 0.5, 0.1 * self._body)
        points += across[2] * np.minimum(np.maximum(shift, -0.3), 0.6)
        inland = None
        if self._at_border:
            (height, width), x, y = self._relief.shape, probes[2].real, probes[2].imag
            inland = (np.minimum(x, y) > -0.5) & (x < width - 0.5) & (y < height - 0.5)
        return Edge(points, probes, self._span, steps, inland)

    def _settle(self, edge: Edge) -> Array:
        """The edge with its gentle parts, which noise throws furthest, smoothed or cut short."""
        points, count = edge.points, len(edge.points)
        reach = max(round(2 * self._radius), 5)
        if count < 4 * reach:
            return points
        around = np.arange(-reach, count + reach)
        steps = np.correlate(edge.steps.take(around, mode="wrap"), _bell(reach))
        best = max(quantile(edge.steps, 0.85), 0.55 * self._body)
        soft = (steps < _SOFT * best).tobytes()
        if edge.inland is not None:  # the border of the picture cuts cleanly
            steps = np.where(edge.inland, edge.steps, 2 * best)
            steps = np.correlate(steps.take(around, mode="wrap"), _bell(reach))
        gentle = np.minimum(np.maximum(1.7 - steps * (2.2 / best), 0), 1)
        smooth = np.correlate(points.take(around, mode="wrap"), _bell(reach))
        settled: Array = points + (smooth - points) * gentle
        first, least = max(soft.find(0), 0), 3 * self._radius
        for stretch in _STRETCHES.finditer(soft[first:] + soft[:first]):
            if stretch.end() - stretch.start() > least:
                limb = np.arange(first + stretch.start() - 1, first + stretch.end() + 1) % count
                if edge.inland is None or np.count_nonzero(edge.inland[limb]) > least:
                    settled[limb] = _shorten(settled[limb], self._radius)
        return settled

    def _is_crumb(self, contour: Array) -> bool:
        """A patch of glow that barely tops the level."""
        x, y, width, height = cv2.boundingRect(contour)
        return cv2.minMaxLoc(self._field[y : y + height, x : x + width])[1] < 1.5 * self._level

    def _is_hole(self, contour: Array) -> bool:
        """The table shows through a hole; print and screens merely reflect less."""
        if len(contour) < 6 * self._radius or cv2.contourArea(contour) < 5 * self._radius**2:
            return False
        mask = cv2.drawContours(np.zeros(self._relief.shape, np.uint8), [contour], 0, (1,), -1)
        return abs(quantile(self._relief[mask > 0], 0.4)) < 0.2 * self._body

    def _simplify(self, points: Array) -> Array:
        pairs = (points + self._corner).view(np.float32).reshape(-1, 2)
        return cv2.approxPolyDP(pairs, _TOLERANCE, True).reshape(-1, 2)


@cache
def _bell(reach: int) -> Array:
    return (np.hanning(2 * reach + 3)[1:-1] / (reach + 1)).astype(np.float32)


def _shorten(limb: Array, radius: float) -> Array:
    """A blurred stretch of edge, such as a forearm's, drawn in towards the line across its base."""
    start, end = complex(limb[0]), complex(limb[-1])
    # A wide base, as of a whole palm, carries a longer stump.
    stump = max(_STUMP * radius, 0.4 * abs(end - start))
    area = -cv2.contourArea(limb.view(np.float32).reshape(-1, 2), True)  # negative for a hollow
    if area < 0.6 * stump * abs(end - start):
        return limb
    chord = start + (end - start) / (len(limb) - 1) * np.arange(len(limb))
    bulge = limb - chord
    shortened: Array = chord + bulge * min(stump / (np.abs(bulge).max() + 1e-6), 1)
    return shortened
