"""From a pen's samples to a smooth line of few points. Points are x + iy, in mm."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from .points import Polyline, to_complex, to_points

_FIDELITY = 0.04  # mm by which a stored line may leave its curve
_DOT = 0.01  # mm; a line of no length at all would not show in every program
_TREMBLE = 7.0  # mm; the shorter a pen's steps are than this, the more of them is noise
_CORNER = math.radians(85)  # a sharper turn is meant, and stays sharp


def smooth(samples: Sequence[complex]) -> Polyline:
    """A curve through a pen's samples, without their trembling, in few points."""
    points = np.array(samples, complex)
    if len(points) < 3:
        return simplified(points[[0, -1]], _FIDELITY)
    lengths = np.abs(np.diff(points))
    trembling = (1 - np.maximum(lengths[1:], lengths[:-1]) / _TREMBLE).clip(0, 0.5)
    for _ in range(3):
        points[1:-1] += trembling * ((points[:-2] + points[2:]) / 2 - points[1:-1])
    # Each step becomes a cubic that leaves and arrives as a circle through three samples would.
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
    return simplified(np.append(curve, points[-1]), _FIDELITY)


def simplified(points: Polyline, tolerance: float) -> Polyline:
    line = shapely.simplify(
        shapely.linestrings(to_points(points)), tolerance, preserve_topology=False
    )
    kept = to_complex(shapely.get_coordinates(line))
    return kept if len(kept) > 1 and (kept != kept[0]).any() else points[0] + np.array([0, _DOT])
