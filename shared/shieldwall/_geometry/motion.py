"""How an outline moved between two frames. Points are complex numbers, x + iy."""

import cmath
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from shieldwall._protocol.frame import Points

Ring = npt.NDArray[np.complex128]

_MIN_ELONGATION = 0.6  # from here the axis is trusted: about 2.4 times as long as wide
_SAME_SHAPE = 0.18  # the largest change of perimeter that is not a merge or a split


def to_complex(points: npt.ArrayLike, size: tuple[float, float] = (1.0, 1.0)) -> Ring:
    """Return (x, y) rows as complex numbers, with x and y scaled by `size`."""
    numbers = np.array(points, float, order="C").reshape(-1)
    if size[0] != 1 or size[1] != 1:  # a column at a time: numpy is slow on rows of two
        numbers[::2] *= size[0]
        numbers[1::2] *= size[1]
    return numbers.view(np.complex128)


def to_points(ring: Ring) -> Points:
    return np.ascontiguousarray(ring).view(np.float64).reshape(-1, 2)


def pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def stretched(points: Ring, size: tuple[float, float]) -> Ring:
    """Return the points with x and y scaled by `size`."""
    return points.real * size[0] + 1j * size[1] * points.imag


def sums_by(groups: npt.NDArray[np.intp], values: Ring, count: int = 0) -> Ring:
    """Return the sum of the values in each group, for at least `count` groups."""
    real, imag = (np.bincount(groups, part, count) for part in (values.real, values.imag))
    return np.asarray(real + 1j * imag, complex)


def edges_of(ring: Ring) -> Ring:
    """Return the vector from each vertex to the next."""
    return np.concatenate([ring[1:], ring[:1]]) - ring


class Moments(NamedTuple):
    """The position and orientation of an outline, from the moments of its perimeter.

    Moments of area are not used: on a thin shape, one pixel of jitter changes them greatly.
    """

    centre: complex
    perimeter: float
    axis: complex  # its phase is twice the long axis's angle; its length the elongation, 0 to 1

    @staticmethod
    def of(ring: Ring) -> "Moments":
        return moments_of(ring, edges_of(ring), [0])[0]

    def motion_to(self, new: "Moments") -> tuple[complex, float] | None:
        """Return the translation and rotation to `new`, or None if outlines merged or split."""
        if abs(new.perimeter - self.perimeter) > _SAME_SHAPE * max(new.perimeter, self.perimeter):
            return None
        long = min(abs(self.axis), abs(new.axis)) >= _MIN_ELONGATION
        return new.centre - self.centre, cmath.phase(new.axis / self.axis) / 2 if long else 0.0


def moments_of(points: Ring, edges: Ring, starts: Sequence[int]) -> list[Moments]:
    """Return the moments of rings that are concatenated in `points` and begin at `starts`."""
    middles, lengths = points + edges * 0.5, np.abs(edges).astype(complex)
    placed, along = middles * lengths, edges * lengths
    terms = [lengths, placed, placed * middles, along * edges]
    terms += placed * middles.conj(), along * edges.conj()
    moments, sums = [], np.add.reduceat(np.array(terms), starts, axis=1).T.tolist()
    for (length, first, *seconds), start in zip(sums, starts, strict=True):
        if (perimeter := length.real) < 1e-9:
            moments.append(Moments(complex(points[start]), 0.0, 0j))
            continue
        centre = first / perimeter
        # The second moments about the centre, by the parallel axis theorem.
        anisotropy = seconds[0] + seconds[1] / 12 - centre**2 * perimeter
        spread = (seconds[2] + seconds[3] / 12).real - abs(centre) ** 2 * perimeter
        moments.append(Moments(centre, perimeter, anisotropy / max(spread, 1e-6)))
    return moments
