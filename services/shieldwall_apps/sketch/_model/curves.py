"""Smooths a pen's samples into a line of few points. Points are x + iy, in mm."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from .points import Polyline, to_complex, to_points

_TOLERANCE = 0.04  # mm by which a stored line may differ from its curve
_DOT = 0.01  # mm; the length of a dot, since some programs do not draw a line of length 0
_NOISE_STEP = 7.0  # mm; the further below this a pen's steps are, the more they are smoothed
_CORNER = math.radians(85)  # a sharper turn is not smoothed


def smooth(samples: Sequence[complex]) -> Polyline:
    """Return a curve along the samples: Laplacian smoothing, then a cubic Hermite spline."""
    points = np.array(samples, complex)
    if len(points) < 3:
        return simplified(points[[0, -1]], _TOLERANCE)
    lengths = np.abs(np.diff(points))
    smoothing = (1 - np.maximum(lengths[1:], lengths[:-1]) / _NOISE_STEP).clip(0, 0.5)
    for _ in range(3):
        points[1:-1] += smoothing * ((points[:-2] + points[2:]) / 2 - points[1:-1])
    # The tangent at each sample is that of the circle through it and its two neighbours.
    steps = np.diff(points)
    lengths = np.abs(steps)
    turns = np.angle(steps[1:] * steps[:-1].conj())
    turns[np.abs(turns) > _CORNER] = 0
    share = lengths[1:] / (lengths[1:] + lengths[:-1] + 1e-9)
    leaving, arriving = -turns * share, turns * (1 - share)
    leaving, arriving = np.append(-arriving[0], leaving), np.append(arriving, -leaving[-1])
    counts = np.ceil(np.sqrt(lengths) * 1.5).astype(int).clip(1, 12)
    step = np.repeat(np.arange(len(steps)), counts)
    t = (np.arange(len(step)) - (counts.cumsum() - counts)[step]) / counts[step]
    bend = (1 - t) * np.exp(1j * leaving)[step] - t * np.exp(1j * arriving)[step]
    curve = points[step] + steps[step] * (t * t * (3 - 2 * t) + t * (1 - t) * bend)
    return simplified(np.append(curve, points[-1]), _TOLERANCE)


def simplified(points: Polyline, tolerance: float) -> Polyline:
    """Return the line simplified by the Douglas-Peucker method, with at least two points."""
    line = shapely.simplify(
        shapely.linestrings(to_points(points)), tolerance, preserve_topology=False
    )
    kept = to_complex(shapely.get_coordinates(line))
    return kept if len(kept) > 1 and (kept != kept[0]).any() else points[0] + np.array([0, _DOT])
