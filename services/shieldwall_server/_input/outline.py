"""The geometry of the outlines that sources report, in millimetres."""

import math
from collections.abc import Sequence
from dataclasses import replace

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
from shieldwall._protocol.frame import Shield as Reported
from shieldwall_server._compiled import compiled, inner_loop
from shieldwall_server._input.rings import dot

_MAX_VERTICES = 160  # of an outline in the physics; finer ones are simplified

inner_loop(edge_moments)
inner_loop(central_moments)


class Contour(msgspec.Struct, eq=False, gc=False):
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
    shields = [s if len(s.outline) <= _MAX_VERTICES else _coarser(s, size) for s in shields]
    rings: list[Points] = []
    rows: list[int] = []
    end = 0
    for shield in shields:
        rings.append(shield.outline)
        rows += (end := end + len(shield.outline)), False
        for hole in shield.holes:
            rings.append(hole)
            rows += (end := end + len(hole)), True
    placed = np.concatenate(rings, out=np.empty((end, 2)))
    relative, measures = np.empty(end, complex), np.empty((len(shields), 4), complex)
    _measure(placed, np.array(rows, np.intp), complex(*size), relative, measures)
    contours, end = [], 0
    for shield, (centre, perimeter, axis, radius) in zip(shields, measures.tolist(), strict=True):
        span = slice(end, end := end + len(shield.outline))
        moments = Moments(centre, perimeter.real, axis)
        contour = Contour(moments, relative[span], radius.real, (), None, (placed[span],))
        for hole in shield.holes:
            span = slice(end, end := end + len(hole))
            contour.holes += (relative[span],)
            contour.on_table += (placed[span],)
        if shield.flow is not None:
            contour.flow = to_complex(shield.flow, size)
        contours.append(contour)
    return contours


def _coarser(shield: Reported, size: tuple[float, float]) -> Reported:
    kept = _simplified(to_complex(shield.outline, size))
    flow = None if shield.flow is None else shield.flow[kept]
    return replace(shield, outline=shield.outline[kept], flow=flow)


@compiled("(float64[:, ::1], intp[::1], complex128, complex128[::1], complex128[:, ::1])")
def _measure(
    points: Points,
    rows: npt.NDArray[np.intp],
    size: complex,
    relative: Ring,
    measures: Ring,
) -> None:
    """Scale the points to mm, and write each one's offset from its shield's centre to `relative`.

    `rows` has two numbers for each ring: its end among the points, and whether it is a hole.
    `measures` gets a row for each outline: its `Moments` and radius.
    """
    for i in range(len(points)):
        points[i, 0] *= size.real
        points[i, 1] *= size.imag
        relative[i] = complex(points[i, 0], points[i, 1])
    row, centre, start = 0, 0j, 0
    for number in range(0, len(rows), 2):
        end, is_hole = rows[number], rows[number + 1]
        ring, start = relative[start:end], end
        if not is_hole:
            centre, measures[row, 1], measures[row, 2] = _moments(ring)
        furthest = 0.0
        for i in range(len(ring)):
            ring[i] -= centre
            furthest = max(furthest, dot(ring[i], ring[i]))
        if not is_hole:
            measures[row, 0], measures[row, 3] = centre, math.sqrt(furthest)
            row += 1


@inner_loop
def _moments(ring: Ring) -> tuple[complex, float, complex]:
    perimeter, first, second, spread = 0.0, 0j, 0j, 0.0
    for i in range(len(ring)):
        terms = edge_moments(ring[i - 1] - ring[0], ring[i] - ring[0])
        perimeter, first = perimeter + terms[0], first + terms[1]
        second, spread = second + terms[2], spread + terms[3]
    return central_moments(ring[0], perimeter, first, second, spread)
