"""The few operations on pixels that every stage needs."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Size = tuple[int, int]  # width, height
Box = tuple[int, int, int, int]  # left, top, right, bottom

_NO_MAP: Any = None  # OpenCV's stubs do not know that a map of pairs needs no second map


def quantile(values: Array, share: float) -> float:
    """Return a quantile, or 0 for an empty array. On small ones it is far faster than numpy's."""
    ranked = values.flatten()
    ranked.sort()
    return float(ranked[int(share * (ranked.size - 1))]) if ranked.size else 0.0


def sample(pixels: Array, points: Array) -> Array:
    """Interpolate at a two-dimensional array of complex64 points. The border continues outwards."""
    pairs = points.view(np.float32).reshape(*points.shape, 2)
    return cv2.remap(pixels, pairs, _NO_MAP, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def size_of(pixels: Array) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Array, size: Size) -> Array:
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def halve(pixels: Array) -> Array:
    height, width = pixels.shape
    return resize(pixels, (width // 2, height // 2))


def crop(pixels: Array, box: Box, step: int = 1) -> Array:
    """Return a view of the box, in an array that has one element for each `step` pixels."""
    left, top, right, bottom = box
    return pixels[..., top // step : bottom // step, left // step : right // step]


def grow(mask: Array, reach: int) -> Array:
    """Dilate with a square."""
    return cv2.dilate(mask, _square(reach))


def shrink(mask: Array, reach: int) -> Array:
    return cv2.erode(mask, _square(reach))


@cache
def _square(reach: int) -> Array:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
