"""Finds where the image differs from the empty table by more than noise."""

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, grow, halve, quantile, shrink

CLEAR = 5.0  # in units of the noise: the difference that a thing must reach somewhere
_LEAST_NOISE = 0.6  # grey levels; compression and drift leave this much
_APART = 3  # pixels between two whose noise is independent
_SHAKE = 0.25  # half-size pixels by which the picture may tremble
_UNREST_LAG = 4.0  # seconds
_CELL = 4  # pixels; boxes begin and end at multiples of this


def measure_noise(difference: Array, usable: Array | None = None) -> float:
    """Return the standard deviation of the part of a difference which neighbours do not share."""
    step = max(round((difference.size / 1500) ** 0.5), 1)
    left, middle, right = (
        np.s_[::step, n * _APART : difference.shape[1] - (2 - n) * _APART : step] for n in range(3)
    )
    apart = np.abs(difference[left] + difference[right] - 2 * difference[middle])
    if usable is not None and 8 * np.count_nonzero(usable[middle]) > apart.size:
        apart = apart[usable[middle] > 0]
    return max(quantile(apart, 0.6) / 2.06, _LEAST_NOISE)


class Threshold:
    """The least difference that means something, at half size.

    It is higher where lamps flicker, and where the background is steep.
    """

    def __init__(self, half: Array) -> None:
        self._unrest = np.zeros_like(half)
        self.levels: Array = np.full_like(half, CLEAR)

    def update(self, half: Array, expected: Array, free: Array, waited: float) -> None:
        """`half` and `expected` are in units of the noise; `free` is 1 on the bare table."""
        unrest = np.minimum(np.abs(half) * 4, self.levels * 1.5)  # a passing thing is no unrest
        self._unrest += (unrest - self._unrest) * (free * min(waited / _UNREST_LAG, 1.0))
        edges = grow(expected, 1) - shrink(expected, 1)
        self.levels = np.maximum(np.maximum(self._unrest, edges * _SHAKE), CLEAR)


def boxes_around(active: Array, margin: int) -> list[Box]:
    """Return separate full-size boxes around a half-size mask. `margin` is in cells."""
    if not cv2.hasNonZero(active.view(np.uint8)):
        return []
    height, width = active.shape
    cells = grow(active.view(np.uint8), 1 + 2 * margin)[::2, ::2]
    boxes: list[Box] = []
    for contour in cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, across, down = (_CELL * n for n in cv2.boundingRect(contour))
        box = x, y, min(x + across, 2 * width), min(y + down, 2 * height)
        while met := [other for other in boxes if _overlap(box, other)]:
            boxes = [other for other in boxes if other not in met]
            lefts, tops, rights, bottoms = zip(box, *met, strict=True)
            box = min(lefts), min(tops), max(rights), max(bottoms)
        boxes.append(box)
    return boxes


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def half_size(relief: Array) -> Array:
    """An odd last row or column is left out."""
    height, width = relief.shape
    return halve(relief[: height & ~1, : width & ~1])
