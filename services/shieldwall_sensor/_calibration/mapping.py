"""The mapping from a camera's image to the table. Points are complex, from 0 to 1 in both."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from shieldwall._geometry.motion import Ring, stretched, to_complex
from shieldwall._protocol.frame import Points

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Pair = tuple[Number, Number]
_STEP = 1e-4  # for derivatives
_RADII = np.linspace(0, 2, 201)


class Stored(BaseModel):
    """The base of a calibration file's models. Unknown keys, from later releases, are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Mapping(Stored):
    """Undoes lens distortion, applies a homography, then adds local Gaussian shifts (bumps)."""

    centre: Pair = (0.5, 0.5)  # of the lens
    stretch: Pair = (1.0, 1.0)  # from the image's units to the lens's, in which it is round
    radial: Pair = (0.0, 0.0)  # a radius r becomes r / (1 + a r² + b r⁴)
    # A homography's first eight numbers, row by row. It holds mirroring and rotation too.
    perspective: Annotated[tuple[Number, ...], Field(min_length=8, max_length=8)]
    bump_width: Annotated[float, Field(gt=1e-3)] = 1.0
    bumps: Annotated[tuple[tuple[Pair, Pair], ...], Field(max_length=1024)] = ()  # place, shift

    def __call__(self, points: Ring) -> Ring:
        flat = undo_lens(points, self.centre, self.stretch, self.radial, self._max_radius)
        placed = project(flat, self.perspective)
        if not self.bumps:
            return placed
        places, shifts = self._bumps
        return np.asarray(
            placed + gaussian_basis(placed, places, self.bump_width) @ shifts, complex
        )

    def derivatives(self, points: Ring) -> tuple[Ring, Ring, Ring]:
        """Return the mapped points, and their derivatives along x and along y."""
        at, right, below = self(np.add.outer([0, _STEP, _STEP * 1j], points))
        return at, (right - at) / _STEP, (below - at) / _STEP

    def determinant(self, points: Ring) -> Points:
        """Return the Jacobian's determinant at each point. It is negative where it mirrors."""
        _, along_x, along_y = self.derivatives(points)
        return (along_x.conj() * along_y).imag

    @cached_property
    def _bumps(self) -> Ring:
        return to_complex(self.bumps).reshape(-1, 2).T

    @cached_property
    def _max_radius(self) -> float:
        """The radius up to which the distortion formula is valid. Beyond it, it would fold back."""
        (a, b), squares = self.radial, _RADII**2
        valid = (1 + a * squares + b * squares**2 > 0.1) & (1 - a * squares > 3 * b * squares**2)
        return float(_RADII[-1 if valid.all() else valid.argmin() - 1])


def undo_lens(
    points: Ring, centre: Pair, stretch: Pair, radial: Pair, max_radius: float = 2.0
) -> Ring:
    offset = stretched(points - complex(*centre), stretch)
    square = np.minimum(offset.real**2 + offset.imag**2, max_radius**2)
    return offset / np.maximum(1 + square * (radial[0] + square * radial[1]), 0.1)


def project(points: Ring, matrix: tuple[float, ...] | Points) -> Ring:
    a, b, c, d, e, f, g, h = matrix
    x, y = points.real, points.imag
    depth = np.maximum(g * x + h * y + 1, 1e-3)  # a point beyond the horizon maps far away
    return np.asarray((complex(a, d) * x + complex(b, e) * y + complex(c, f)) / depth, complex)


def gaussian_basis(points: Ring, places: Ring, width: float) -> Points:
    return np.asarray(np.exp(-0.5 * np.abs(np.subtract.outer(points, places) / width) ** 2))
