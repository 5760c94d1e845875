"""Measures the velocity of each vertex of an outline, by Lucas-Kanade optical flow."""

import cv2
import numpy as np

from shieldwall._geometry.motion import to_points
from shieldwall._protocol.frame import Points
from shieldwall_sensor._vision.stages.arrays import sample, smooth
from shieldwall_sensor._vision.stages.background import Difference
from shieldwall_sensor._vision.stages.bodies import ShapeTrack

_WINDOW = 13  # pixels
_INSET = 3  # pixels
_STILL = 0.08  # pixels an image
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


def find_flow(
    body: ShapeTrack, before: Difference, now: Difference, noise: float, interval: float
) -> Points:
    """Return each vertex's velocity in pixels a second, from two background differences."""
    ring = body.shape.outline
    guess = body.velocity * interval
    margin = 2 * _WINDOW + int(abs(guess))
    x, y, width, height = body.shape.box
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = slice(top, y + height + margin), slice(left, x + width + margin)
    # The print that shows a disc turning lies inside its edge, so the windows are set in a little.
    wrapped = np.concatenate([ring[-1:], ring, ring[:1]])
    inward = -1j * np.sign(wrapped[2:] - wrapped[:-2])
    points = (ring + _INSET * inward - complex(left, top)).astype(np.complex64)
    flow = np.zeros(len(ring), complex)
    # Where the image has not changed beyond its noise nothing has moved, whatever a fit would say.
    signals = smooth(now.within(window)), smooth(before.within(window))
    change = signals[0] - signals[1]
    energy = sample(cv2.blur(change * change, (7, 7)), points[None])[0]
    changed = energy > (2.2 * noise) ** 2 + (0.012 * body.shape.contrast) ** 2
    if body.age == 0 or not changed.any():
        return to_points(flow)
    scale = body.shape.sign * 110 / body.shape.contrast
    new, old = (
        cv2.addWeighted(pixels, scale, change, 0, 30, dtype=cv2.CV_8U) for pixels in signals
    )
    points = points[changed]
    origins, found, _ = cv2.calcOpticalFlowPyrLK(
        new,
        old,
        points.view(np.float32).reshape(-1, 2),
        (points - np.complex64(guess)).view(np.float32).reshape(-1, 2),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=2,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-5,
    )
    steps = points - origins.view(np.complex64).ravel()
    trusted = (found.ravel() > 0) & (np.abs(steps - guess) < 1.5 * _WINDOW)
    steps = np.where(trusted, steps, guess)
    flow[changed] = np.where(np.abs(steps) > _STILL, steps, 0) / interval
    return to_points(flow)
