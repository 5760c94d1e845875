"""Fits a change of the whole image as a change of exposure and of the light in the room."""

import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, quantile

_DEGREE = 3  # of the polynomial in x and y that stands for light from outside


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
