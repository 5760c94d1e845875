"""Between the camera's pixels, the reduced image that the tracker works on, and the table."""

import cmath

import cv2
import numpy as np

from shieldwall._frame import Points
from shieldwall._motion import Ring, to_points
from shieldwall_sensor._vision.arrays import Array, grow, halve

_FEWEST = 280  # pixels along the reduced image
_COARSEST = 4.0  # millimetres to a reduced pixel


class Scale:
    def __init__(
        self, shape: tuple[int, ...], ignored: Array | None, table: tuple[float, float]
    ) -> None:
        self.shape, self.ignored = shape, ignored
        height, width = shape
        self._halvings = 0
        while (
            max(width, height) // 2 >= max(_FEWEST, max(table) / _COARSEST)
            and min(width, height) >= 64
        ):
            width, height, self._halvings = width // 2, height // 2, self._halvings + 1
        self._size = width, height
        self.pixel = table[0] / width, table[1] / height  # mm
        self.side = max(table) / max(width, height)  # mm, were the pixels square
        self.quieting = 0.375 / 2**self._halvings  # the share of white noise that `reduce` leaves
        self.seen: Array | None = None
        if ignored is not None and ignored.shape == shape and ignored.any():
            # A reduced pixel is smoothed with its neighbours, so those of an ignored one go too.
            hidden = self._shrink((ignored > 0).astype(np.float32)) > 0
            self.seen = 1 - grow(hidden.view(np.uint8), 1).astype(np.float32)

    def reduce(self, pixels: Array) -> Array:
        return cv2.GaussianBlur(self._shrink(pixels).astype(np.float32), (3, 3), 0)

    def place(self, point: complex) -> tuple[float, float]:
        x, y = self.step(point + 0.5 + 0.5j)
        return min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)

    def step(self, vector: complex) -> tuple[float, float]:
        return vector.real / self._size[0], vector.imag / self._size[1]

    def ring(self, points: Ring) -> Points:
        return np.minimum(np.maximum(self.steps(points + (0.5 + 0.5j)), 0.0), 1.0)

    def steps(self, vectors: Ring) -> Points:
        return to_points(vectors) / self._size

    def angle(self, way: complex) -> float:
        return cmath.phase(complex(way.real * self.pixel[0], way.imag * self.pixel[1]))

    def _shrink(self, pixels: Array) -> Array:
        for _ in range(self._halvings):
            pixels = halve(pixels)
        return pixels
