"""The two forms of an array of points: complex numbers (x + iy), and rows of (x, y)."""

import numpy as np
import numpy.typing as npt

Polyline = npt.NDArray[np.complex128]
Floats = npt.NDArray[np.float64]


def to_complex(rows: npt.ArrayLike) -> Polyline:
    return np.array(rows, float, order="C").reshape(-1).view(np.complex128)


def to_points(line: Polyline) -> Floats:
    return np.ascontiguousarray(line).view(np.float64).reshape(-1, 2)
