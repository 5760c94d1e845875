"""How an outline moved between two frames. Points are complex numbers, x + iy."""

import cmath
from typing import Any

import msgspec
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


def edge_moments(a: Any, b: Any) -> tuple[Any, Any, Any, Any]:
    """Return the integrals of 1, z, z² and |z|² along the segment ab, or along arrays of them.

    This and the next three functions are also compiled, for the server.
    """
    edge, middle = b - a, (a + b) * 0.5
    squared = edge.real * edge.real + edge.imag * edge.imag
    weight = np.sqrt(squared)
    spread = middle.real * middle.real + middle.imag * middle.imag + squared / 12
    return (
        weight,
        middle * weight,
        (middle * middle + edge * edge * (1 / 12)) * weight,
        spread * weight,
    )


def central_moments(
    origin: complex, perimeter: float, first: complex, second: complex, spread: float
) -> tuple[complex, float, complex]:
    """Return the fields of `Moments`, from the sums of `edge_moments` about an origin."""
    if perimeter < 1e-9:
        return origin, 0.0, 0j
    centre = first * (1 / perimeter)
    spread -= centre.real * first.real + centre.imag * first.imag  # the parallel axis theorem
    return origin + centre, perimeter, (second - centre * first) * (1 / max(spread, 1e-6))


def same_shape(perimeter: float, new_perimeter: float) -> bool:
    """Return whether an outline has neither merged with another nor split."""
    return abs(new_perimeter - perimeter) <= _SAME_SHAPE * max(new_perimeter, perimeter)


def turn_between(axis: complex, new_axis: complex) -> float:
    """Return how far an outline has turned, or 0 if it is too round to tell."""
    is_long = min(abs(axis), abs(new_axis)) >= _MIN_ELONGATION
    return cmath.phase(new_axis / axis) / 2 if is_long else 0.0


class Moments(msgspec.Struct, frozen=True, gc=False):
    """The position and orientation of an outline, from the moments of its perimeter.

    Moments of area are not used: on a thin shape, one pixel of jitter changes them greatly.
    """

    centre: complex
    perimeter: float
    axis: complex  # its phase is twice the long axis's angle; its length the elongation, 0 to 1

    @staticmethod
    def of(ring: Ring) -> "Moments":
        ends = ring - ring[0]
        terms = edge_moments(np.concatenate([ends[-1:], ends[:-1]]), ends)
        perimeter, first, second, spread = np.sum(terms, axis=1).tolist()
        return Moments(
            *central_moments(complex(ring[0]), perimeter.real, first, second, spread.real)
        )

    def motion_to(self, new: "Moments") -> tuple[complex, float] | None:
        """Return the translation and rotation to `new`, or None if outlines merged or split."""
        if not same_shape(self.perimeter, new.perimeter):
            return None
        return new.centre - self.centre, turn_between(self.axis, new.axis)
