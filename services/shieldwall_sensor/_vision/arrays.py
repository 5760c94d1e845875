"""The few operations on pixels that every stage needs."""

from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Window = tuple[slice, slice]  # rows, columns


def quantile(values: Array, share: float) -> float:
    """Ten times as fast as numpy's on small arrays; 0 for an empty one."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1))]) if values.size else 0.0


def sample(pixels: Array, points: Array) -> Array:
    """Interpolate at a two-dimensional array of points. The border continues outwards."""
    pairs = np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(*points.shape, 2)
    return cv2.remap(pixels, pairs, _NONE, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def halve(pixels: Array) -> Array:
    height, width = pixels.shape
    return cv2.resize(pixels, (width // 2, height // 2), interpolation=cv2.INTER_LINEAR)


def grow(mask: Array, reach: int) -> Array:
    return cv2.dilate(mask, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))


_NONE: Any = None  # OpenCV's stubs do not know that a map of pairs needs no second map
