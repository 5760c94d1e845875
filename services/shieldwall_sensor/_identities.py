"""Telling which thing in this image is which thing of the last."""

import numpy as np
from scipy.optimize import linear_sum_assignment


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
    distances = np.abs(np.subtract.outer(np.array(new, complex), np.array(old, complex)))
    if sizes:
        distances = np.hypot(distances, np.subtract.outer(sizes[1], sizes[0]))
    rows, columns = linear_sum_assignment(np.minimum(distances, reach) ** 2)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: column for row, column in pairs if distances[row, column] < reach}
