"""The geometry of a shield that is hollow within some regions of the table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from shieldwall._protocol.frame import Points

_MIN_AREA = 4.0  # mm²; a smaller solid part is left out
_MAX_PARTS = 16  # of one shield


def solid_parts(rings: Sequence[Points], regions: Sequence[Points]) -> list[list[Points]] | None:
    """Return the parts of a polygon that lie outside the regions, or None if all of it does.

    The polygon and each part are an outline, followed by its holes.
    """
    hollow = _union(*(region.tobytes() for region in regions))
    outline: Any = shapely.polygons(rings[0])
    if not hollow.intersects(outline):
        return None
    rest = _valid(shapely.Polygon(rings[0], rings[1:]) if rings[1:] else outline).difference(hollow)
    parts = [part for part in getattr(rest, "geoms", [rest]) if part.area >= _MIN_AREA]
    return [_rings_of(part) for part in sorted(parts, key=lambda part: -part.area)[:_MAX_PARTS]]


def _rings_of(polygon: shapely.Polygon) -> list[Points]:
    has_holes = shapely.get_num_interior_rings(polygon)
    rings = shapely.get_rings(polygon) if has_holes else [polygon]
    return [shapely.get_coordinates(ring)[:-1] for ring in rings]


@lru_cache(64)
def _union(*regions: bytes) -> BaseGeometry:
    polygons = [shapely.Polygon(np.frombuffer(region).reshape(-1, 2)) for region in regions]
    union = shapely.union_all([*map(_valid, polygons)])
    shapely.prepare(union)
    return union


def _valid(polygon: shapely.Polygon) -> BaseGeometry:
    """Return a valid polygon, even if the rings cross themselves."""
    if polygon.is_valid:
        return polygon
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)
