"""One outline and its features. Each costly feature is computed on first use."""

from functools import cached_property

import cv2
import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_sensor._vision.stages.arrays import Array, sample
from shieldwall_sensor._vision.stages.edges import Edge
from shieldwall_sensor._vision.stages.regions import Layer


class Shape:
    def __init__(
        self, layer: Layer, region: int, contrast: float, edge: Edge, rings: list[Array]
    ) -> None:
        """`rings` are the outline and its holes as OpenCV takes them, in the image's pixels."""
        self._layer, self._edge = layer, edge
        self.sign, self.region, self.contrast = layer.sign, region, contrast
        self.at_border = layer.at_border
        self.polygon, *self.holes = rings
        self.box = cv2.boundingRect(self.polygon)
        self.area = cv2.contourArea(self.polygon)
        x, y, width, height = self.box
        self.middle = complex(x + width / 2, y + height / 2)

    @cached_property
    def outline(self) -> Ring:
        return self.polygon.astype(float).view(complex).ravel()

    def is_near_box(self, point: complex, reach: float) -> bool:
        """Return whether a point is within `reach` of the bounding box."""
        x, y, width, height = self.box
        return -reach < point.real - x < width + reach and -reach < point.imag - y < height + reach

    def contains(self, point: complex) -> bool:
        return cv2.pointPolygonTest(self.polygon, (point.real, point.imag), False) > 0

    def signed_distance(self, point: complex) -> float:
        """Return how far inside the outline a point is; negative outside."""
        return cv2.pointPolygonTest(self.polygon, (point.real, point.imag), True)

    def covers(self, other: "Shape") -> bool:
        """Return whether `other` is print on this shape. What lies in a hole is separate."""
        if other.area >= self.area / 2 or not self.is_near_box(other.middle, 0):
            return False
        point = other.outline[0]
        return self.contains(point) and not any(
            cv2.pointPolygonTest(hole, (point.real, point.imag), False) > 0 for hole in self.holes
        )

    @cached_property
    def convexity(self) -> float:
        return self.area / max(cv2.contourArea(cv2.convexHull(self.polygon)), 1.0)

    @property
    def thickness(self) -> float:
        return 2 * self.area / max(cv2.arcLength(self.polygon, True), 1.0)

    @property
    def cut(self) -> bool:
        """Whether the image's border cuts the shape."""
        return self._inside_count < len(self._edge.points)

    @cached_property
    def sharp_share(self) -> float:
        """The share of its edge that is in focus. The diffuser blurs what is above the glass."""
        widest = max(self._layer.focus, 0.1 * self.area**0.5)
        least = max(1.4 * self._edge.span * self.contrast / widest, 1.6 * self._layer.floor)
        return int(np.count_nonzero(self._edge.steps > least)) / max(self._inside_count, 1)

    @cached_property
    def image_edge_share(self) -> float:
        """The share of its edge that is in the image. A ghost's edge is in the background."""
        probes, steps = np.ascontiguousarray(self._edge.probes), []
        for pixels in (self._layer.image, self._layer.expected):
            inside, _, outside = sample(pixels, probes).astype(np.float32)
            steps.append(inside - outside)
        step, image, expected = np.abs([steps[0] - steps[1], *steps])
        # Where image and background are both steep, as beside a lamp, neither gets the credit.
        real, ghostly = step @ (expected < 0.6 * image), step @ (image < 0.6 * expected)
        doubt = 0.6 * step.sum() - 0.5 * (real + ghostly) + 1e-6
        return float((real + 0.6 * doubt) / (real + ghostly + doubt))

    @property
    def _inside_count(self) -> int:
        edge = self._edge
        return (
            len(edge.points)
            if edge.inside_image is None
            else int(np.count_nonzero(edge.inside_image))
        )
