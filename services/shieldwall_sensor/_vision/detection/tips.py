"""Reads fingertips from the peaks of the network's heat map."""

import math
from dataclasses import dataclass

import numpy as np

from shieldwall_sensor._vision import encoding
from shieldwall_sensor._vision.arrays import Array, grow, sample
from shieldwall_sensor._vision.scale import Grid

_FAINTEST = -1.6  # a logit: a confidence of 0.17
_MOST = 400
_PAD = 1.4  # times the relief of the finger
_TURNS = np.linspace(-0.6, 0.6, 9, dtype=np.float32)  # radians
_BEHIND = (-3.8 * np.exp(1j * _TURNS)).astype(np.complex64)  # in radii
_ROWS, _COLUMNS = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)
_PROBES = np.array([0, 0.3, -0.3, 0.3j, -0.3j], np.complex64)  # in radii


@dataclass(slots=True, eq=False)
class Tip:
    at: complex  # in the camera's pixels
    radius: float
    direction: complex  # up to 1 long, and shorter the less of the finger is seen
    confidence: float
    contrast: float  # grey levels by which it stands out from the table
    has_pad: bool  # it is much brighter than the finger behind it
    has_finger: bool  # the table shows on both sides of the finger, as it does not of a knuckle
    is_cut: bool  # its hand would be outside the picture, so it looks much like a pen
    leads_hand: bool = False  # it is the likeliest tip of a shape that may be a hand on the glass


def find_tips(
    maps: Array,
    corner: complex,
    relief: Array,
    grid: Grid,
    noise: float,
    least: Array | None = None,
) -> list[Tip]:
    """Return the tips, the likeliest first.

    `maps` begin at `corner` of `relief`. `least` is the relief that a tip needs, at half size.
    """
    heat = maps[encoding.TIP]
    rows, columns = (heat >= np.maximum(grow(heat, 1), _FAINTEST)).nonzero()
    if not len(rows):
        return []
    order = np.argsort(-heat[rows, columns])[:_MOST, None]
    # Each cell around a peak has its own estimate. Their mean does not jump when the peak does.
    rows = np.minimum(np.maximum(rows[order] + _ROWS, 0), heat.shape[0] - 1)
    columns = np.minimum(np.maximum(columns[order] + _COLUMNS, 0), heat.shape[1] - 1)
    values = maps[: encoding.SIZE + 1, rows, columns]
    chances = 1 / (1 + np.exp(-np.maximum(values[encoding.TIP], -20)))
    values[encoding.OFFSET] += columns, rows
    weights = chances * chances
    _, x, y, dx, dy, size = (values * weights).sum(axis=2) / weights.sum(axis=1)
    places = (x + 1j * y) * 2 + (corner + 0.5 + 0.5j)
    ways, radii = dx + 1j * dy, encoding.USUAL_RADIUS * np.exp(np.minimum(size, 1))
    levels = sample(relief, places[:, None] + radii[:, None] * _PROBES)
    levels = levels.sum(axis=1) / 5
    ways, fingers, alone = _along_fingers(relief, places, ways, radii)
    features = places, radii, ways, chances[:, 4], levels, levels > _PAD * fingers, alone
    tips: list[Tip] = []
    for at, radius, way, chance, level, pad, free in zip(
        *(c.tolist() for c in features), strict=True
    ):
        if least is not None:
            row = min(max(math.floor(at.imag / 2), 0), len(least) - 1)
            column = min(max(math.floor(at.real / 2), 0), least.shape[1] - 1)
            if level < 0.8 * least.item(row, column):
                continue
        if chance < 0.75 and not grid.holds(at + 1.2 * radius * way):
            continue  # a finger that the picture's border cuts off
        cut = not grid.holds(at - 8 * radius * way)
        at, radius = grid.to_camera(at), radius * grid.step
        if level > 0 and all(abs(at - tip.at) > 1.3 * radius for tip in tips):
            tips.append(Tip(at, radius, way, chance, level * noise, pad, free, cut))
    return tips


def _along_fingers(
    relief: Array, places: Array, ways: Array, radii: Array
) -> tuple[Array, Array, Array]:
    """Turn each direction onto the finger behind the tip, if that is a ridge of its own.

    Return the directions, each finger's relief, and which are such ridges.
    """
    arcs = sample(relief, places[:, None] + (np.sign(ways) * radii)[:, None] * _BEHIND)
    tops = arcs.max(axis=1)
    ridges = np.maximum(arcs - 0.55 * tops[:, None], 0)
    alone = (ridges[:, 0] + ridges[:, -1] == 0) & (tops > 4)
    return ways * np.exp(1j * alone * ridges.dot(_TURNS) / (ridges.sum(axis=1) + 1e-6)), tops, alone
