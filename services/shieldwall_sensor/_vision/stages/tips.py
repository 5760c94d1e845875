"""Classifies a peak as a fingertip, and finds its direction, from a polar grid of samples."""

import cmath
from dataclasses import dataclass

import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, sample
from shieldwall_sensor._vision.stages.peaks import Peaks
from shieldwall_sensor._vision.stages.regions import Layer

_SPOKES = 24
_RINGS = (0.3, 0.7, 1.1, 1.5, 2.0, 2.6, 3.3, 4.0, 4.8)  # in fingertip radii
_DIRECTIONS = np.exp(2j * np.pi * np.arange(_SPOKES) / _SPOKES).astype(np.complex64)
_WHEEL = (np.array(_RINGS, np.float32)[:, None] * _DIRECTIONS).ravel()
# In fingertip radii, with the finger along +x: its pad and its shaft; its tip and a rim around it.
_ALONG = np.array([0, 0.6, 3.2, 3.2 + 0.5j, 3.2 - 0.5j], np.complex64)
_RIM = np.concatenate([[0], -1.7 * _DIRECTIONS[[0, 2, -2, 6, -6, 10, -10]]]).astype(np.complex64)
# For a finger on each spoke, which lie ahead of its tip, beside it, along it and just off it.
_APART = np.abs((np.arange(_SPOKES)[:, None] - np.arange(_SPOKES) + 12) % _SPOKES - 12)
_SECTORS = np.stack(
    [(_APART >= 7) / 11, (np.abs(_APART - 6) <= 1) / 6, _APART == 0, (_APART == 2) / 2], 2
).astype(np.float32)
_NOT_AHEAD = np.where(_APART >= 7, 0, np.inf).astype(np.float32)
_FINGER = np.where(_APART <= 4, _DIRECTIONS, 0).astype(np.complex64)


@dataclass(slots=True, eq=False)
class Tip:
    at: complex
    strength: float  # its curvature, as grey levels
    height: float  # its contrast
    level: float  # its grey level in the image
    radius: float
    direction: complex  # where it points; the length, up to 1, is the confidence
    tip_shaped: bool  # it is clearly the end of something narrow
    clean: bool  # the background is smooth there, so a background error cannot explain it
    padded: bool  # it is more distinct than the finger behind it, which rises from the glass
    bright: bool  # it is also brighter than the finger, as only skin that presses is
    sharpness: float  # about 0.5 for a blur, 1 for a perfect edge
    free: bool  # the bare table lies in front of it
    slender: bool  # the bare table lies beside its finger, for two fingertips' length
    region: int
    can_start: bool = False  # it may start a touch; the others may only keep one
    fresh: bool = True  # it was judged in this image, not carried over


def examine(layer: Layer, peaks: Peaks, radius: float) -> list[Tip | None]:
    """Return a tip for each peak, or None for a peak that is clearly no fingertip."""
    if not peaks.places:
        return []
    at = (np.array(peaks.places) - layer.corner).astype(np.complex64)[:, None]
    wheel = sample(layer.signal, at + _WHEEL * radius).reshape(len(at), -1, _SPOKES)
    finger, back = _fingers(wheel)
    valleys = wheel[:, 2:5].min(axis=1)  # how low each spoke gets, short of the next fingertip
    front_valley = (valleys - _NOT_AHEAD[finger]).max(axis=1)
    valleys.sort()
    profiles = (wheel @ _SECTORS[finger]).transpose(0, 2, 1)
    reach = back * radius
    along, rim = at + reach * _ALONG, at + reach * _RIM
    ridges = 2 * sample(peaks.mean, along) - sample(peaks.lesser, along)
    columns = (
        wheel[:, 0].sum(axis=1) / _SPOKES,
        valleys[:, _SPOKES // 2 - 1 :: _SPOKES // 4],
        front_valley,
        back[:, 0],
        profiles,
        ridges,
        sample(layer.image, rim),
        sample(layer.expected, rim),
    )
    tips: list[Tip | None] = []
    for place, strength, *row in zip(
        peaks.places, peaks.strengths, *(column.tolist() for column in columns), strict=True
    ):
        height, (middling, high, _), ahead, behind, profile, ridge, image, expected = row
        front, flank, spine, off = profile
        # How far the relief falls: typically, on three sides of four, and anywhere ahead.
        drop, most, forward = height - middling, height - high, height - ahead
        if min(drop, height) < layer.floor or forward < 0.3 * drop or most < 0.12 * drop:
            tips.append(None)  # it is faint, or goes on as a knuckle, a corner or a wrist does
            continue
        seen = layer.sign * (image[0] - sum(image[1:4]) / 3)
        learnt = layer.sign * (expected[0] - sum(expected[1:4]) / 3)
        if seen < min(0.3 * (seen - learnt), layer.floor):
            tips.append(None)  # a hollow left in the background
            continue
        steep = max(expected) - min(expected)
        width = _half_width(height, flank)
        tip_shaped = (
            forward > 0.55 * drop
            and most > 0.3 * drop
            and strength > 1.5 * peaks.least
            # The least tremor of the camera makes peaks on a steep background.
            and drop > max(1.6 * layer.floor, 0.35 * steep)
            and seen > 0.4 * (seen - learnt) > 0.55 * layer.floor
            and 0.55 < width < 1.6
        )
        confidence = min(max(min(spine[3:7]) - front[6] - layer.floor / 2, 0) / (0.2 * drop), 1.0)
        direction = cmath.rect(confidence, cmath.phase(-behind))
        dip = height - min(spine[3:6])
        padded = dip > 0.45 * drop or max(ridge[:2]) > 1.2 * max(ridge[2:])
        bright = padded and dip > 0.12 * drop
        sharpness = (front[1] - front[3]) / max(height - front[5], drop)
        free = front[5] < 0.2 * height
        clean = seen > 0.75 * (seen - learnt) > 1.2 * steep
        features = tip_shaped, clean, padded, bright, sharpness, free, max(off[6:]) < 0.4 * height
        measures = place, strength, height, image[0], width * radius, direction
        tips.append(Tip(*measures, *features, layer.region_at(place)))
    return tips


def _fingers(wheel: Array) -> tuple[Array, Array]:
    """Return, for each polar grid, the spoke on which the finger lies and its exact direction."""
    # The finger is the spoke that stays bright furthest; a gap before a neighbour ends a spoke.
    spokes = np.minimum.accumulate(wheel[:, 3:], axis=1).sum(axis=1)
    finger = spokes.argmax(axis=1)
    spokes -= spokes.min(axis=1, keepdims=True)
    highest = spokes.max(axis=1, keepdims=True)
    lobe = np.maximum(spokes - 0.45 * highest, 1e-6)
    back = (lobe * _FINGER[finger]).sum(axis=1, keepdims=True)
    return finger, back / np.abs(back)


def _half_width(top: float, profile: list[float]) -> float:
    """Return the distance, in radii, at which the profile has fallen halfway."""
    half = (top + min(profile[2:6])) / 2
    inner, higher = 0.0, top
    for ring, value in zip(_RINGS, profile, strict=True):
        if value < half:
            return inner + (ring - inner) * (higher - half) / max(higher - value, 1e-6)
        inner, higher = ring, value
    return inner
