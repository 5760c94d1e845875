"""An image at several sizes, and the size at which fingertips suit the network."""

import math

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, Size, halve, resize, size_of

_RADIUS = 2.8  # of a fingertip, in the pixels that the network is given
_AMPLE_RADIUS, _CHEAP = 3.4, 30_000  # it may be this large while the image has so few pixels
_SNAP = 0.25  # octaves within which a reduction is rounded to plain halving, which is quicker


class Pyramid:
    """An image and its halves, each made when it is first asked for."""

    def __init__(self, pixels: Array) -> None:
        self._levels = [pixels]
        self._made: dict[Size, Array] = {}

    def at(self, size: Size) -> Array:
        """Return it at a size. Plain halving keeps its type; any other size is float32."""
        if size not in self._made:
            levels, depth = self._levels, halvings(size_of(self._levels[0]), size)
            while len(levels) <= depth:
                levels.append(halve(levels[-1]))
            pixels = levels[depth]
            if size_of(pixels) != size:
                pixels = resize(pixels.astype(np.float32, copy=False), size)
            self._made[size] = pixels
        return self._made[size]


def halvings(size: Size, least: Size) -> int:
    return max(min(size[0] // least[0], size[1] // least[1]).bit_length() - 1, 0)


class Grid:
    """The pixels of a reduced image.

    A pixel's middle has whole coordinates here. In the camera's image, its corner has.
    """

    def __init__(self, camera: Size, reduction: float) -> None:
        self.size = max(int(camera[0] / reduction), 8), max(int(camera[1] / reduction), 8)
        self.steps = camera[0] / self.size[0], camera[1] / self.size[1]
        self.step = sum(self.steps) / 2  # camera pixels to one of these

    @staticmethod
    def for_radius(camera: Size, radius: float) -> "Grid":
        """`radius` is a fingertip's, in the camera's pixels."""
        if camera[0] * camera[1] * (_AMPLE_RADIUS / radius) ** 2 < _CHEAP:
            return Grid(camera, max(radius / _AMPLE_RADIUS, 1))
        octaves = max(math.log2(radius / _RADIUS), 0)
        whole = abs(octaves - round(octaves)) < _SNAP
        return Grid(camera, 2 ** (round(octaves) if whole else octaves))

    def holds(self, point: complex) -> bool:
        return -0.5 < point.real < self.size[0] - 0.5 and -0.5 < point.imag < self.size[1] - 0.5

    def to_camera(self, point: complex) -> complex:
        return complex((point.real + 0.5) * self.steps[0], (point.imag + 0.5) * self.steps[1])

    def from_camera(self, point: complex) -> complex:
        return complex(point.real / self.steps[0] - 0.5, point.imag / self.steps[1] - 0.5)


def hidden_pixels(first: Array, ignored: Array | None) -> Array:
    """Return a mask of the ignored pixels, and the blank bars around a letterboxed picture."""
    hidden = np.zeros(first.shape, bool)
    for turns in range(4):
        rows = np.rot90(first, turns).astype(np.int16)
        blank = rows[0] if turns % 2 else 0  # bands may cross the bars at the sides
        depth = int((np.ptp(rows[: len(rows) // 2] - blank, axis=1) > 3).argmax())
        if depth > 1:
            (edge,) = np.nonzero(np.abs(rows[depth + 1] - rows[depth - 2]) > 4)
            # The picture's edge may end at the bars of the two sides beside it.
            is_edge = len(edge) > 0.25 * rows.shape[1] and len(edge) > 0.6 * np.ptp(edge)
            np.rot90(hidden, turns)[: depth + 1] |= is_edge
    if ignored is not None and ignored.shape == first.shape:
        hidden |= ignored > 0
    return hidden


def visible_box(hidden: Array, least: int) -> Box:
    """Return the box around what is not hidden, or the whole image if a side is under `least`."""
    x, y, width, height = cv2.boundingRect((~hidden).view(np.uint8))
    return (
        (x, y, x + width, y + height) if min(width, height) >= least else (0, 0, *size_of(hidden))
    )
