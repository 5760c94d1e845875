"""Telling which thing in this image is which thing of the last."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def match_nearest(old: list[complex], new: list[complex], reach: float) -> dict[int, int]:
    """For each index into `new` that has one, the index of its partner in `old`."""
    distances = np.abs(np.subtract.outer(np.array(new, complex), np.array(old, complex)))
    rows, columns = linear_sum_assignment(np.minimum(distances, reach) ** 2)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: column for row, column in pairs if distances[row, column] < reach}
