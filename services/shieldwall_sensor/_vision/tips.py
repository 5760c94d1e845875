"""Finding fingertips of a given size, and the way each points.

A fingertip curves down in every direction, so the lesser of the two curvatures peaks there and is
zero along a finger or an edge. Each peak is then judged by a wheel of samples around it.
"""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, sample
from shieldwall_sensor._vision.regions import Layer

_SPOKES = 24
_RINGS = np.array([0.3, 0.7, 1.1, 1.5, 2.0, 2.6, 3.3, 4.0, 4.8], np.float32)  # in fingertip radii
_WAYS = np.exp(2j * np.pi * np.arange(_SPOKES) / _SPOKES).astype(np.complex64)
_WHEEL = (_RINGS[:, None] * _WAYS).ravel()
_RIM = np.concatenate([[0], 1.7 * _WAYS[[0, 2, -2, 6, -6, 10, -10]]]).astype(
    np.complex64
)  # ahead first
_TURNS = (np.arange(_SPOKES)[:, None] + np.arange(_SPOKES)) % _SPOKES
_FRONT = slice(7, 18)  # the spokes that lead away from the finger, which lies on spoke 0
_MOST = 400  # peaks examined in one image
_STEPS = np.array([[0], [-1], [1], [-1j], [1j]], np.complex64)


@dataclass(slots=True)
class Tip:
    at: complex
    strength: float  # its curvature, as grey levels
    height: float  # its contrast
    radius: float
    way: complex  # where it points; the length, up to 1, is how plain that is
    shapely: bool  # it is plainly the end of something narrow, and may start a touch
    padded: bool  # it stands out more than the finger behind it, as skin pressed on glass does
    sharpness: float  # about 0.5 for a blur, 1 for a perfect edge
    free: bool  # the bare table lies in front of it
    region: int


def find_tips(layer: Layer, radius: float) -> list[Tip]:
    """Every peak that might keep a touch alive."""
    lesser, greater = _curvatures(layer.relief, radius)
    least = max(3.5 * layer.noise * (2.4 / radius) ** 0.7, 0.8)
    span = 2 * max(int(0.9 * radius), 2) + 1
    peaks = (lesser >= cv2.dilate(lesser, np.ones((span, span), np.uint8))) & (lesser > least)
    rows, columns = np.divmod(np.flatnonzero(peaks), peaks.shape[1])
    labels = layer.labels[rows, columns]
    strengths = lesser[rows, columns] * (labels > 0)
    order = np.argsort(-strengths)[:_MOST]
    if not len(order) or not strengths[order[0]]:
        return []
    order = order[strengths[order] > 0.06 * strengths[order[0]]]
    at = _summits(lesser, (columns + 1j * rows)[order].astype(np.complex64))
    strengths, labels, each = strengths[order], labels[order], np.arange(len(order))

    wheel = sample(layer.relief, at[:, None] + _WHEEL * radius).reshape(len(at), -1, _SPOKES)
    top = wheel[:, 0].sum(axis=1) / _SPOKES
    # The finger is the spoke that stays bright furthest; a gap before a neighbour ends a spoke.
    spokes = np.minimum.accumulate(wheel[:, 3:], axis=1).sum(axis=1) / (len(_RINGS) - 3)
    turns = _TURNS[spokes.argmax(axis=1)]
    drops = top[:, None] - wheel[:, 2:5].min(axis=1)
    ranked = np.sort(drops, axis=1)
    turned = wheel.transpose(0, 2, 1)[each[:, None], turns]  # tip, spoke from the finger, ring
    front = turned[:, _FRONT].sum(axis=1) / 11
    flanks = (turned[:, 5:8] + turned[:, 17:20]).sum(axis=1) / 6
    spokes = spokes[each[:, None], turns]
    lowest = spokes.min(axis=1)
    lobe = np.maximum(spokes - (0.45 * spokes[:, :1] + 0.55 * lowest[:, None]), 0)
    lobe[:, 5:20] = 0
    back = _WAYS[turns[:, 0]] * (lobe @ _WAYS)
    back /= np.abs(back) + 1e-9
    ridge = sample(greater, at[:, None] + back[:, None] * (_BEHIND * radius))
    rim = at[:, None] - back[:, None] * (_RIM * radius)
    image, expected = sample(layer.image, rim), sample(layer.expected, rim)
    table = np.column_stack(
        [
            strengths,
            top,
            ranked[:, _SPOKES // 2],
            ranked[:, _SPOKES // 4],
            drops[each[:, None], turns[:, _FRONT]].min(axis=1),
            spokes[:, 0] - lowest,
            ridge[:, :2].max(axis=1),
            ridge[:, 2:].max(axis=1),
            layer.sign * (image[:, 0] - image[:, 1:4].sum(axis=1) / 3),
            layer.sign * (expected[:, 0] - expected[:, 1:4].sum(axis=1) / 3),
            expected.max(axis=1) - expected.min(axis=1),
        ]
    )
    tips = []
    for row, ahead, beside, place, behind, label in zip(
        table.tolist(),
        front.tolist(),
        flanks.tolist(),
        at.tolist(),
        back.tolist(),
        labels.tolist(),
        strict=True,
    ):
        strength, height, drop, most, forward, shaft, pad, finger, seen, learnt, clutter = row
        if drop < layer.floor or forward < 0.3 * drop or most < 0.12 * drop:
            continue  # a knuckle, a corner or a wrist: the relief goes on beyond it
        if seen < 0.3 * (seen - learnt) and seen < layer.floor:
            continue  # the hollow that a finger left in the background
        width = _half_width(height, beside) * radius
        shapely = (
            forward > 0.55 * drop
            and most > 0.3 * drop
            and strength > 1.5 * least
            and drop > max(1.6 * layer.floor, 0.35 * clutter)
            and seen > 0.4 * (seen - learnt)
            and 0.55 < width / radius < 1.6
        )
        plain = min(max(shaft - layer.floor, 0) / (0.25 * drop), 1.0)
        sharpness = (ahead[1] - ahead[3]) / max(height - ahead[5], drop)
        free = ahead[5] < 0.2 * height
        way = cmath.rect(plain, cmath.phase(-behind))
        padded = pad > 1.2 * finger
        place += layer.corner
        tips.append(
            Tip(place, strength, height, width, way, shapely, padded, sharpness, free, label)
        )
    return tips


_BEHIND = np.array([0, 0.6, 3.2, 3.2 + 0.5j, 3.2 - 0.5j], np.complex64)


def _curvatures(relief: Array, radius: float) -> tuple[Array, Array]:
    """The lesser and the greater, downwards, scaled so that they compare between radii."""
    sigma = 0.6 * radius
    span = 2 * round(2.6 * sigma) + 1
    smooth = cv2.GaussianBlur(relief, (span, span), sigma)
    scale = -(radius**2) / 2
    xx = cv2.Sobel(smooth, -1, 2, 0, ksize=1, scale=scale)
    yy = cv2.Sobel(smooth, -1, 0, 2, ksize=1, scale=scale)
    xy = cv2.Sobel(smooth, -1, 1, 1, ksize=1, scale=scale / 2)
    mean, spread = xx + yy, cv2.magnitude(xx - yy, xy)
    return mean - spread, mean + spread


def _summits(values: Array, peaks: Array) -> Array:
    """Peaks moved to the top of a parabola through their neighbours."""
    around = sample(values, peaks + _STEPS)
    before, after = around[1::2], around[2::2]
    x, y = (after - before) / np.maximum(4 * around[0] - 2 * (before + after), 1e-6)
    summits: Array = peaks + x + y * np.complex64(1j)
    return summits


def _half_width(top: float, profile: list[float]) -> float:
    """How many radii out the flanks have fallen halfway."""
    half = (top + min(profile[2:6])) / 2
    inner, higher = 0.0, top
    for ring, value in zip(map(float, _RINGS), profile, strict=True):
        if value < half:
            return inner + (ring - inner) * (higher - half) / max(higher - value, 1e-6)
        inner, higher = ring, value
    return inner
