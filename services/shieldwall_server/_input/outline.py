"""The geometry of the outlines that sources report, in millimetres."""

import math
from typing import Any

import msgspec
import numpy as np
import numpy.typing as npt
import shapely

from shieldwall._geometry.motion import Moments, Ring, central_moments, edge_moments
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
    counts = np.array([lengths[0] for lengths in rings.lengths])
    sizes = np.array([*map(sum, rings.lengths)])
    owners = np.repeat(np.arange(len(sizes)), sizes)  # each point's shield
    ranks = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
    fine = np.flatnonzero((ranks < counts[owners]) & (counts > _MAX_VERTICES)[owners])
    kept = np.ones(len(owners), bool)
    kept[fine] = _simplified(rings.points[fine] * size, counts[counts > _MAX_VERTICES])
    counts -= np.bincount(owners[~kept], minlength=len(counts))
    lengths = [[n, *old[1:]] for n, old in zip(counts.tolist(), rings.lengths, strict=True)]
    flows = None if rings.flows is None else rings.flows.compress(kept, axis=0)
    return PackedRings(rings.points.compress(kept, axis=0), lengths, flows)


def _simplified(points: Points, counts: npt.NDArray[np.intp]) -> npt.NDArray[np.bool_]:
    """Return which points Douglas-Peucker simplification keeps, of outlines with those counts."""
    numbered, ends = np.column_stack([points, np.arange(len(points))]), counts.cumsum()
    lines: Any = shapely.linestrings(numbered, indices=np.repeat(np.arange(len(counts)), counts))
    coarse_lines, too_fine, tolerance = lines.copy(), counts > _MAX_VERTICES, 0.5
    while too_fine.any():
        coarse_lines[too_fine] = shapely.simplify(
            lines[too_fine], tolerance, preserve_topology=False
        )
        left = shapely.get_num_coordinates(coarse_lines)
        too_fine, tolerance = left > _MAX_VERTICES, 2 * tolerance
    kept = np.zeros(len(points), bool)
    kept[shapely.get_coordinates(coarse_lines, include_z=True)[:, 2].astype(np.intp)] = True
    for end, count in zip(ends[left < 3], counts[left < 3], strict=True):  # too thin for that
        kept[np.linspace(end - count, end - 1, _MAX_VERTICES).astype(np.intp)] = True
    return kept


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
