"""Where the image differs from the empty table. Later stages look nowhere else."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Window, double, grow, soften
from shieldwall_sensor._vision.background import Background, Difference

_MARGIN = 3  # half-size pixels around a region
_MOST = 200  # of each sign; the largest are kept
_STRAY_LIGHT = 12.0  # grey levels that no shadow takes away

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(eq=False)
class Layer:
    """All that is brighter than the table, or all that is darker. Its arrays share one window."""

    sign: int  # 1 for brighter
    window: Window
    relief: Array  # how far each pixel stands out
    image: Array
    expected: Array
    regions: list[Window]  # within the window
    contours: list[Array]  # of the regions, in the half-size image
    at_border: list[bool]  # whether each may reach the border of the picture
    floor: float
    noise: float
    focus: float  # pixels: the widest edge that the lens alone accounts for

    @property
    def corner(self) -> complex:
        return complex(self.window[1].start, self.window[0].start)

    def region_at(self, point: complex) -> int:
        """The label of the smallest region around a point of the image, or 0."""
        x, y = point.real - self.window[1].start, point.imag - self.window[0].start
        for label in range(len(self.regions), 0, -1):
            rows, columns = self.regions[label - 1]
            if rows.start <= y < rows.stop and columns.start <= x < columns.stop:
                return label
        return 0

    @cached_property
    def labels(self) -> Array:
        """0 where nothing changed, else 1 + an index into `regions`."""
        height, width = self.relief.shape
        labels = np.zeros((height // 2, width // 2), np.uint8)
        offset = -self.window[1].start // 2, -self.window[0].start // 2
        for label, contour in enumerate(self.contours, 1):
            cv2.drawContours(labels, [contour], 0, (label,), -1, offset=offset)
        return double(grow(labels, 1), self.relief)

    def own(self, label: int) -> Array | None:
        """Which pixels of a region's window are its own; None if no other region comes near."""
        rows, columns = window = self.regions[label - 1]
        crowd = sum(
            r.start < rows.stop - 2 * _MARGIN
            and rows.start < r.stop - 2 * _MARGIN
            and c.start < columns.stop - 2 * _MARGIN
            and columns.start < c.stop - 2 * _MARGIN
            for r, c in self.regions
        )
        return (self.labels[window] == label).view(np.uint8) if crowd > 1 else None


def find_layers(
    image: Array, difference: Difference, background: Background, radius: float
) -> list[Layer]:
    """`radius` is a fingertip's."""
    layers = []
    for sign in (1, -1):
        found = _changes(difference.coarse if sign > 0 else -difference.coarse, background)
        if not found:
            continue
        boxes, contours = zip(*found, strict=True)
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        left, top = min(lefts), min(tops)
        window = slice(top, max(bottoms)), slice(left, max(rights))
        relief, expected = soften(difference.within(window)), background.expected[window]
        if sign < 0:
            relief = _shadow(relief, expected, background.brightness)
        regions = [
            (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)) for x0, y0, x1, y1 in boxes
        ]
        limits = background.floor, background.noise, max(max(image.shape) / 64, 1.5 * radius, 5)
        height, width = image.shape
        at_border = [not (x0 and y0 and x1 < width and y1 < height) for x0, y0, x1, y1 in boxes]
        pixels = relief, image[window], expected
        layers.append(Layer(sign, window, *pixels, regions, list(contours), at_border, *limits))
    return layers


def _changes(signed: Array, background: Background) -> list[tuple[Box, Array]]:
    """The full-size box and the contour of each patch above the floor that is somewhere clear."""
    clear = signed > background.clear
    if not np.count_nonzero(clear):
        return []
    changed = (signed > background.floor).view(np.uint8)
    found = []
    for contour in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(contour) > 2:
            x, y, width, height = cv2.boundingRect(contour)
            if np.count_nonzero(clear[y : y + height, x : x + width]):
                left, top = 2 * max(x - _MARGIN, 0), 2 * max(y - _MARGIN, 0)
                box = left, top, 2 * (x + width + _MARGIN), 2 * (y + height + _MARGIN)
                found.append((box, contour))
    return sorted(found, key=lambda item: -len(item[1]))[:_MOST]


def _shadow(difference: Array, expected: Array, brightness: float) -> Array:
    """A shadow takes a share of the light, so it is deeper where the table is bright: undo that."""
    usual = brightness + _STRAY_LIGHT
    relief: Array = difference * (-usual / np.maximum(soften(expected) + _STRAY_LIGHT, usual / 3))
    return relief
