"""The geometry of the outlines that sources report, in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

import numpy as np
import shapely

from shieldwall._geometry.motion import Moments, Ring, edges_of, moments_of, to_complex, to_points
from shieldwall._protocol.frame import Shield as Reported

_MAX_VERTICES = 160  # of an outline in the physics; finer ones are simplified


@dataclass(eq=False)
class Contour:
    """An outline whose vertices are relative to its own centre."""

    moments: Moments
    ring: Ring
    edges: Ring
    radius: float
    holes: tuple[Ring, ...] = ()
    flow: Ring | None = None

    def at(self, centre: complex) -> "Contour":
        """Return the same shape with another centre."""
        moments = Moments(centre, self.moments.perimeter, self.moments.axis)
        return Contour(moments, self.ring, self.edges, self.radius, self.holes, self.flow)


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


def _relative_holes(
    shields: Sequence[Reported], size: tuple[float, float], centres: list[complex]
) -> list[Ring]:
    """Return the holes of all shields in order, each relative to its shield's centre."""
    holes = [hole for shield in shields for hole in shield.holes]
    if not holes:
        return []
    points = to_complex(np.concatenate(holes), size)
    points -= np.repeat(centres, [sum(map(len, shield.holes)) for shield in shields])
    return [points[start:end] for start, end in pairwise([0, *accumulate(map(len, holes))])]


def contours_of(shields: Sequence[Reported], size: tuple[float, float]) -> list[Contour]:
    """Convert all of a frame's shields together, since numpy's cost here is per call."""
    if not shields:
        return []
    outlines, flows = [s.outline for s in shields], [s.flow for s in shields]
    for index, (outline, flow) in enumerate(zip(outlines, flows, strict=True)):
        if len(outline) > _MAX_VERTICES:
            kept = _simplified(to_complex(outline, size))
            outlines[index], flows[index] = outline[kept], None if flow is None else flow[kept]
    counts = [len(outline) for outline in outlines]
    *starts, _ = bounds = [0, *accumulate(counts)]
    spans = list(map(slice, starts, bounds[1:]))
    points = to_complex(np.concatenate(outlines), size)
    edges = edges_of(points)
    for span in spans:
        edges[span.stop - 1] = points.item(span.start) - points.item(span.stop - 1)
    all_moments = moments_of(points, edges, starts)
    points -= np.array([moments.centre for moments in all_moments]).repeat(counts)
    radii = np.maximum.reduceat(np.abs(points), starts).tolist()
    holes = iter(_relative_holes(shields, size, [moments.centre for moments in all_moments]))
    return [
        Contour(
            moments,
            points[span],
            edges[span],
            radius,
            tuple(islice(holes, len(shield.holes))),
            None if flow is None else to_complex(flow, size),
        )
        for shield, flow, moments, span, radius in zip(
            shields, flows, all_moments, spans, radii, strict=True
        )
    ]
