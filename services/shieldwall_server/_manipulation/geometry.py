"""Compiled tests of points against outlines and pieces. Points are complex numbers, in mm."""

import math

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled
from shieldwall_server._physics.bodies import Mask, Numbers

Box = tuple[float, float, float, float]  # left, top, right, bottom


def sides_of(rings: list[Ring]) -> Ring:
    """Return the start and the end of every edge of an outline and its holes, a row for each."""
    ends = [part for ring in rings for part in (ring[1:], ring[:1])]
    return np.column_stack([np.concatenate(rings), np.concatenate(ends)])


@compiled("(complex128[:, ::1], complex128)")
def is_inside(sides: Ring, point: complex) -> bool:
    """Return whether a point is within the area that `sides` enclose, by the even-odd rule."""
    inside = False
    for i in range(len(sides)):
        a, b = sides[i, 0] - point, sides[i, 1] - point
        if (a.imag > 0) != (b.imag > 0):
            inside ^= (a.real * b.imag > a.imag * b.real) == (b.imag > 0)
    return inside


@compiled()
def box_of(sides: Ring) -> Box:
    left = top = math.inf
    right = bottom = -math.inf
    for i in range(len(sides)):
        left, right = min(left, sides[i, 0].real), max(right, sides[i, 0].real)
        top, bottom = min(top, sides[i, 0].imag), max(bottom, sides[i, 0].imag)
    return left, top, right, bottom


@compiled()
def is_in_box(box: Box, point: complex) -> bool:
    return box[0] <= point.real <= box[2] and box[1] <= point.imag <= box[3]


@compiled("(complex128[:, ::1], complex128[::1], complex128, complex128)")
def are_inside(sides: Ring, points: Ring, turn: complex, shift: complex) -> Mask:
    """As `is_inside` for many points, which are turned and then shifted."""
    inside, box = np.empty(len(points), np.bool_), box_of(sides)
    for i, point in enumerate(points):
        placed = point * turn + shift
        inside[i] = is_in_box(box, placed) and is_inside(sides, placed)
    return inside


@compiled()
def square(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@compiled()
def offset_from_edge(offset: complex, edge: complex) -> complex:
    """Turn a point's offset from an edge's start into its offset from the edge's nearest point."""
    along = (offset * edge.conjugate()).real / (square(edge) + 1e-12)
    return offset - min(max(along, 0.0), 1.0) * edge


@compiled("(float64[:, ::1], complex128)")
def distance_to_shapes(edges: Numbers, point: complex) -> float:
    """Return the distance to the nearest shape of `Footprint.edges`. Inside, it is negative."""
    nearest, least, left, right = math.inf, math.inf, 0, 0
    for i in range(len(edges)):
        offset, edge = point - complex(edges[i, 0], edges[i, 1]), complex(edges[i, 2], edges[i, 3])
        least = min(least, square(offset_from_edge(offset, edge)))
        if (offset * edge.conjugate()).imag > 0:
            left += 1
        else:
            right += 1
        if edges[i, 5]:
            inside = left + right > 2 and not (left and right)
            nearest = min(nearest, math.sqrt(least) * (-1 if inside else 1) - edges[i, 4])
            least, left, right = math.inf, 0, 0
    return nearest
