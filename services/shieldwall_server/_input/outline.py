"""The geometry of the outlines that sources report, in millimetres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np
import numpy.typing as npt
import shapely

from shieldwall._geometry.motion import Moments, Ring, to_complex, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.frame import Shield as Reported
from shieldwall_server._compiled import compiled
from shieldwall_server._input.rings import dot, length

_MAX_VERTICES = 160  # of an outline in the physics; finer ones are simplified


@dataclass(eq=False, slots=True)
class Contour:
    """An outline whose vertices are relative to its own centre."""

    moments: Moments
    ring: Ring
    radius: float
    holes: tuple[Ring, ...] = ()
    flow: Ring | None = None
    on_table: tuple[Points, ...] = ()  # the ring and the holes as reported, if that is at hand

    def at(self, centre: complex) -> "Contour":
        """Return the same shape with another centre."""
        moments = Moments(centre, self.moments.perimeter, self.moments.axis)
        return Contour(moments, self.ring, self.radius, self.holes, self.flow)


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
    rings: list[Points] = []
    flows: list[Ring | None] = []
    is_hole: list[bool] = []
    for shield in shields:
        outline, flow = shield.outline, shield.flow
        if len(outline) > _MAX_VERTICES:
            kept = _simplified(to_complex(outline, size))
            outline, flow = outline[kept], None if flow is None else flow[kept]
        rings += outline, *shield.holes
        is_hole += False, *[True] * len(shield.holes)
        flows.append(None if flow is None else to_complex(flow, size))
    bounds = [0, *accumulate(map(len, rings))]
    placed = np.concatenate(rings, out=np.empty((bounds[-1], 2)))
    relative, measures = np.empty(len(placed), complex), np.empty((len(shields), 4), complex)
    _measure(placed, np.array(bounds), np.array(is_hole), complex(*size), relative, measures)
    contours, spans = [], map(slice, bounds, bounds[1:])
    for shield, moves, row in zip(shields, flows, measures.tolist(), strict=True):
        span, (centre, perimeter, axis, radius) = next(spans), row
        holes: tuple[Ring, ...] = ()
        on_table: tuple[Points, ...] = (placed[span],)
        for hole in islice(spans, len(shield.holes)) if shield.holes else ():
            holes, on_table = (*holes, relative[hole]), (*on_table, placed[hole])
        moments = Moments(centre, perimeter.real, axis)
        contours.append(Contour(moments, relative[span], radius.real, holes, moves, on_table))
    return contours


@compiled(
    "(float64[:, ::1], intp[::1], boolean[::1], complex128, complex128[::1], complex128[:, ::1])"
)
def _measure(
    points: Points,
    bounds: npt.NDArray[np.intp],
    is_hole: npt.NDArray[np.bool_],
    size: complex,
    relative: Ring,
    measures: Ring,
) -> None:
    """Scale the points to mm, and write each one's offset from its shield's centre to `relative`.

    `bounds` delimit the rings. `measures` gets a row for each outline: its `Moments` and radius.
    """
    for i in range(len(points)):
        points[i, 0] *= size.real
        points[i, 1] *= size.imag
        relative[i] = complex(points[i, 0], points[i, 1])
    row, centre = 0, 0j
    for number in range(len(is_hole)):
        ring = relative[bounds[number] : bounds[number + 1]]
        if not is_hole[number]:
            centre, measures[row, 1], measures[row, 2] = _moments(ring)
        furthest = 0.0
        for i in range(len(ring)):
            ring[i] -= centre
            furthest = max(furthest, dot(ring[i], ring[i]))
        if not is_hole[number]:
            measures[row, 0], measures[row, 3] = centre, math.sqrt(furthest)
            row += 1


@compiled()
def _moments(ring: Ring) -> tuple[complex, float, complex]:
    """The compiled form of `Moments.of`."""
    perimeter, spread, first, anisotropy = 0.0, 0.0, 0j, 0j
    for i in range(len(ring)):
        edge, middle = ring[i] - ring[i - 1], (ring[i] + ring[i - 1]) * 0.5 - ring[0]
        weight = length(edge)
        perimeter += weight
        first += middle * weight
        anisotropy += (middle * middle + edge * edge * (1 / 12)) * weight
        spread += (dot(middle, middle) + dot(edge, edge) / 12) * weight
    if perimeter < 1e-9:
        return ring[0], 0.0, 0j
    # The second moments about the centre, by the parallel axis theorem
    centre = first * (1 / perimeter)
    anisotropy, spread = anisotropy - centre * first, spread - dot(centre, first)
    return ring[0] + centre, perimeter, anisotropy * (1 / max(spread, 1e-6))
