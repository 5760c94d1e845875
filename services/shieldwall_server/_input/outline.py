"""The geometry of the outlines that sources report, in millimetres."""

import math

import msgspec
import numpy as np
import numpy.typing as npt
import shapely

from shieldwall._geometry.motion import (
    Moments,
    Ring,
    central_moments,
    edge_moments,
    to_complex,
    to_points,
)
from shieldwall._protocol.frame import Points
from shieldwall._protocol.packed_rings import PackedRings
from shieldwall_server._compiled import inner_loop
from shieldwall_server._input.rings import dot

_MAX_VERTICES = 160  # of an outline in the physics; finer ones are simplified

inner_loop(edge_moments)
inner_loop(central_moments)


class Contour(msgspec.Struct, eq=False, gc=False):
    """An outline whose vertices are relative to its own centre."""

    moments: Moments
    ring: Ring
    radius: float
    flow: Ring | None
    holes: list[Ring]


def coarse(rings: PackedRings, size: tuple[float, float]) -> PackedRings:
    """Return the rings, with the outlines simplified that are too fine for the physics."""
    if all(lengths[0] <= _MAX_VERTICES for lengths in rings.lengths):
        return rings
    kept, coarse_lengths, start = np.ones(len(rings.points), bool), [], 0
    for length, *holes in rings.lengths:
        outline, start = slice(start, start + length), start + length + sum(holes)
        if length > _MAX_VERTICES:
            indices = _simplified(to_complex(rings.points[outline], size))
            kept[outline], length = False, len(indices)
            kept[outline][indices] = True
        coarse_lengths.append([length, *holes])
    flows = None if rings.flows is None else rings.flows[kept]
    return PackedRings(rings.points[kept], coarse_lengths, flows)


def _simplified(ring: Ring) -> npt.NDArray[np.intp]:
    """Return the indices of the vertices that Douglas-Peucker simplification keeps."""
    line = shapely.LineString(np.column_stack([to_points(ring), np.arange(len(ring))]))
    tolerance = 0.5
    while True:
        kept = shapely.get_coordinates(line.simplify(tolerance, False), include_z=True)[:, 2]
        if len(kept) < 3:
            return np.linspace(0, len(ring) - 1, _MAX_VERTICES).astype(np.intp)
        if len(kept) <= _MAX_VERTICES:
            return kept.astype(np.intp)
        tolerance *= 2


@inner_loop
def measure(
    points: Points, size: complex, outline_length: int, relative: Ring
) -> tuple[complex, float, complex, float]:
    """Return the `Moments` and the radius of a shield, whose points begin with its outline.

    `relative` gets the points in mm from its centre.
    """
    for i in range(len(points)):
        relative[i] = complex(points[i, 0] * size.real, points[i, 1] * size.imag)
    centre, perimeter, axis = _moments(relative[:outline_length])
    furthest = 0.0
    for i in range(len(points)):
        relative[i] -= centre
    for i in range(outline_length):
        furthest = max(furthest, dot(relative[i], relative[i]))
    return centre, perimeter, axis, math.sqrt(furthest)


@inner_loop
def _moments(ring: Ring) -> tuple[complex, float, complex]:
    perimeter, first, second, spread = 0.0, 0j, 0j, 0.0
    for i in range(len(ring)):
        terms = edge_moments(ring[i - 1] - ring[0], ring[i] - ring[0])
        perimeter, first = perimeter + terms[0], first + terms[1]
        second, spread = second + terms[2], spread + terms[3]
    return central_moments(ring[0], perimeter, first, second, spread)
