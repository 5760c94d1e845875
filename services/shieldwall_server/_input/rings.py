"""Compiled geometry of closed rings of points. Points and vectors are complex numbers, x + iy."""

import math

from shieldwall._geometry.motion import Ring
from shieldwall_server._compiled import compiled

APART, OVERLAPPING, WITHIN = range(3)


@compiled()
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@compiled()
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled()
def length(vector: complex) -> float:
    return math.sqrt(dot(vector, vector))


@compiled()
def unit(vector: complex) -> complex:
    size = length(vector)
    return vector * (1 / size) if size > 1e-12 else 1 + 0j


@compiled()
def rotation(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle)) if angle else 1 + 0j


@compiled()
def box_around(a: complex, b: complex, margin: float) -> tuple[complex, complex]:
    """Return the low and the high corner of the segment's bounding box, with a margin."""
    low = complex(min(a.real, b.real) - margin, min(a.imag, b.imag) - margin)
    return low, complex(max(a.real, b.real) + margin, max(a.imag, b.imag) + margin)


@compiled()
def meets_box(a: complex, b: complex, low: complex, high: complex) -> bool:
    """Return whether the bounding box of the segment ab overlaps a box."""
    return (
        ((a.real >= low.real) | (b.real >= low.real))
        & ((a.real <= high.real) | (b.real <= high.real))
        & ((a.imag >= low.imag) | (b.imag >= low.imag))
        & ((a.imag <= high.imag) | (b.imag <= high.imag))
    )


@compiled()
def offset_from_edge(point: complex, a: complex, b: complex) -> complex:
    """Return the vector to `point` from the nearest point of the segment ab."""
    edge = b - a
    along = dot(point - a, edge) / (dot(edge, edge) + 1e-30)
    return point - a - edge * min(max(along, 0.0), 1.0)


@compiled()
def nearest_edge(ring: Ring, point: complex, limit: float) -> tuple[float, int]:
    """Return the distance to the nearest edge, or `limit` if that is less, and the edge's end."""
    found, (low, high) = 0, box_around(point, point, limit)
    for index in range(len(ring)):
        if meets_box(ring[index - 1], ring[index], low, high):
            distance = length(offset_from_edge(point, ring[index - 1], ring[index]))
            if distance < limit:
                limit, found = distance, index
    return limit, found


@compiled()
def contains(ring: Ring, point: complex) -> bool:
    """Return whether the point is inside the ring, by the even-odd rule."""
    inside = False
    for index in range(len(ring)):
        inside ^= crosses_ray(ring[index - 1] - point, ring[index] - point)
    return inside and len(ring) > 2


@compiled()
def crosses_ray(a: complex, b: complex) -> bool:
    """Return whether the segment ab crosses the positive x axis."""
    return (a.imag < 0) != (b.imag < 0) and (cross(a, b) > 0) == (b.imag > a.imag)


@compiled()
def sweep_to_point(offset: complex, move: complex, radius: float) -> float:
    """Return the share of `move` after which `offset` has shrunk to `radius`, or infinity."""
    closing, excess = -dot(offset, move), dot(offset, offset) - radius * radius
    # This form keeps its precision for a tiny radius, unlike closing² - |move|² × excess.
    discriminant = dot(move, move) * radius * radius - cross(offset, move) ** 2
    if closing <= 0 or discriminant < 0:
        return math.inf
    return max(excess, 0.0) / (closing + math.sqrt(discriminant))


@compiled()
def sweep_to_edge(start: complex, move: complex, a: complex, b: complex, radius: float) -> float:
    """Return the share of `move` after which a disc touches the segment ab or its end b.

    The disc must begin clear of the segment. A miss gives infinity.
    """
    along = unit(b - a)
    height, rise = cross(along, start - a), cross(along, move)
    if height * rise < 0 and abs(height) >= radius:
        share = (abs(height) - radius) / abs(rise)
        if 0 <= dot(along, start - a + move * share) <= length(b - a):
            return share
    return sweep_to_point(start - b, move, radius)


@compiled("(complex128[::1], complex128, complex128, float64)")
def cast(ring: Ring, start: complex, move: complex, radius: float) -> tuple[float, complex]:
    """Sweep a disc against a solid ring. Return the share of `move` made, and the normal there.

    The share is 0 for a disc that touches the ring from the start, and infinite for a miss.
    """
    return sweep_to_ring(ring, start, move, radius)


@compiled()
def sweep_to_ring(
    ring: Ring, start: complex, move: complex, radius: float
) -> tuple[float, complex]:
    """`cast`, for compiled code. A call to `cast` would compile it before its cache is set up."""
    first, normal, inside = math.inf, 0j, contains(ring, start)
    distance, index = nearest_edge(ring, start, math.inf if inside else radius + 1e-9)
    if inside or distance <= radius:
        outwards = unit(offset_from_edge(start, ring[index - 1], ring[index]))
        return 0.0, -outwards if inside else outwards
    reach = radius + 1e-9  # so that rounding lets no ray slip between two edges
    low, high = box_around(start, start + move, reach)
    for index in range(len(ring)):
        a, b = ring[index - 1], ring[index]
        if meets_box(a, b, low, high):
            share = sweep_to_edge(start, move, a, b, reach)
            if share <= 1 and share < first:
                offset = offset_from_edge(start + move * share, a, b)
                first, normal = share, unit(offset)
    return first, normal


@compiled("(complex128[::1], complex128, complex128, complex128[::1])")
def relation(ring: Ring, turn: complex, shift: complex, other: Ring) -> int:
    """Return how a solid ring, once it is turned and shifted, lies to another."""
    back = turn.conjugate()
    for k in range(len(other)):
        c, d = (other[k - 1] - shift) * back, (other[k] - shift) * back
        low, high = box_around(c, d, 0.0)
        for i in range(len(ring)):
            a, b = ring[i - 1], ring[i]
            if meets_box(a, b, low, high) and _straddles(a, b, c, d) and _straddles(c, d, a, b):
                return OVERLAPPING
    if contains(other, ring[0] * turn + shift):
        return WITHIN
    return OVERLAPPING if contains(ring, (other[0] - shift) * back) else APART


@compiled()
def _straddles(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Return whether the line through a and b meets the segment cd."""
    return cross(b - a, c - a) * cross(b - a, d - a) <= 0
