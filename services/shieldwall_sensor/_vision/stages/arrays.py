"""The few operations on pixels that every stage needs."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Window = tuple[slice, slice]  # rows, columns

_BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)
_NO_MAP: Any = None  # OpenCV's stubs do not know that a map of pairs needs no second map


def quantile(values: Array, share: float) -> float:
    """Return a quantile, or 0 for an empty array. On small arrays it is ten times numpy's speed."""
    ranked = values.flatten()
    ranked.sort()
    return float(ranked[int(share * (ranked.size - 1))]) if ranked.size else 0.0


def sample(pixels: Array, points: Array) -> Array:
    """Interpolate at a two-dimensional array of complex64 points. The border continues outwards."""
    pairs = points.view(np.float32).reshape(*points.shape, 2)
    return cv2.remap(pixels, pairs, _NO_MAP, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def halve(pixels: Array) -> Array:
    height, width = pixels.shape
    return cv2.resize(pixels, (width // 2, height // 2), interpolation=cv2.INTER_LINEAR)


def double(mask: Array, like: Array) -> Array:
    return cv2.resize(mask, like.shape[::-1], interpolation=cv2.INTER_NEAREST)


def smooth(pixels: Array) -> Array:
    return cv2.sepFilter2D(pixels, -1, _BINOMIAL, _BINOMIAL)


def dilate(mask: Array, reach: int) -> Array:
    """Give each pixel the highest value within `reach` pixels (a square kernel)."""
    return cv2.dilate(mask, _square(reach))


@cache
def _square(reach: int) -> Array:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
