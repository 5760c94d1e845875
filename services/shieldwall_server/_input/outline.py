"""The geometry of the outlines that sources report, in millimetres."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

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
from shieldwall._geometry.silhouettes import disc
from shieldwall._protocol.frame import Points
from shieldwall._protocol.frame import Shield as Reported
from shieldwall_server._compiled import compiled, inner_loop
from shieldwall_server._input.rings import dot

_MAX_VERTICES = 160  # of an outline in the physics; finer ones are simplified
_FINGER_RADIUS = 15.0

inner_loop(edge_moments)
inner_loop(central_moments)


class Contour(msgspec.Struct, eq=False, gc=False):
    """An outline whose vertices are relative to its own centre."""

    moments: Moments
    ring: Ring
    radius: float
    flow: Ring | None = None
    on_table: tuple[Points, ...] = ()  # the ring and the holes as reported; none for a finger

    @property
    def holes(self) -> list[Ring]:
        return [hole.view(complex).ravel() - self.moments.centre for hole in self.on_table[1:]]


FINGER_RING = disc(_FINGER_RADIUS, 16).outline
_FINGER_PERIMETER = Moments.of(FINGER_RING).perimeter


def finger_contour(centre: complex) -> Contour:
    """Return the disc of a touch that has no hand."""
    return Contour(Moments(centre, _FINGER_PERIMETER, 0j), FINGER_RING, _FINGER_RADIUS)


def _simplified(ring: Ring) -> np.ndarray[tuple[int, ...], np.dtype[np.intp]]:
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


def contours_of(shields: Sequence[Reported], size: tuple[float, float]) -> list[Contour]:
    """Convert all of a frame's shields together, since numpy's cost here is per call."""
    if not shields:
        return []
    shields = [s if len(s.outline) <= _MAX_VERTICES else _coarser(s, size) for s in shields]
    rings: list[Points] = []
    firsts = [0]  # of each shield, among the rings
    for shield in shields:
        rings.append(shield.outline)
        rings += shield.holes
        firsts.append(len(rings))
    bounds = [0, *accumulate(map(len, rings))]
    placed = np.concatenate(rings, out=np.empty((bounds[-1], 2)))
    relative, measures = np.empty(bounds[-1], complex), np.empty((len(shields), 4), complex)
    outlines = [(bounds[first], bounds[first + 1]) for first in firsts[:-1]]
    _measure(placed, np.array(outlines, np.intp), complex(*size), relative, measures)
    on_table = tuple([placed[start:end] for start, end in pairwise(bounds)])
    return [
        Contour(
            Moments(centre, perimeter.real, axis),
            relative[start:end],
            radius.real,
            None if shield.flow is None else to_complex(shield.flow, size),
            on_table[first:last],
        )
        for shield, (start, end), (first, last), (centre, perimeter, axis, radius) in zip(
            shields, outlines, pairwise(firsts), measures.tolist(), strict=True
        )
    ]


def _coarser(shield: Reported, size: tuple[float, float]) -> Reported:
    kept = _simplified(to_complex(shield.outline, size))
    flow = None if shield.flow is None else shield.flow[kept]
    return replace(shield, outline=shield.outline[kept], flow=flow)


@compiled("(float64[:, ::1], intp[:, ::1], complex128, complex128[::1], complex128[:, ::1])")
def _measure(
    points: Points,
    outlines: npt.NDArray[np.intp],
    size: complex,
    relative: Ring,
    measures: Ring,
) -> None:
    """Scale the points to mm, and write each outline's offsets from its centre to `relative`.

    `outlines` has each one's start and end among the points. `measures` gets a row for each: its
    `Moments` and radius.
    """
    for i in range(len(points)):
        points[i, 0] *= size.real
        points[i, 1] *= size.imag
        relative[i] = complex(points[i, 0], points[i, 1])
    for row in range(len(measures)):
        ring = relative[outlines[row, 0] : outlines[row, 1]]
        centre, measures[row, 1], measures[row, 2] = _moments(ring)
        furthest = 0.0
        for i in range(len(ring)):
            ring[i] -= centre
            furthest = max(furthest, dot(ring[i], ring[i]))
        measures[row, 0], measures[row, 3] = centre, math.sqrt(furthest)


@inner_loop
def _moments(ring: Ring) -> tuple[complex, float, complex]:
    perimeter, first, second, spread = 0.0, 0j, 0j, 0.0
    for i in range(len(ring)):
        terms = edge_moments(ring[i - 1] - ring[0], ring[i] - ring[0])
        perimeter, first = perimeter + terms[0], first + terms[1]
        second, spread = second + terms[2], spread + terms[3]
    return central_moments(ring[0], perimeter, first, second, spread)
