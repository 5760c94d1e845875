"""Converts between the camera's pixels, the tracker's reduced image and the table."""

import math

import numpy as np

from shieldwall._protocol.frame import Points
from shieldwall_sensor._vision.stages.arrays import Array, halve

_FEWEST = 280  # pixels along the reduced image
_COARSEST = 4.0  # millimetres to a reduced pixel


class Scale:
    def __init__(self, shape: tuple[int, ...], table: tuple[float, float]) -> None:
        height, width = shape
        self._halvings, fewest = 0, max(_FEWEST, max(table) / _COARSEST)
        while max(width, height) // 2 >= fewest and min(width, height) >= 64:
            width, height, self._halvings = width // 2, height // 2, self._halvings + 1
        self.width, self.height = width, height
        self.pixel = table[0] / width, table[1] / height  # mm
        self.side = max(table) / max(width, height)  # mm, were the pixels square
        self.noise_factor = 0.4 / 2**self._halvings  # the share of white noise left when softened
        self._inverse = 1 / np.array([width, height], float)
        self._to_table = np.diag(self._inverse)

    def reduce(self, pixels: Array) -> Array:
        for _ in range(self._halvings):
            pixels = halve(pixels)
        return pixels

    def seen(self, first: Array, ignored: Array | None) -> Array | None:
        """Return a reduced mask that is 1 where the tracker looks; None means everywhere."""
        hidden = _bars(first)
        if ignored is not None and ignored.shape == first.shape:
            hidden |= ignored > 0
        if not hidden.any():
            return None
        seen: Array = self.reduce(hidden.astype(np.float32)) == 0
        return seen.astype(np.float32)

    def ring(self, polygon: Array, cut: bool = False) -> Points:
        """Convert a polygon to table coordinates. With `cut`, clip it to the table."""
        points: Points = (polygon + 0.5).dot(self._to_table)
        return points.clip(0, 1) if cut else points

    def steps(self, pairs: Array) -> Points:
        return np.asarray(pairs * self._inverse)

    def angle(self, direction: complex) -> float:
        return math.atan2(direction.imag * self.pixel[1], direction.real * self.pixel[0])


def _bars(pixels: Array) -> Array:
    """Return a mask of the blank bars around a letterboxed image."""
    bars = np.zeros(pixels.shape, bool)
    for turns in range(4):
        rows = np.rot90(pixels, turns)
        depth = int((np.ptp(rows[: len(rows) // 2], axis=1) > 3).argmax())
        if depth > 1:
            step = np.abs(rows[depth + 1].astype(int) - rows[0])
            np.rot90(bars, turns)[: depth + 1] |= (step > 4).mean() > 0.6
    return bars
