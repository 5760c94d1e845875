"""Telling which thing in this image is which thing of the last."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

_FEW = 16  # pairs, for which plain Python is quicker


def match_nearest(
    old: list[complex],
    new: list[complex],
    reach: float,
    sizes: tuple[list[float], list[float]] | None = None,
) -> dict[int, int]:
    """For each index into `new` that has one, the index of its partner in `old`.

    A difference between the old and the new `sizes` counts as distance.
    """
    if not old or not new:
        return {}
    old_sizes, new_sizes = sizes or ([0.0] * len(old), [0.0] * len(new))
    if len(old) * len(new) <= _FEW:
        rows = [
            [math.hypot(abs(at - was), size - had) for was, had in zip(old, old_sizes, strict=True)]
            for at, size in zip(new, new_sizes, strict=True)
        ]
        nearest = {n: row.index(min(row)) for n, row in enumerate(rows) if min(row) < reach}
        if len(set(nearest.values())) == len(nearest):  # no two want the same partner
            return nearest
    distances = np.hypot(
        np.abs(np.subtract.outer(new, old)), np.subtract.outer(new_sizes, old_sizes)
    )
    news, olds = linear_sum_assignment(np.minimum(distances, reach) ** 2)
    pairs = zip(news.tolist(), olds.tolist(), strict=True)
    return {row: column for row, column in pairs if distances[row, column] < reach}
