"""The geometry of a shield that is hollow within some regions of the table."""

from collections.abc import Sequence
from functools import lru_cache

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
    if not hollow.intersects(shapely.polygons(rings[0])):
        return None
    parts = shapely.get_parts(_polygon(rings).difference(hollow))
    largest = sorted(parts[shapely.area(parts) >= _MIN_AREA], key=lambda part: -part.area)
    return [
        [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(part)]
        for part in largest[:_MAX_PARTS]
    ]


@lru_cache(64)
def _union(*regions: bytes) -> BaseGeometry:
    union = shapely.union_all([_polygon([np.frombuffer(r).reshape(-1, 2)]) for r in regions])
    shapely.prepare(union)
    return union


def _polygon(rings: Sequence[Points]) -> BaseGeometry:
    """Return a valid polygon, even if the rings cross themselves."""
    polygon = shapely.Polygon(rings[0], rings[1:])
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)
