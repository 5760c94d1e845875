"""Compiled steps of fitting an outline to its template. Points are complex numbers, in mm."""

import cmath
import math

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.geometry import offset_from_edge, square
from shieldwall_server._physics.bodies import Numbers

_DAMPING = 0.05, 0.05, 0.2  # of x, y and the turn, which an outline may leave undetermined


@compiled("(complex128[::1], complex128[::1])")
def procrustes(old: Ring, new: Ring) -> tuple[complex, float, float]:
    """Return the shift and turn that best take `old` to `new`, and the largest error left."""
    old_middle, middle, product, worst = 0j, 0j, 0j, 0.0
    for i in range(len(old)):
        old_middle += old[i] * (1 / len(old))
        middle += new[i] * (1 / len(old))
    for i in range(len(old)):
        product += (old[i] - old_middle).conjugate() * (new[i] - middle)
    angle = math.atan2(product.imag, product.real)
    turn = cmath.rect(1.0, angle)
    for i in range(len(old)):
        worst = max(worst, square(new[i] - middle - (old[i] - old_middle) * turn))
    return middle - old_middle * turn, angle, math.sqrt(worst)


@compiled("(complex128[::1], complex128[::1], complex128[::1], float64)")
def icp_step(
    points: Ring, ring: Ring, edges: Ring, lever: float
) -> tuple[Numbers, tuple[float, float, float]]:
    """Return the points' distances from a ring, and a step of point-to-plane ICP.

    The step is x, y, and the turn as an arc of radius `lever`. Outliers weigh little.
    """
    distances, rows, total = np.empty(len(points)), np.empty((len(points), 4)), 0.0
    longest, nearest = 0.0, 0
    for edge in edges:
        longest = max(longest, math.sqrt(square(edge)) + 1e-9)
    for i, point in enumerate(points):
        # The edge that was nearest to the last point is near, and bounds the search.
        gap, nearest = _nearest_edge(point, ring, edges, abs(point - ring[nearest]) + longest)
        normal = edges[nearest] * (1j / (abs(edges[nearest]) + 1e-9))
        rows[i, 0], rows[i, 1] = normal.real, normal.imag
        rows[i, 2] = (point.conjugate() * normal).imag / lever
        rows[i, 3], distances[i] = (gap * normal.conjugate()).real, abs(gap)
        total += distances[i]
    equations = np.zeros((3, 4))
    for i in range(len(points)):
        weight = 1 / (1 + (distances[i] / (2 + total / len(points))) ** 2) ** 2
        for row in range(3):
            for column in range(4):
                equations[row, column] += weight * rows[i, row] * rows[i, column]
    for row in range(3):
        equations[row, row] += _DAMPING[row]
    return distances, _solve(equations)


@compiled()
def _nearest_edge(point: complex, ring: Ring, edges: Ring, reach: float) -> tuple[complex, int]:
    """Return the offset from the nearest edge that starts within reach, and that edge's index."""
    gap, nearest = complex(1e9, 0), 0
    for k in range(len(ring)):
        if square(point - ring[k]) <= reach * reach:
            offset = offset_from_edge(point - ring[k], edges[k])
            if square(offset) < square(gap):
                gap, nearest = offset, k
    return gap, nearest


@compiled()
def _solve(equations: Numbers) -> tuple[float, float, float]:
    """Solve a positive definite system, given as a 3 × 4 matrix, by Gauss-Jordan elimination."""
    for pivot in range(3):
        for row in range(3):
            if row != pivot:
                factor = equations[row, pivot] / equations[pivot, pivot]
                for column in range(4):
                    equations[row, column] -= factor * equations[pivot, column]
    return (
        equations[0, 3] / equations[0, 0],
        equations[1, 3] / equations[1, 1],
        equations[2, 3] / equations[2, 2],
    )
