"""Finds fingertips and outlines at one scale. The network runs only where the image has changed."""

import operator
from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall_sensor._vision import encoding
from shieldwall_sensor._vision.arrays import Array, Box, crop, grow, resize, sample, size_of
from shieldwall_sensor._vision.detection.changes import (
    CLEAR,
    Threshold,
    boxes_around,
    half_size,
    measure_noise,
)
from shieldwall_sensor._vision.detection.network import infer
from shieldwall_sensor._vision.detection.outlines import Shape, find_shapes, join
from shieldwall_sensor._vision.detection.parts import Part, divide, follow
from shieldwall_sensor._vision.detection.tips import Tip, find_tips
from shieldwall_sensor._vision.scale import Grid

_MOVED, _MOVED_SHARE = 0.6, 0.03  # a change that counts: of the threshold, and of the relief
_REACH, _CONTEXT = 16, 40  # pixels around a change: that it can alter, and that the network gets
_REVIEW_MOVING = 0.2  # seconds for which a region may be followed
_REVIEW = 0.3  # seconds after which a region is looked at again, although it has not changed
_FINGER = 20  # pixels: about its length
_NOTHING = -9.0  # a logit
_GLOW = 10  # half-size pixels around a hand that its glow may reach
_WARY, _SLOW = 0.015, 0.15  # of the usual rate of learning: around a hand, and in other glow


@dataclass(eq=False)
class Region:
    """A box around things that lie close together, and what was found in it."""

    box: Box
    tips: list[Tip]
    shapes: list[Shape]
    owners: list[int | None]  # for each tip, an index into `shapes`
    relief: Array  # of the image in which the network last saw it
    age: float = 0.0  # seconds since the network saw all of it
    parts: list[Part] | None = None  # set once it has moved, and the network's maps are out of date
    changed: bool = True  # in the latest image


class Detector:
    relief: Array  # the difference in units of the noise, with fingers positive
    before: Array  # the last image's

    def __init__(self, grid: Grid, sign: int, difference: Array, noise: float | None) -> None:
        """`noise` is the camera's, or None to measure it."""
        self.grid, self.sign = grid, sign
        self._measuring = noise is None
        self.noise = max(noise / grid.step, 0.3) if noise else measure_noise(difference)
        self.regions: list[Region] = []
        self.changed = False  # whether this image differed from the last that was looked at
        self.relief = difference * np.float32(sign / self.noise)
        self._judged = np.zeros_like(half_size(difference))  # what each place was last taken for
        self._threshold = Threshold(self._judged)
        self._tolerance = self._threshold.levels * _MOVED
        self._maps = np.full((encoding.CHANNELS, *self._judged.shape), _NOTHING, np.float32)
        self._waited = 0.0

    @property
    def scale(self) -> float:
        return self.sign / self.noise

    def take(self, relief: Array, again: bool = False) -> list[Box]:
        """Take an image's difference times `scale`, or take it `again` from a mended background.

        Return the boxes around what stands out.
        """
        if not again:
            self.before = self.relief
        self.relief = relief
        self._half = half_size(self.relief)
        self._size = np.abs(self._half)
        self.active = self._size > self._threshold.levels
        self._boxes = boxes_around(self.active, 1)
        return self._boxes

    def detect(self, interval: float) -> None:
        self._waited += interval
        old = self.regions
        self.regions = [self._region(box, _pop_similar(old, box), interval) for box in self._boxes]
        self.changed = any(region.changed for region in self.regions)

    def _region(self, box: Box, old: Region | None, interval: float) -> Region:
        """Keep the region as it was, or move it, or look at its changed part, or at all of it."""
        if old is None or old.age > (_REVIEW_MOVING if old.parts else _REVIEW):
            return self._infer(box, box, old)
        old.age += interval
        moved = self._changed_part(box) if old.box == box else box
        old.changed = moved is not None
        if moved is None:
            return old
        if not old.parts:
            if 2 * _area(_widened(moved, _CONTEXT, box)) < _area(box):
                return self._infer(box, moved, old)
            old.parts = divide(
                old.relief, old.box, self._tolerance, old.tips, old.shapes, self.grid
            )
        if not follow(old.parts, self.relief, old.shapes, self.grid):
            return self._infer(box, box, old)
        crop(self._judged, box, 2)[:] = crop(self._half, box, 2)
        old.box = box
        return old

    def _resting(self, region: Region) -> list[Shape]:
        """Return the shapes along whose edge nothing has changed. They keep their outline."""
        moved, corner = self._moved(region.box), complex(*region.box[:2])
        edges = ((shape.polygon.view(np.complex64).T - corner) * 0.5 for shape in region.shapes)
        pairs = zip(region.shapes, edges, strict=True)
        return [shape for shape, edge in pairs if not cv2.countNonZero(sample(moved, edge))]

    def _moved(self, box: Box) -> Array:
        """Return a half-size mask of what has changed in a box since it was last looked at."""
        window = np.s_[box[1] // 2 : box[3] // 2, box[0] // 2 : box[2] // 2]
        limit = cv2.scaleAdd(self._size[window], _MOVED_SHARE, self._tolerance[window])
        return np.greater(cv2.absdiff(self._half[window], self._judged[window]), limit).view(
            np.uint8
        )

    def _changed_part(self, box: Box) -> Box | None:
        x, y, width, height = (2 * n for n in cv2.boundingRect(self._moved(box)))
        return (box[0] + x, box[1] + y, box[0] + x + width, box[1] + y + height) if width else None

    def _infer(self, box: Box, changed: Box, old: Region | None) -> Region:
        tile, kept = _widened(changed, _CONTEXT, box), _widened(changed, _REACH, box)
        resting = self._resting(old) if old else []
        crop(self._maps, kept, 2)[:] = infer(self.relief, tile, kept)
        crop(self._judged, kept, 2)[:] = crop(self._half, kept, 2)
        maps, corner = crop(self._maps, box, 2), complex(box[0], box[1])
        tips = find_tips(maps, corner, self.relief, self.grid, self.noise, self._threshold.levels)
        shapes = find_shapes(maps, corner, self.relief, self.grid)
        shapes = [next((was for was in resting if was.is_like(new)), new) for new in shapes]
        owners = join(tips, shapes, self.grid)
        return Region(
            box, tips, shapes, owners, self.relief, old.age if old and changed != box else 0.0
        )

    def contrast_at(self, point: complex) -> float | None:
        """Return the grey levels by which a place in the camera's image stands out.

        Return None if nothing shows there, and there is no hand near it either.
        """
        at = self.grid.from_camera(point)
        level = float(cv2.getRectSubPix(self.relief, (3, 3), (at.real, at.imag)).mean())
        shapes = (shape for region in self.regions for shape in region.shapes)
        if level > CLEAR or any(not s.is_small and s.is_near(at, _FINGER) for s in shapes):
            return level * self.noise
        return None

    def occupied(self) -> Array:
        """Return a half-size mask of hands and objects, those in the air too."""
        mask = np.zeros(self._half.shape, np.uint8)
        for region in self.regions:
            for shape in region.shapes:
                shape.paint(mask, 0.5)
        return grow(mask, 2)

    def learning_rates(self, solid: list[Shape], tips: list[complex]) -> Array:
        """Return half-size rates: 0 on what lies on the glass, low in glow, and else 1."""
        covered = np.zeros(self._half.shape, np.uint8)
        for shape in solid:
            shape.paint(covered, 0.5)
        for tip in map(self.grid.from_camera, tips):
            cv2.circle(covered, (round(tip.real / 2), round(tip.imag / 2)), 2, (1,), -1)
        near = np.zeros_like(covered)
        for region in self.regions:
            hands = {
                n for n, tip in zip(region.owners, region.tips, strict=True) if tip.confidence > 0.5
            }
            for index, shape in enumerate(region.shapes):
                blurred = shape.contrast > 0 and shape.sharp < 0.8 and not shape.is_small
                if blurred or index in hands:
                    shape.paint(near, 0.5)
        rates = np.ones(covered.shape, np.float32)
        rates[grow((self._half > 3).view(np.uint8), 2) > 0] = _SLOW
        rates[grow(near, _GLOW) > 0] = _WARY
        rates[(self._half < -3) & (near == 0)] = 1  # glow that was learnt, and has gone
        rates[grow(covered, 2) > 0] = 0
        return rates

    def measure(self, expected: Array, rates: Array, seen: Array | None) -> None:
        """Update the noise and the threshold, from the bare table."""
        waited, self._waited = self._waited, 0.0
        free = (rates == 1).astype(np.float32)
        if self._measuring:
            usable = resize(free, size_of(expected)) * ((expected > 1) & (expected < 254))
            noise = measure_noise(
                self.relief * self.noise, usable if seen is None else usable * seen
            )
            # Compressed video is calm between its key frames, so the estimate falls slowly.
            self.noise += (noise - self.noise) * (1 if noise > 1.4 * self.noise else 0.15)
        self._threshold.update(self._half, half_size(expected) / self.noise, free, waited)
        self._tolerance = self._threshold.levels * _MOVED


def _pop_similar(regions: list[Region], box: Box) -> Region | None:
    """Remove and return the region whose box is this one, or this one moved a little."""
    for region in regions:
        left, top, right, bottom = map(operator.sub, box, region.box)
        if abs(right - left) <= 8 >= abs(bottom - top) and abs(left) <= 12 >= abs(top):
            regions.remove(region)
            return region
    return None


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _widened(box: Box, margin: int, within: Box) -> Box:
    """Return a wider box. Its corner is on the network's grid, so it sees as in the whole."""
    left, top = (max(box[n] - margin - within[n], 0) // 8 * 8 + within[n] for n in (0, 1))
    return left, top, min(box[2] + margin, within[2]), min(box[3] + margin, within[3])
