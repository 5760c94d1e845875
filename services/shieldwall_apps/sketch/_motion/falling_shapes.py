"""Which drawings fall on a tilted table, and which of those roll as balls."""

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import shapely

from shieldwall_server.api import compiled
from .._model import aabb, run_length
from .._model.canvas import Canvas
from .._model.drawing import Drawing, bounds
from .._model.pacing import spend
from .._model.points import to_points
from .rigid_bodies import Ball

_MAX_STRANDS = 60
_MAX_SIZE = 0.55  # of the table's shorter side
_CELLS = 24  # along the longer side of a drawing's box
_MIN_ENCLOSED = 0.2  # of the square on that side; a ring encloses 0.8, a star 0.35, a line 0.1
_MIN_ROUNDNESS = 0.68  # the convex hull's share of the circle around it; a square has 0.64


def falls(canvas: Canvas, drawings: Sequence[Drawing]) -> bool:
    """Return whether drawings make a closed or filled shape that is not too large."""
    box, strands = bounds(drawings), sum(len(drawing.strands) for drawing in drawings)
    size = aabb.size_of(box)
    if size > _MAX_SIZE * min(canvas.world.size) or strands > _MAX_STRANDS:
        return False
    spend(25)
    corner, cell = complex(box[0], box[1]), math.ceil(size / _CELLS)
    rows = np.concatenate([run_length.moved(drawing.rows, -corner) for drawing in drawings])
    enclosed = _enclosed(run_length.to_grid(rows, (_CELLS, _CELLS), cell))
    return enclosed * cell**2 >= _MIN_ENCLOSED * size**2


@compiled("(float32[:, ::1],)")
def _enclosed(grid: npt.NDArray[np.float32]) -> int:
    """Count the cells of a square grid that have ink in, or on both sides of, them both ways."""
    side, count = len(grid), 0
    first, last = np.full((2, side), side), np.full((2, side), -1)  # of each row, and each column
    for y in range(side):
        for x in range(side):
            if grid[y, x]:
                first[0, y], last[0, y] = min(first[0, y], x), x
                first[1, x], last[1, x] = min(first[1, x], y), y
    for y in range(side):
        for x in range(first[0, y], last[0, y] + 1):
            count += first[1, x] <= y <= last[1, x]
    return count


def ball_for(canvas: Canvas, drawings: Sequence[Drawing]) -> Ball | None:
    """Return the smallest circle around drawings that are nearly round and have nothing inside.

    A ball drawn by hand has flat sides, on which it would lie still on a gentle slope.
    """
    box = bounds(drawings)
    if any(aabb.encloses(box, other.box) and other not in drawings for other in canvas.near(box)):
        return None
    strands = [(strand, drawing.at) for drawing in drawings for strand in drawing.strands]
    points = np.concatenate([strand.coarse + at for strand, at in strands])
    spend(150 + len(points))
    outline = shapely.LineString(to_points(points)).convex_hull
    radius = float(shapely.minimum_bounding_radius(outline))
    if outline.area < _MIN_ROUNDNESS * math.pi * radius**2 or radius < 1:
        return None
    centre = aabb.centre_of(shapely.minimum_bounding_circle(outline).bounds)
    return centre, radius + max(strand.width for strand, _ in strands) / 2
