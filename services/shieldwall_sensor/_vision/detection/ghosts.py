"""Finds ghosts: the bare table, where the background still holds a thing that has gone.

The edges of a thing are in the image. Those of a ghost are in the background.
"""

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, crop, grow, quantile, shrink
from shieldwall_sensor._vision.detection.changes import CLEAR

_LEAST_AREA = 8  # pixels
_MOST = 12  # patches of each sign in a box; the largest are looked at
_AROUND = 30  # pixels within which the table is taken to be about as bright


def find_ghosts(relief: Array, image: Array, expected: Array, boxes: list[Box]) -> Array | None:
    """Return a mask of the ghosts, or None. `relief` is in units of the noise."""
    ghosts = None
    for box in boxes:
        part = cv2.blur(crop(relief, box), (3, 3))
        now, then = _slope(crop(image, box)), _slope(crop(expected, box))
        weights = _slope(part)
        # Where both are steep, as beside a lamp, neither gets the credit.
        evidence = weights * (now < 0.36 * then), weights * (then < 0.36 * now), weights
        if evidence[0].sum() < 0.01 * weights.sum():
            continue
        for signed in (part, -part):
            mask = (signed > 0.7 * CLEAR).view(np.uint8)
            contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:_MOST]:
                if cv2.contourArea(contour) < _LEAST_AREA:
                    break
                patch: Array = cv2.fillPoly(np.zeros_like(mask), [contour], (1,))
                if _is_ghost(patch, signed, evidence, image, expected, box):
                    ghosts = np.zeros_like(relief) if ghosts is None else ghosts
                    crop(ghosts, box)[(grow(patch & mask, 2) > 0) & (signed > -1)] = 1
    return ghosts


def _is_ghost(
    patch: Array,
    signed: Array,
    evidence: tuple[Array, ...],
    image: Array,
    expected: Array,
    box: Box,
) -> bool:
    core: Array = patch & (signed > 0.35 * quantile(signed[patch > 0], 0.8))
    # Within its rim, a real thing hides the edges of the background, as a ghost does.
    contours = cv2.findContours(core, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.fillPoly(np.zeros_like(core), contours, (1,))
    rim = grow(filled, 1) - shrink(filled, 2)
    ghostly, real, whole = (cv2.mean(plane, rim)[0] for plane in evidence)
    if ghostly <= 0.2 * whole:
        return False
    if ghostly > 0.5 * whole and ghostly > 3 * real:
        return True
    # A hand that was down at the start, and has shifted a little, bares a patch whose edges are
    # partly its own. Unlike a dark object, the patch is as bright as the table around it.
    level = quantile(crop(image, box)[core > 0], 0.5)
    was = quantile(crop(expected, box)[core > 0], 0.5)
    x, y, width, height = cv2.boundingRect(core)
    left, top = max(box[0] + x - _AROUND, 0), max(box[1] + y - _AROUND, 0)
    around = expected[
        top : box[1] + y + height + _AROUND : 2, left : box[0] + x + width + _AROUND : 2
    ]
    usual = quantile(around, 0.5)
    return abs(level - usual) < 0.6 * abs(was - usual)


def _slope(pixels: Array) -> Array:
    """Return the squared length of the gradient, without that of uneven light."""
    pixels = pixels - cv2.boxFilter(pixels, cv2.CV_32F, (15, 15))
    x, y = cv2.Sobel(pixels, cv2.CV_32F, 1, 0), cv2.Sobel(pixels, cv2.CV_32F, 0, 1)
    return np.asarray(x * x + y * y)
