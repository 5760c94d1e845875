"""Where the image differs from the empty table. Later stages look nowhere else."""

from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Window, halve
from shieldwall_sensor._vision.background import Background

_MARGIN = 3  # half-size pixels around a region
_MOST = 200  # of each sign; the largest are kept
_STRAY_LIGHT = 12.0  # grey levels that no shadow takes away
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(slots=True, eq=False)
class Layer:
    """All that is brighter than the table, or all that is darker. Its arrays share one window."""

    sign: int  # 1 for brighter
    window: Window
    corner: complex  # of the window, in the image
    relief: Array  # how far each pixel stands out
    image: Array
    expected: Array
    labels: Array  # 0 where nothing changed, else 1 + an index into `regions`
    regions: list[Window]
    floor: float
    noise: float
    focus: float  # pixels: the widest edge that the lens alone accounts for


def find_layers(image: Array, difference: Array, background: Background) -> list[Layer]:
    coarse = halve(difference)
    layers = []
    for sign, signed in ((1, coarse), (-1, -coarse)):
        found = _changes(signed, background)
        if not found:
            continue
        boxes = [
            (max(x - _MARGIN, 0), max(y - _MARGIN, 0), x + width + _MARGIN, y + height + _MARGIN)
            for (x, y, width, height), _ in found
        ]
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        left, top = min(lefts), min(tops)
        window = np.s_[2 * top : 2 * max(bottoms), 2 * left : 2 * max(rights)]
        relief, expected = difference[window], background.expected[window]
        if sign < 0:
            relief = _shadow(relief, expected, background.brightness)
        labels = np.zeros((relief.shape[0] // 2, relief.shape[1] // 2), np.uint8)
        for label, (_, contour) in enumerate(found, 1):
            cv2.drawContours(labels, [contour], 0, (label,), -1, offset=(-left, -top))
        labels = cv2.resize(
            cv2.dilate(labels, _SQUARE), relief.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        regions = [
            np.s_[2 * (y0 - top) : 2 * (y1 - top), 2 * (x0 - left) : 2 * (x1 - left)]
            for x0, y0, x1, y1 in boxes
        ]
        corner = complex(2 * left, 2 * top)
        limits = background.floor, background.noise, max(max(image.shape) / 64, 5.0)
        layers.append(
            Layer(sign, window, corner, relief, image[window], expected, labels, regions, *limits)
        )
    return layers


def _changes(signed: Array, background: Background) -> list[tuple[tuple[int, ...], Array]]:
    """The box and contour of each patch above the floor that is clearly so somewhere."""
    clear = cv2.compare(signed, background.clear, cv2.CMP_GT)
    if not cv2.countNonZero(clear):
        return []
    changed = (signed > background.floor).view(np.uint8)
    found = []
    for contour in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(contour) > 2:
            x, y, width, height = box = tuple(cv2.boundingRect(contour))
            if cv2.countNonZero(clear[y : y + height, x : x + width]):
                found.append((box, contour))
    return sorted(found, key=lambda item: -item[0][2] * item[0][3])[:_MOST]


def _shadow(difference: Array, expected: Array, brightness: float) -> Array:
    """A shadow takes a share of the light, so it is deeper where the table is bright: undo that."""
    usual = brightness + _STRAY_LIGHT
    relief: Array = difference * (-usual / np.maximum(expected + _STRAY_LIGHT, usual / 3))
    return relief
