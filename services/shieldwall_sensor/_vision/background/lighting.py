"""Fits a change of the whole image as a change of exposure, of room light, or as a fault."""

from typing import Literal

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, quantile

Fault = Literal["dark", "blocked"]  # why a camera cannot see the table

_DEGREE = 3  # of the polynomial in x and y that stands for light from outside

_DARK = 0.28  # of the expected brightness
_BLANK = 0.25  # of the expected detail


def find_fault(image: Array, expected: Array, watched: Array) -> Fault | None:
    """Whether nearly all of the table has gone dark, or lost its detail. A cover leaves some."""
    now, then = image[::3, ::3][watched[::3, ::3]], expected[::3, ::3][watched[::3, ::3]]
    lit = then > 8
    if 4 * np.count_nonzero(lit) > len(lit) and quantile(now[lit] / then[lit], 0.92) < _DARK:
        return "dark"
    if quantile(np.abs(now - then), 0.2) > 4:
        detail = _detail(expected, watched)
        if detail > 0.4 and _detail(image, watched) < _BLANK * detail:
            return "blocked"
    return None


def _detail(pixels: Array, watched: Array) -> float:
    """The mean slope between cells that are large enough to have little noise."""
    cells = cv2.resize(pixels, (16, 12), interpolation=cv2.INTER_AREA)
    cells[cv2.resize(watched.astype(np.float32), (16, 12), interpolation=cv2.INTER_AREA) < 1] = (
        np.nan
    )
    slopes = np.abs(np.diff(cells, axis=0)[:, 1:]) + np.abs(np.diff(cells, axis=1)[1:])
    return float(np.nansum(slopes)) / slopes.size


class LightFit:
    def __init__(self, grid: tuple[int, int], x: Array, y: Array) -> None:
        """`grid` is the columns and rows of the light; the probes are at `x`, `y`, from -1 to 1."""
        self._probed = _terms(x, y)
        self._cells = _terms(*np.meshgrid(*((np.arange(n) + 0.5) * 2 / n - 1 for n in grid)))

    def fit(
        self,
        used: Array,
        change: Array,
        reference: Array,
        trust: Array,
        gain: float,
        stiffness: float,
    ) -> tuple[float, Array]:
        """Return the gain and the light to add, for a change at the `used` probes.

        The method is iteratively reweighted least squares, so outliers such as a hand are ignored.
        `stiffness` is how much the present `gain` resists a change.
        """
        mean = float(reference.mean())
        terms = np.column_stack([self._probed[used], reference - mean])
        # On an even table gain and light cannot be told apart. A slight pull towards a gain of 1
        # leaves the change to the light, and keeps the two from drifting apart over hours.
        prior = np.diag([1e-3] + [0.1] * (terms.shape[1] - 2) + [stiffness * len(change)])
        pull = np.append(np.zeros(terms.shape[1] - 1), 0.1 * len(change) * (1 - gain))
        error = np.abs(change - quantile(change, 0.5))
        for _ in range(4):
            spread = 1 + np.square(error / (3 * quantile(error, 0.5) + 0.5))
            weighted = terms.T * ((trust + 1e-3) / (spread * spread))
            fit = np.linalg.solve(weighted @ terms + prior, weighted @ change + pull)
            error = np.abs(change - terms @ fit)
        return float(fit[-1]), (self._cells @ fit[:-1] - fit[-1] * mean).astype(np.float32)


def _terms(x: Array, y: Array) -> Array:
    powers = [(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)]
    return np.stack([x**i * y**j for i, j in powers], axis=-1)
