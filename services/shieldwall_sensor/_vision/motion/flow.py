"""Measures how each vertex of an outline moves, so that turning and closing things push."""

from itertools import accumulate

import cv2
import numpy as np

from shieldwall._geometry.motion import to_points
from shieldwall_sensor._vision.arrays import Array, sample
from shieldwall_sensor._vision.motion.bodies import ShapeTrack

_WINDOW = 12  # pixels; OpenCV is quickest with a multiple of four
_INSET = 3  # pixels
_SPACING = 9.0  # pixels along the outline between two measurements
_STILL = 0.08  # pixels an image
_PATCH = np.array([[complex(x, y)] for x in (-2.5, 0, 2.5) for y in (-2.5, 0, 2.5)], np.complex64)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


def find_flows(bodies: list[ShapeTrack], before: Array, now: Array, interval: float) -> list[Array]:
    """Return each vertex's step since the last image, in the grid's pixels.

    `before` and `now` are the two differences from the background, in units of the noise.
    """
    unknown = [body for body in bodies if body.age and body.moved and body.shape.flow is None]
    measured = dict(zip(unknown, _measure(unknown, before, now, interval), strict=True))
    flows = [measured.get(body, body.shape.flow) if body.moved else None for body in bodies]
    return [
        np.zeros_like(body.shape.polygon) if flow is None else flow
        for body, flow in zip(bodies, flows, strict=True)
    ]


def _measure(bodies: list[ShapeTrack], before: Array, now: Array, interval: float) -> list[Array]:
    """Measure at some of the vertices by sparse Lucas-Kanade, and interpolate between those."""
    if not bodies:
        return []
    rings = [body.shape.polygon.view(np.complex64).ravel() for body in bodies]
    counts = [len(ring) for ring in rings]
    vertices = np.concatenate(rings)
    previous = np.concatenate([part for ring in rings for part in (ring[-1:], ring[:-1])])
    following = np.concatenate([part for ring in rings for part in (ring[1:], ring[:1])])
    along, ends = np.abs(vertices - previous).cumsum(), list(accumulate(counts))
    marks = along // _SPACING
    chosen = np.ones(len(vertices), bool)
    chosen[1:] = marks[1:] != marks[:-1]
    chosen[[end - 1 for end in ends] + ends[:-1]] = True
    guesses = [body.velocity * interval / body.shape.grid.step for body in bodies]
    guess = np.repeat(np.array(guesses, np.complex64), counts)[chosen]
    # The print that shows a disc turning lies inside its edge, so the windows are set in a little.
    points = (vertices - 1j * _INSET * np.sign(following - previous))[chosen]

    x, y, width, height = cv2.boundingRect(_pairs(points))
    margin = _WINDOW + int(max(map(abs, guesses)))
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = slice(top, y + height + margin), slice(left, x + width + margin)
    points -= complex(left, top)
    contrasts = [body.shape.contrast for body in bodies]
    # Where the image has not changed beyond its noise nothing has moved, whatever a fit would say.
    change = cv2.blur(cv2.subtract(now[window], before[window]), (3, 3))
    energy = np.square(sample(change, points + _PATCH)).sum(axis=0) / len(_PATCH)
    changed = energy > 1.8 + (0.012 * min(map(abs, contrasts))) ** 2
    if not changed.any():
        return [np.zeros_like(body.shape.polygon) for body in bodies]
    low, high = min(*contrasts, 0) * 1.3 - 5, max(*contrasts, 0) * 1.3 + 5
    scale = 255 / (high - low)
    new, old = (
        cv2.convertScaleAbs(pixels[window], None, scale, -low * scale) for pixels in (now, before)
    )
    steps = np.zeros_like(points)
    steps[changed] = _lucas_kanade(new, old, points[changed], guess[changed])
    flow = to_points(np.interp(along, along[chosen], steps))
    return [flow[end - count : end] for end, count in zip(ends, counts, strict=True)]


def _lucas_kanade(new: Array, old: Array, points: Array, guess: Array) -> Array:
    """Return the step by which each point of the new image has come there."""
    origins, found, _ = cv2.calcOpticalFlowPyrLK(
        new,
        old,
        _pairs(points),
        _pairs(points - guess),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=1,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-5,
    )
    steps = points - origins.view(np.complex64).ravel()
    steps = np.where((found.ravel() > 0) & (np.abs(steps - guess) < 1.5 * _WINDOW), steps, guess)
    return np.asarray(steps * (np.abs(steps) > _STILL))


def _pairs(points: Array) -> Array:
    return points.view(np.float32).reshape(-1, 2)
