"""Finds the regions where the image differs from the background. Later stages look only there."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, Window, dilate, double, smooth
from shieldwall_sensor._vision.stages.background import Background, Difference

_MARGIN = 3  # half-size pixels around a region
_MOST = 200  # of each sign; the largest are kept
_STRAY_LIGHT = 12.0  # grey levels that no shadow takes away

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(eq=False)
class Layer:
    """All that is brighter than the table, or all that is darker. Its arrays share one window."""

    sign: int  # 1 for brighter
    window: Window
    signal: Array  # how far each pixel differs from the background, in the direction of `sign`
    image: Array
    expected: Array
    regions: list[Window]  # within the window
    contours: list[Array]  # of the regions, in the half-size image
    at_border: bool  # whether the window reaches the border of the image
    floor: float
    noise: float
    focus: float  # pixels: the widest edge that the lens alone accounts for
    _blurs: dict[float, Array] = field(default_factory=dict)

    def blurred(self, radius: float) -> Array:
        """Return the signal without the detail that is finer than a fingertip of this radius."""
        if radius not in self._blurs:
            kernel = _smoothing_kernel(radius)
            self._blurs[radius] = cv2.sepFilter2D(self.signal, -1, kernel, kernel)
        return self._blurs[radius]

    @property
    def corner(self) -> complex:
        return complex(self.window[1].start, self.window[0].start)

    def region_at(self, point: complex) -> int:
        """Return the label of the smallest region around a point of the image, or 0."""
        x, y = point.real - self.window[1].start, point.imag - self.window[0].start
        for label in range(len(self.regions), 0, -1):
            rows, columns = self.regions[label - 1]
            if rows.start <= y < rows.stop and columns.start <= x < columns.stop:
                return label
        return 0

    @cached_property
    def labels(self) -> Array:
        """0 where nothing changed, else 1 + an index into `regions`."""
        height, width = self.signal.shape
        labels = np.zeros((height // 2, width // 2), np.uint8)
        offset = -self.window[1].start // 2, -self.window[0].start // 2
        for label, contour in enumerate(self.contours, 1):
            cv2.drawContours(labels, [contour], 0, (label,), -1, offset=offset)
        return double(dilate(labels, 1), self.signal)

    def own(self, label: int) -> Array | None:
        """Return a mask of the region within its window, or None if no other region is near."""
        rows, columns = window = self.regions[label - 1]
        top, bottom = rows.start + _MARGIN, rows.stop - _MARGIN
        left, right = columns.start + _MARGIN, columns.stop - _MARGIN
        for other in self.regions:
            r, c = other
            if (
                c.start < right
                and left < c.stop
                and r.start < bottom
                and top < r.stop
                and other is not window
            ):
                return np.asarray(self.labels[window] == label).view(np.uint8)
        return None


def find_layers(
    image: Array, difference: Difference, background: Background, radius: float
) -> list[Layer]:
    """Return the brighter and the darker layer, if they exist. `radius` is a fingertip's."""
    layers, (height, width) = [], image.shape
    margin = max(round(1.3 * radius), _MARGIN)
    for sign in (1, -1):
        if not (found := _changes(difference.coarse, sign, background, margin)):
            continue
        boxes, contours = zip(*found, strict=True)
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
        window = slice(top, bottom), slice(left, right)
        signal, expected = smooth(difference.within(window)), background.expected[window]
        if sign < 0:
            signal = _shadow(signal, expected, background.brightness)
        regions = [
            (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)) for x0, y0, x1, y1 in boxes
        ]
        at_border = not (left and top and right < width and bottom < height)
        pixels = signal, image[window], expected
        limits = background.floor, background.noise, max(width / 64, height / 64, 1.5 * radius, 5)
        layers.append(Layer(sign, window, *pixels, regions, list(contours), at_border, *limits))
    return layers


def _changes(
    coarse: Array, sign: int, background: Background, margin: int
) -> list[tuple[Box, Array]]:
    """Return each patch above the floor: a full-size box around its clear part, and its contour."""
    if sign < 0 and coarse.item(coarse.argmin()) >= -background.least_clear:
        return []  # as on most tables, most of the time
    clear = ((coarse if sign > 0 else -coarse) > background.clear).view(np.uint8)
    x, y, width, height = cv2.boundingRect(clear)
    if not width:
        return []
    corner = max(x - 2 * margin, 0), max(y - 2 * margin, 0)
    near = coarse[corner[1] : y + height + 2 * margin, corner[0] : x + width + 2 * margin]
    changed = (near > background.floor if sign > 0 else near < -background.floor).view(np.uint8)
    contours = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    found: list[tuple[Box, Array]] = []
    for contour in sorted(contours[0], key=len, reverse=True):
        if len(contour) < 3 or len(found) == _MOST:
            break
        left, top, width, height = cv2.boundingRect(contour)
        x, y, width, height = cv2.boundingRect(clear[top : top + height, left : left + width])
        if width:
            x, y = left + x, top + y
            right, bottom = 2 * (x + width + margin), 2 * (y + height + margin)
            found.append(((2 * max(x - margin, 0), 2 * max(y - margin, 0), right, bottom), contour))
    return found


@lru_cache(maxsize=16)
def _smoothing_kernel(radius: float) -> Array:
    sigma = 0.6 * radius
    return cv2.getGaussianKernel(2 * round(2.4 * sigma) + 1, sigma, cv2.CV_32F)


def _shadow(difference: Array, expected: Array, brightness: float) -> Array:
    """Return a shadow's depth relative to the local brightness, to which it is proportional."""
    typical = brightness + _STRAY_LIGHT
    signal: Array = difference * (
        -typical / np.maximum(smooth(expected) + _STRAY_LIGHT, typical / 3)
    )
    return signal
