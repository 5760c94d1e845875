"""Matches the points of one frame to those of the previous frame."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

_FEW = 16  # pairs, for which plain Python is quicker


def match_nearest(
    old: list[complex],
    new: list[complex],
    max_distance: float,
    sizes: tuple[list[float], list[float]] | None = None,
) -> dict[int, int]:
    """Map indices of `new` to indices of `old`, by the Hungarian method.

    A difference between the old and the new `sizes` counts as distance.
    """
    if not old or not new:
        return {}
    old_sizes, new_sizes = sizes or ([0.0] * len(old), [0.0] * len(new))
    if len(old) * len(new) <= _FEW:
        nearest = {}
        for row, at in enumerate(new):
            least, size = max_distance, new_sizes[row]
            for column, was in enumerate(old):
                if (gap := math.hypot(abs(at - was), size - old_sizes[column])) < least:
                    least, nearest[row] = gap, column
        # No two points have the same nearest neighbour.
        if len(set(nearest.values())) == len(nearest):
            return nearest
    distances = np.hypot(
        np.abs(np.subtract.outer(new, old)), np.subtract.outer(new_sizes, old_sizes)
    )
    news, olds = linear_sum_assignment(np.minimum(distances, max_distance) ** 2)
    pairs = zip(news.tolist(), olds.tolist(), strict=True)
    return {row: column for row, column in pairs if distances[row, column] < max_distance}
