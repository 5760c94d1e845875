"""Divides a box among the things in it, so that each can be followed on its own."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, crop
from shieldwall_sensor._vision.detection.alignment import Template
from shieldwall_sensor._vision.detection.outlines import Shape
from shieldwall_sensor._vision.detection.tips import Tip
from shieldwall_sensor._vision.scale import Grid


@dataclass(slots=True)
class Part:
    """One thing, with the fingertips and small shapes that are nearest to it."""

    template: Template
    tips: list[Tip]
    shapes: list[int]  # indices into the box's shapes


def divide(
    relief: Array, box: Box, tolerance: Array, tips: list[Tip], shapes: list[Shape], grid: Grid
) -> list[Part]:
    """Return the parts of a box. `tolerance` is the change that noise may make, at half size."""
    places = {tip: grid.from_camera(tip.at) for tip in tips}
    large = [shape for shape in shapes if not shape.is_small]
    if len(large) < 2:
        cut = any(shape.is_cut for shape in shapes)
        template = Template(relief, box, crop(tolerance, box, 2), list(places.values()), cut)
        return [Part(template, tips, list(range(len(shapes))))]
    cells = _voronoi(box, large, tolerance.shape)

    def cell_at(point: complex) -> int:
        row = min(max(int(point.imag - box[1]) // 2, 0), cells.shape[0] - 1)
        column = min(max(int(point.real - box[0]) // 2, 0), cells.shape[1] - 1)
        return int(cells.item(row, column))

    tip_cells = {tip: cell_at(place) for tip, place in places.items()}
    shape_cells = [cell_at(complex(*shape.polygon[0].tolist())) for shape in shapes]
    parts = []
    for cell in range(1, int(cells.max()) + 1):
        x, y, width, height = cv2.boundingRect(own := (cells == cell).view(np.uint8))
        if not width:
            continue
        left, top = box[0] + 2 * x, box[1] + 2 * y
        around = left, top, left + 2 * width, top + 2 * height
        own_tips = [tip for tip in tips if tip_cells[tip] == cell]
        own_shapes = [index for index, found in enumerate(shape_cells) if found == cell]
        allowed = np.where(own[y : y + height, x : x + width], crop(tolerance, around, 2), np.inf)
        cut = any(shapes[index].is_cut for index in own_shapes)
        template = Template(relief, around, allowed, [places[tip] for tip in own_tips], cut)
        parts.append(Part(template, own_tips, own_shapes))
    return parts


def follow(parts: list[Part], relief: Array, shapes: list[Shape], grid: Grid) -> bool:
    """Move the parts' tips, and replace their shapes, to where they are in `relief`.

    Return False, and change nothing, if one of them has changed in another way.
    """
    moves = []
    for part in parts:
        if len(parts) > 1 and part.template.rests(relief):
            continue
        if (move := part.template.follow(relief)) is None:
            return False
        moves.append((part, *move))
    for part, motion, places in moves:
        (a, b, _), (c, d, _) = motion.tolist()
        turn = cmath.rect(1, math.atan2(c - b, a + d))
        for tip, place in zip(part.tips, places, strict=True):
            tip.at, tip.direction = grid.to_camera(place), tip.direction * turn
        for index in part.shapes:
            shapes[index] = shapes[index].moved(motion)
    return True


def _voronoi(box: Box, shapes: list[Shape], half: tuple[int, ...]) -> Array:
    """Return the number, from 1, of the nearest shape to each half-size pixel of the box."""
    painted = np.zeros(half, np.uint8)
    seeds = crop(painted, box, 2)
    for number, shape in enumerate(shapes[:255], 1):
        shape.paint(painted, 0.5, number)
    bare = seeds == 0
    nearest = cv2.distanceTransformWithLabels(
        bare.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return np.asarray(seeds[~bare].take(nearest - 1))
