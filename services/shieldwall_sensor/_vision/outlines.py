"""The outline of each thing, drawn at half its own contrast, and whether it is really there.

What lies on the glass has crisp edges; the diffuser blurs what is above it. And the edges of a real
thing are in the image, while those of a ghost, left by a thing lifted, are in the background.
"""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from shieldwall._frame import MAX_HOLES
from shieldwall._motion import Ring
from shieldwall_sensor._vision.arrays import Array, grow, quantile, sample
from shieldwall_sensor._vision.regions import Layer

_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_ACROSS = np.array([[-1.5], [0.0], [1.5]], np.float32)  # where an edge is probed, inside first
_SOFT = 3.0  # times as wide as a thing's best edges: that part of it is in the air
_MOST = 24  # outlines in one region
_ALONG = np.array([0.25, 0.5, 0.25], np.float32)
_SWEEP = (np.hanning(13)[1:-1] / 6).astype(np.float32)
_STRETCH = np.full(5, 0.2, np.float32)


@dataclass(eq=False)
class Shape:
    sign: int
    region: int
    outline: Ring
    holes: list[Ring]
    contrast: float
    crisp: float  # the share of its edge that is in focus
    real: float  # the share of its edge that is in the image rather than in the background
    cut: bool  # by the border of the picture
    polygon: Array = field(init=False)  # the outline as OpenCV takes it
    box: tuple[int, ...] = field(init=False)
    area: float = field(init=False)

    def __post_init__(self) -> None:
        self.polygon = _pairs(self.outline)
        self.box = tuple(cv2.boundingRect(self.polygon))
        self.area = cv2.contourArea(self.polygon)

    def is_near(self, point: complex, reach: float) -> bool:
        """A quick test, by its box."""
        x, y, width, height = self.box
        return -reach < point.real - x < width + reach and -reach < point.imag - y < height + reach

    def depth_of(self, point: complex) -> float:
        """How far inside the outline a point is; negative outside."""
        return cv2.pointPolygonTest(self.polygon, (point.real, point.imag), True)

    def covers(self, other: "Shape") -> bool:
        """An island of print is part of the thing around it; what lies in a hole is not."""
        if other.area >= self.area / 2 or not self.is_near(point := other.outline[0], 0):
            return False
        inside = (
            cv2.pointPolygonTest(_pairs(ring), (point.real, point.imag), False) > 0
            for ring in (self.outline, *self.holes)
        )
        return next(inside) and not any(inside)

    @cached_property
    def convexity(self) -> float:
        return self.area / max(cv2.contourArea(cv2.convexHull(self.polygon)), 1.0)


def find_shapes(layer: Layer, radius: float) -> list[Shape]:
    """`radius` is a fingertip's."""
    shapes = []
    for label, window in enumerate(layer.regions, 1):
        region = _Region(layer, label, radius)
        own = (layer.labels[window] == label).view(np.uint8)
        # A dim thing may lie against a bright one, so what is left over gets a level of its own.
        for _ in range(2):
            body = region.body(own)
            if body < 1.3 * layer.floor:
                break
            solid = region.solid(own, body)
            shapes += region.trace(solid, body)
            if body < 6 * layer.floor:
                break
            own = own & (1 - grow(solid, 2))
            if not region.has_edges(own):
                break
    return [shape for shape in shapes if not any(other.covers(shape) for other in shapes)]


class _Region:
    def __init__(self, layer: Layer, label: int, radius: float) -> None:
        window, self._label = layer.regions[label - 1], label
        self._layer, self._radius = layer, radius
        self._relief = layer.relief[window]
        self._offset = complex(window[1].start, window[0].start)
        # Sharpening lifts thin fingers and opens the gaps between them, yet moves no straight edge.
        span = 2 * round(1.5 * radius) + 1
        self._field = cv2.addWeighted(
            self._relief, 1.8, cv2.blur(self._relief, (span, span)), -0.8, 0
        )

    def body(self, own: Array) -> float:
        """The typical contrast of the thing, leaving out its glow."""
        values = np.sort(self._relief[::2, ::2][own[::2, ::2] > 0])
        if len(values) < 3:
            return 0.0
        least = max(0.3 * values[int(0.98 * len(values))], self._layer.floor)
        return float(values[min((values.searchsorted(least) + len(values)) // 2, len(values) - 1)])

    def solid(self, own: Array, body: float) -> Array:
        mask: Array = (self._field > self._level(body)).view(np.uint8) & own
        return mask

    def has_edges(self, own: Array) -> bool:
        ridges = (self._field - self._relief > 0.08 * self._relief + self._layer.floor / 2) & (
            self._relief > 2 * self._layer.floor
        )
        return cv2.countNonZero(ridges.view(np.uint8) & own) > 6 * self._radius**2

    def trace(self, solid: Array, body: float, trim: bool = True) -> list[Shape]:
        contours, tree = cv2.findContours(solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        if not contours:
            return []
        parents = tree[0, :, 3].tolist()
        least = max(4 * self._radius, 8)
        outer = [n for n, c in enumerate(contours) if parents[n] < 0 and len(c) >= least]
        shapes = []
        for index in sorted(outer, key=lambda n: -len(contours[n]))[:_MOST]:
            ring, probes = self._edge(contours[index], body)
            slope, plain, real, inland = self._judge(probes)
            if (
                trim
                and (kept := self._grounded(contours[index], ring, slope, inland, solid))
                is not None
            ):
                shapes += self.trace(kept, body, trim=False)
                continue
            outline = self._simplify(self._calm(ring, slope))
            if len(outline) < 3:
                continue
            inner = (c for c, parent in zip(contours, parents, strict=True) if parent == index)
            holes = [
                self._simplify(self._edge(c, body)[0]) for c in inner if self._is_hole(c, body)
            ]
            widest = max(
                self._layer.focus, 1.2 * self._radius, 0.1 * cv2.contourArea(contours[index]) ** 0.5
            )
            in_focus = plain & (slope * widest > body)
            crisp = int(np.count_nonzero(in_focus)) / max(int(np.count_nonzero(inland)), 1)
            holes = [hole for hole in holes if len(hole) >= 3][:MAX_HOLES]
            shapes.append(
                Shape(
                    self._layer.sign,
                    self._label,
                    outline,
                    holes,
                    body,
                    crisp,
                    real,
                    not inland.all(),
                )
            )
        return shapes

    def _level(self, body: float) -> float:
        return max(0.52 * body, self._layer.floor)

    def _edge(self, contour: Array, body: float) -> tuple[Array, Array]:
        """A contour moved off the pixel grid onto the level, and points across it."""
        points = contour.astype(np.float32).view(np.complex64).ravel()
        points = _smooth(points, _ALONG)[:: 2 if len(points) > 40 else 1]
        around = np.concatenate([points[-1:], points, points[:1]])
        tangent = around[2:] - around[:-2]
        outward = tangent * 1j / (np.abs(tangent) + 1e-6)
        inside, middle, outside = sample(self._field, points + _ACROSS * outward)
        shift = (middle - self._level(body)) * 3 / np.maximum(inside - outside, 0.2 * body)
        ring = points + outward * np.minimum(np.maximum(shift, -0.5), 0.9)
        return ring, ring + _ACROSS[::2] * outward

    def _judge(self, probes: Array) -> tuple[Array, Array, float, Array]:
        """Its slopes, where it outdoes noise, the share that is real, and where it is inland."""
        layer = self._layer
        height, width = self._relief.shape
        x, y = probes[1].real, probes[1].imag
        inland = (np.minimum(x, y) > -0.5) & (x < width - 0.5) & (y < height - 0.5)
        probes = probes + self._offset
        steps = []
        for pixels in (layer.relief, layer.image, layer.expected):
            inside, outside = sample(pixels, probes)
            steps.append(inside - outside)
        relief, image, expected = steps
        step, image, expected = np.abs(image - expected), np.abs(image), np.abs(expected)
        # Where image and background are both steep, as beside a lamp, neither gets the credit.
        real, ghostly = (
            float(step @ (expected < 0.6 * image)),
            float(step @ (image < 0.6 * expected)),
        )
        doubt = 0.1 * float(step.sum()) + 1e-6
        share = (real + 0.6 * doubt) / (real + ghostly + doubt)
        return _smooth(relief, _STRETCH) / 3, step > 1.2 * layer.floor, share, inland

    def _calm(self, ring: Array, slope: Array) -> Array:
        """Noise throws a gentle edge furthest, so that is smoothed most."""
        if len(ring) < 2 * len(_SWEEP):
            return ring
        gentle = 1.4 - slope * (2 / max(quantile(slope, 0.85), self._layer.floor))
        calm: Array = ring + (_smooth(ring, _SWEEP) - ring) * np.minimum(np.maximum(gentle, 0), 1)
        return calm

    def _grounded(
        self, contour: Array, ring: Array, slope: Array, inland: Array, solid: Array
    ) -> Array | None:
        """The shape without a blurred limb that reaches beyond its crisp edges, if it has one."""
        firm = slope * _SOFT > quantile(slope, 0.85)
        if np.count_nonzero(inland & ~firm) < 5 * self._radius or not firm.any():
            return None
        hull = cv2.convexHull(_pairs(ring[firm]).round().astype(np.int32))
        reach = -2.5 * self._radius
        loose = _pairs(ring[~firm][::4]).tolist()
        if all(cv2.pointPolygonTest(hull, point, True) > reach for point in loose):
            return None
        near, whole = np.zeros_like(solid), np.zeros_like(solid)
        cv2.fillConvexPoly(near, hull, (1,))
        cv2.polylines(near, [hull], True, (1,), round(4 * self._radius))
        cv2.drawContours(whole, [contour], 0, (1,), -1)
        kept: Array = solid & whole & near
        return kept

    def _is_hole(self, contour: Array, body: float) -> bool:
        """The table shows through a hole; print and screens merely reflect less."""
        if len(contour) < 6 * self._radius or cv2.contourArea(contour) < 5 * self._radius**2:
            return False
        mask = cv2.drawContours(np.zeros(self._relief.shape, np.uint8), [contour], 0, (1,), -1)
        return abs(quantile(self._relief[mask > 0], 0.4)) < 0.2 * body

    def _simplify(self, ring: Array) -> Ring:
        corners = cv2.approxPolyDP(_pairs(ring), _TOLERANCE, True)
        placed: Ring = corners.astype(float).view(complex).ravel()
        return placed + (self._offset + self._layer.corner)


def _pairs(ring: Array) -> Array:
    return ring.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _smooth(values: Array, kernel: Array) -> Array:
    """Along a closed ring."""
    reach = len(kernel) // 2
    return np.convolve(np.concatenate([values[-reach:], values, values[:reach]]), kernel, "valid")
