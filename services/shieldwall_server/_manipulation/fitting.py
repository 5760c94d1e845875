"""Compiled steps of fitting an outline to its template. Points are complex numbers, in mm."""

import cmath
import math

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.geometry import offset_from_edge, square
from shieldwall_server._physics.bodies import Numbers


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
def icp_equations(points: Ring, ring: Ring, edges: Ring, lever: float) -> tuple[Numbers, Numbers]:
    """Return the points' distances from a ring, and the equations of a step of point-to-plane ICP.

    The equations are an augmented 3 × 4 matrix. The unknowns are x, y, and the turn as an arc of
    radius `lever`. Outliers weigh little.
    """
    distances, rows, total = np.empty(len(points)), np.empty((len(points), 4)), 0.0
    for i, point in enumerate(points):
        gap, nearest = complex(1e9, 0), 0
        for k in range(len(ring)):
            offset = offset_from_edge(point - ring[k], edges[k])
            if square(offset) < square(gap):
                gap, nearest = offset, k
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
    return distances, equations
