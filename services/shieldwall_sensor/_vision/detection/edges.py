"""Turns contours on the pixel grid into polygons that lie on the image's own edges."""

import struct

import cv2
import numpy as np
import shapely

from shieldwall_sensor._vision.arrays import Array, sample

MAX_POINTS = 30_000  # along all contours; OpenCV samples no longer rows
_TOLERANCE = 0.3  # pixels by which a polygon may miss the edge
_SNAP = 0.5  # pixels by which a point may move from the mask's edge to the image's
_ACROSS = np.array([[-1.5], [0], [1.5]], np.float32)  # from inside an edge to outside
_HEADER, _LINE, _LINES = struct.Struct("<BII"), 2, 5  # byte order, type and count; two types
_OUTWARDS = np.array([[0], [1]], np.float32)
_REACH = 7  # points on each side that an uncertain point is smoothed with
_NARROW = np.array([0.25, 0.5, 0.25], np.float32)
_WIDE = (np.hanning(2 * _REACH + 3)[1:-1] / (_REACH + 1)).astype(np.float32)


def refine(
    contours: list[Array], field: Array, relief: Array, corner: complex
) -> list[tuple[Array, Array]]:
    """Return each contour's polygon, moved by `corner`, and the steps in `relief` across it.

    `field` is the mask's logit. Points on its border have no step.
    """
    # The rings are laid end to end, each with enough of itself repeated for a filter to run over.
    extra = _REACH + 2
    laid = [c.take(np.arange(-extra, len(c) + extra), 0, mode="wrap") for c in contours]
    pixels = np.concatenate(laid, dtype=np.float32).view(np.complex64).ravel()
    points = pixels[2:-2]
    outward = 1j * np.sign(pixels[4:] - pixels[:-4])
    # First to where the logit is 0, and then to halfway up the step in the image.
    within, beyond = sample(field, points + outward * _OUTWARDS)
    slope = np.maximum(within - beyond, 1e-3)
    points = points + outward * np.minimum(np.abs(within) / slope, 0.6)
    inside, middle, outside = sample(relief, points + outward * _ACROSS)
    step = inside - outside
    shift = (2 * middle - inside - outside) * step / (step * step + 30)
    points += outward * np.minimum(np.maximum(shift, -_SNAP), _SNAP)
    # Where the network is unsure of the edge, as along a raised palm, its course is mostly noise.
    inland = beyond < 0.9 * within
    sureness = np.correlate(np.where(inland, slope, 3), _WIDE)
    exact = np.correlate(points, _NARROW)[_REACH - 1 : 1 - _REACH]
    unsure = np.minimum(np.maximum(1.6 - 1.5 * sureness, 0), 1)
    points = exact + (np.correlate(points, _WIDE) - exact) * unsure + corner
    pairs = points.view(np.float32).reshape(-1, 2)
    steps, inland, edges, start = np.abs(np.correlate(step, _WIDE)), inland[_REACH:], [], 0
    for contour in contours:
        own = slice(start, start + len(contour))
        polygon = cv2.approxPolyDP(pairs[own], _TOLERANCE, True).reshape(-1, 2)
        edges.append((polygon, steps[own][inland[own]]))
        start = own.stop + 2 * extra
    return edges


def cross(rings: list[Array]) -> bool:
    """Return whether rings cross themselves or each other, as they may in a narrow gap."""
    # As well-known binary, which Shapely reads far faster than it builds lines from arrays.
    parts = [_HEADER.pack(1, _LINES, len(rings))]
    for ring in rings:
        points = ring.astype("<f8").tobytes()
        parts += _HEADER.pack(1, _LINE, len(ring) + 1), points, points[:16]
    return not shapely.is_simple(shapely.from_wkb(b"".join(parts)))


def untangle(rings: list[Array]) -> list[Array]:
    """Return an outline and its holes as the rings of a valid polygon."""
    area = shapely.Polygon(rings[0], rings[1:])
    if shapely.is_valid(area):
        return rings
    mended = shapely.make_valid(area, method="structure", keep_collapsed=False).buffer(0.1, 1)
    if mended.is_empty:
        return []
    largest = max(shapely.get_parts(mended), key=lambda part: part.area).simplify(0.05)
    largest = shapely.orient_polygons(largest, exterior_cw=True)
    kept = [largest.exterior, *(r for r in largest.interiors if shapely.Polygon(r).area > 15)]
    return [shapely.get_coordinates(ring)[:-1].astype(np.float32) for ring in kept]
