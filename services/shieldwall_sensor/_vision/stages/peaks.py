"""Finds the peaks of curvature that could be fingertips of a given size.

A fingertip curves down in every direction, so the lesser of the two principal curvatures peaks
there and is zero along a finger or an edge.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, dilate
from shieldwall_sensor._vision.stages.regions import Layer

_MOST = 400


@dataclass(slots=True, eq=False)
class Peaks:
    places: list[complex]  # in the image
    strengths: list[float]  # curvature, as grey levels
    least: float  # the strength that noise may reach
    lesser: Array  # the curvature at each pixel, in the units of `mean`
    mean: Array  # of the two curvatures


def find_peaks(layer: Layer, radius: float, weakest: float = 0.0) -> Peaks:
    lesser, mean = _curvatures(layer.blurred(radius))
    least, unit = max(2.7 * layer.noise * (2.4 / radius) ** 0.7, 0.8), radius**2 / 2
    width = lesser.shape[1]
    found = (lesser.ravel() > max(least, weakest) / unit).nonzero()[0]
    found = found[lesser.take(found) >= dilate(lesser, max(int(0.9 * radius), 2)).take(found)]
    if len(found) > _MOST:
        found = found[np.argsort(-lesser.take(found))[:_MOST]]
    places, strengths, corner = [], [], layer.corner
    value = lesser.ravel().data
    for index in found.tolist():
        top, left, right = value[index], value[index - 1], value[index + 1]
        above, below = value[index - width], value[index + width]
        # The summit of a parabola through the neighbours.
        x = index % width + (right - left) / (4 * top - 2 * (left + right) + 1e-9)
        y = index // width + (below - above) / (4 * top - 2 * (above + below) + 1e-9)
        places.append(corner + complex(x, y))
        strengths.append(top * unit)
    return Peaks(places, strengths, least, lesser, mean)


def _curvatures(signal: Array) -> tuple[Array, Array]:
    """Return twice the lesser and twice the mean downward curvature; both are 0 at the border."""
    width = signal.shape[1]
    # On the flattened image each neighbour is a plain slice, which is several times as fast.
    flat = signal.ravel()
    inner = slice(width + 1, -width - 1)
    sideways = flat[width : -width - 2] + flat[width + 2 : -width]
    upright = flat[1 : -2 * width - 1] + flat[2 * width + 1 : -1]
    slope = flat[2:] - flat[:-2]
    twist = slope[2 * width :] - slope[: -2 * width]
    twist *= 0.5
    lesser, mean = both = np.empty((2, signal.size), np.float32)
    middle = np.multiply(flat[inner], 4, out=mean[inner])
    middle -= sideways
    middle -= upright
    sideways -= upright
    spread = cv2.magnitude(sideways[None], twist[None], twist[None])[0]
    np.subtract(middle, spread, out=lesser[inner])
    maps = both.reshape(2, -1, width)
    maps[:, :, :: width - 1] = maps[:, :: len(signal) - 1] = 0
    return maps[0], maps[1]
