"""The shapes with which any display draws a shield, and the triangulation of polygons."""

from collections.abc import Sequence

import mapbox_earcut
import numpy as np
import numpy.typing as npt

from shieldwall._geometry.hollow import solid_parts
from shieldwall._geometry.motion import to_complex, to_points
from shieldwall._protocol.frame import Points
from shieldwall._protocol.snapshot import Outline

_DOT_GAP = 7.0  # mm
_MAX_DOTS = 1000  # around one ring


def drawn_parts(outline: Outline) -> tuple[Points, list[list[Points]]]:
    """Return the dots around a shield that is at least partly hollow, and its solid polygons."""
    solid: list[list[Points]] | None = [] if outline.hollow else None  # None: all of it
    if outline.hollow_regions and not outline.hollow:
        solid = solid_parts(outline.rings, outline.hollow_regions)
    if solid is None:
        return np.empty((0, 2)), [list(outline.rings)]
    return np.concatenate([_dots_around(ring) for ring in outline.rings]), solid


def triangulate(rings: Sequence[Points]) -> npt.NDArray[np.uint32]:
    """Return the corners of a polygon's triangles, by ear clipping, as indices of all its points.

    `rings` is its outline, then its holes.
    """
    if len(rings[0]) < 3:
        return np.empty(0, np.uint32)
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    return mapbox_earcut.triangulate_float64(np.concatenate(rings, dtype=float), ends)


def _dots_around(ring: Points) -> Points:
    closed = to_complex(np.concatenate([ring, ring[:1]]))
    distances = np.concatenate([[0], np.abs(np.diff(closed)).cumsum()])
    count = min(int(distances[-1] / _DOT_GAP), _MAX_DOTS) + 1
    steps = np.linspace(0, distances[-1], count, endpoint=False)
    return to_points(np.asarray(np.interp(steps, distances, closed), complex))
