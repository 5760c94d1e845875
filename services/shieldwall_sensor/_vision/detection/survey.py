"""Looks for fingertips of every size and either polarity, as votes on those of this table."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, Size, crop, sample
from shieldwall_sensor._vision.background.model import Background
from shieldwall_sensor._vision.detection.changes import (
    CLEAR,
    boxes_around,
    half_size,
    measure_noise,
)
from shieldwall_sensor._vision.detection.network import infer
from shieldwall_sensor._vision.detection.outlines import find_shapes, join
from shieldwall_sensor._vision.detection.tips import Tip, find_tips
from shieldwall_sensor._vision.encoding import RADII
from shieldwall_sensor._vision.scale import Grid, Pyramid

_LARGEST = 60  # the radius of a fingertip, in the camera's pixels
_BUDGET = 45_000  # pixels for the network at each scale and polarity
_STEEPEST = 3.0  # a pad's edge falls by at most so many times its contrast in one radius
_RAYS = np.exp(2j * np.pi * np.arange(8) / 8)[:, None] * np.linspace(0, 1.6, 17)


@dataclass(frozen=True, slots=True)
class Vote:
    sign: int
    tip: Tip
    weight: float


def scales(camera: Size, finest: Size) -> list[Grid]:
    """Return grids that are an octave apart, as the network copes with that much."""
    grids = [Grid(camera, 2**octave) for octave in range(7) if 2**octave * RADII[0] < _LARGEST]
    return [grid for grid in grids if grid.size[0] <= finest[0] and min(grid.size) >= 16]


def survey(
    image: Pyramid, background: Background, grids: list[Grid], signs: tuple[int, ...]
) -> list[Vote]:
    votes: list[Vote] = []
    finest = None
    for grid in grids:
        difference = background.difference(image, grid.size)
        finest = finest or (difference, grid)
        noise = measure_noise(difference, background.seen(grid.size))
        for sign in signs:
            relief = difference * np.float32(sign / noise)
            for box in _strongest(relief):
                corner = complex(*box[:2])
                maps = infer(relief, box, box)
                tips = find_tips(maps, corner, relief, grid, noise)
                if any(tip.confidence > 0.5 and not tip.has_pad for tip in tips):
                    join(tips, find_shapes(maps, corner, relief, grid), grid)
                for tip in tips:
                    in_range = 0.9 * RADII[0] < tip.radius / grid.step < 1.1 * RADII[1]
                    if in_range and tip.confidence > 0.5 and (weight := _weight(tip, *finest)):
                        votes.append(Vote(sign, tip, weight))
    # One fingertip may answer at two scales.
    votes.sort(key=lambda vote: -vote.weight)
    return [
        vote
        for rank, vote in enumerate(votes)
        if all(
            abs(vote.tip.at - v.tip.at) > min(v.tip.radius, vote.tip.radius) for v in votes[:rank]
        )
    ]


def _strongest(relief: Array) -> Iterator[Box]:
    """Yield the boxes with the most contrast, as far as the budget goes."""
    half, left = half_size(relief), _BUDGET
    peaks = [(crop(half, box, 2).max(), box) for box in boxes_around(half > 1.5 * CLEAR, 2)]
    for peak, box in sorted(peaks, reverse=True)[:12]:
        area = (box[2] - box[0]) * (box[3] - box[1])
        if area <= left and peak > 0.25 * max(peaks)[0]:
            left -= area
            yield box


def _weight(tip: Tip, difference: Array, grid: Grid) -> float:
    """Return the weight of a tip's vote, which is highest if a finger is seen behind it.

    A lone pad counts a little. Reduced, a mug looks like a pad too, but its edge is sharp.
    """
    sureness, pointing = min((tip.confidence - 0.5) / 0.35, 1.0), min(abs(tip.direction), 1.0)
    weight = sureness * (pointing**2 if pointing > 0.5 else 0.3)
    if pointing > 0.5 and (tip.has_finger or not tip.has_pad):
        return weight
    rays = (grid.from_camera(tip.at) + _RAYS * (tip.radius / grid.step)).astype(np.complex64)
    slopes = np.abs(np.diff(cv2.blur(sample(difference, rays), (2, 1)))).max(axis=1) * 10
    return weight * bool(np.median(slopes) < _STEEPEST * tip.contrast)
