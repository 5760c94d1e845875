"""What the empty table looks like now, and how noisy the camera is.

The expected image is `gain * reference + light`. The reference holds the fine detail and is never
learnt under a thing. The light is a coarse grid that is carried under things from around them, so
that what rests for an hour stands out as it did at first.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, Window, double, halve, quantile
from shieldwall_sensor._vision.stages.lighting import LightFit

_CELL = 16  # pixels to a cell of the light's grid
_PROBES = 700  # half-size pixels at which noise and light are measured
_APART = 3  # half-size pixels between two whose noise is independent
_LEAST_NOISE = 0.2  # grey levels; rounding and compression leave this much
_LEAST_FLOOR = 2.0  # grey levels
_FLOOR = 4.5  # in noises
_CLEAR = 1.7  # in floors
_SHAKE = 0.3  # half-size pixels by which the picture may tremble
_LESSON = 0.5  # seconds between two rounds of learning
_FIRST_LESSONS = 8  # images that are averaged at the start
_LIGHT_LAG, _DETAIL_LAG, _UNREST_LAG = 1.5, 3.0, 4.0  # seconds
_WARY = 0.05  # of the usual rate of learning, where a hand may be hovering
_PATIENCE = 0.5  # seconds for which an image may be unlike the table before it is the table
_BLACK, _WHITE = 1.0, 254.0  # beyond these a pixel is clipped, and says nothing about the light
_ROUNDING = 0.125  # what halving whole grey levels adds on average
_SQUARE = np.ones((3, 3), np.uint8)


class Difference:
    """How much brighter than the empty table each pixel is."""

    def __init__(self, image: Array, expected: Array, seen: Array | None, coarse: Array) -> None:
        self._image, self._expected, self._seen = image, expected, seen
        self.coarse = coarse  # at half size, which is enough to tell where to look

    def within(self, window: Window) -> Array:
        part: Array = self._image[window].astype(np.float32)
        part -= self._expected[window]
        return part if self._seen is None else part * self._seen[window]

    @cached_property
    def fine(self) -> Array:
        return self.within((slice(None), slice(None)))


class Background:
    noise: float  # in grey levels, of a softened difference
    floor: float  # the least difference that means something
    clear: Array  # at half size, the difference that a thing must reach somewhere
    least_clear: float  # the lowest that `clear` may be
    expected: Array
    brightness: float

    def __init__(self, image: Array, seen: Array | None, noise: float | None) -> None:
        """`seen` is 0 where pixels are to be disregarded, else 1. `noise` is measured if None."""
        height, width = halve(image).shape
        self._seen, self._given_noise = seen, noise
        self._watched = np.ones((height, width), np.float32) if seen is None else halve(seen) // 1
        self._grid = max(2 * width // _CELL, 2), max(2 * height // _CELL, 2)
        step = max(round((height * width / _PROBES) ** 0.5), 1)
        rows, columns = np.mgrid[1:height:step, 1 : width - 2 * _APART : step].reshape(2, -1)
        self._all_probes = rows * width + columns
        x, y = (columns + 0.5) * 2 / width - 1, (rows + 0.5) * 2 / height - 1
        self._lighting = LightFit(self._grid, x, y)
        self._restart(image)

    def _restart(self, image: Array) -> None:
        self._reference: Array = image.astype(np.float32)
        self._light: Array = np.zeros(self._grid[::-1], np.float32)
        self._unrest: Array = np.zeros_like(self._watched)  # where lamps flicker
        self._doubt: Array = np.zeros_like(self._watched)  # and where the background is steep
        self._lessons = 1
        self._waited = self._lost = self._unsettled = 0.0
        self._gain, self.noise, self.floor = 1.0, 0.0, _LEAST_FLOOR
        self.brightness = cv2.mean(image)[0]
        self._compose()
        self._set_clear()
        self._choose_probes(self._watched)

    def _set_clear(self) -> None:
        self.least_clear = _CLEAR * self.floor
        self.clear = np.maximum(self._doubt, self.least_clear)

    def _compose(self) -> None:
        lit = cv2.scaleAdd(self._reference, self._gain, _spread(self._light, self._reference))
        cv2.threshold(lit, 255, 0, cv2.THRESH_TRUNC, lit)
        self.expected = cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)[1]
        self._coarse: Array = halve(self.expected) + _ROUNDING

    def subtract(self, image: Array, interval: float) -> Difference | None:
        """None while the image does not show the table."""
        self._waited += interval
        self._unsettled -= interval
        difference = self._difference(image)
        if self._misfits(difference, max(1.3 * self.noise, 0.8)):
            before = self._gain, self._light
            levels = halve(image).take(self._probes)
            then = quantile(self._coarse.take(self._probes), 0.5)
            self._relight(levels)
            difference = self._difference(image)
            if self._is_unlike(quantile(levels, 0.5), then, difference):
                self._gain, self._light = before
                self._compose()
                self._lost += interval
                if self._lost > _PATIENCE or self._lessons < 3:
                    self._restart(image)
                return None
            self._listen(difference)
        elif self.wants_lesson:
            self._listen(difference)
        self._lost = 0.0
        return difference

    @property
    def wants_lesson(self) -> bool:
        return self._waited >= _LESSON or self._lessons < _FIRST_LESSONS or self._unsettled > 0

    def learn(self, difference: Difference, covered: Array, aloft: Array) -> None:
        """Move towards the image: not where it is `covered`, and slowly where a hand is `aloft`.

        Both masks are at half size.
        """
        waited, self._waited = self._waited, 0.0
        self._lessons += 1
        averaging = 1 / self._lessons if self._lessons <= _FIRST_LESSONS else 0.0
        unsettled = self._unsettled > 0
        free = self._watched * (covered == 0)
        self._choose_probes(free)
        heed = free if unsettled else np.where(aloft, free * _WARY, free)

        share = self._gather(free)
        broad = self._gather(halve(difference.fine) * heed) / np.maximum(share, 0.01)
        lag = _LIGHT_LAG / 10 if unsettled else _LIGHT_LAG
        self._light = self._light + broad * min(max(waited / lag, averaging), 1.0)
        hidden = share < 0.25
        for _ in range(4 if hidden.any() else 0):
            np.copyto(self._light, cv2.blur(self._light, (3, 3)), where=hidden)

        if not unsettled and not 0.7 < self._gain < 1.4:  # the new exposure has come to stay
            self._reference, self._gain = self._reference * self._gain, 1.0
            self._choose_probes(free)
        detail = difference.fine - _spread(broad, difference.fine)
        rate = max(min(waited / _DETAIL_LAG, 0.2), averaging) / self._gain
        cv2.accumulateProduct(detail, double(heed * rate, detail), self._reference)
        self._compose()

        # The cap keeps a passing thing from counting as unrest.
        unrest = np.minimum(np.abs(halve(detail)) * 5, self.clear * 1.5)
        self._unrest += (unrest - self._unrest) * (free * min(waited / _UNREST_LAG, 1.0))
        edges = cv2.morphologyEx(self._coarse, cv2.MORPH_GRADIENT, _SQUARE)
        self._doubt = np.maximum(self._unrest, edges * _SHAKE)
        self._set_clear()
        self.brightness = cv2.mean(self._coarse)[0]

    def absorb(self, mask: Array, difference: Difference) -> None:
        """Take these pixels for the empty table at once, and out of `difference`."""
        change = difference.fine * mask
        self._reference += change / self._gain
        difference.fine -= change
        self._compose()

    def excess(self, level: float, sign: int, near: complex, reach: float) -> float:
        """How far a grey level lies beyond those of most of the table around a point."""
        x, y, reach = int(near.real / 2), int(near.imag / 2), int(reach / 2)
        around = self._coarse[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        return sign * level - quantile(sign * around, 0.7)

    def _difference(self, image: Array) -> Difference:
        coarse = halve(image).astype(np.float32)
        coarse -= self._coarse
        if self._seen is not None:
            coarse *= self._watched
        return Difference(image, self.expected, self._seen, coarse)

    def _choose_probes(self, free: Array) -> None:
        levels = halve(self._reference).take(self._all_probes)
        usable = free.take(self._all_probes) > 0
        unclipped = usable & (levels > _BLACK) & (levels < _WHITE)
        self._usable = unclipped if np.count_nonzero(unclipped) > len(levels) / 8 else usable
        self._probes, self._probed = self._all_probes[self._usable], levels[self._usable]

    def _misfits(self, difference: Difference, limit: float) -> bool:
        """Whether most of the table differs by more than this."""
        beyond = np.count_nonzero(np.abs(difference.coarse.take(self._probes)) > limit)
        return bool(2 * beyond > len(self._probes))

    def _noise_of(self, difference: Difference) -> float:
        """That part of the difference which neighbours do not share."""
        left, middle, right = difference.coarse.take(self._probes + _APART * np.arange(3)[:, None])
        apart = np.abs(left + right - 2 * middle)
        # Three quarters lie within 2.82 deviations. Halving rounds, which adds a twelfth to the
        # variance, and it leaves a little more noise than softening does.
        variance = (quantile(apart, 0.75) / 2.82) ** 2 - 1 / 12
        return max(0.85 * math.sqrt(max(variance, 0)), _LEAST_NOISE)

    def _listen(self, difference: Difference) -> None:
        noise = self._given_noise or self._noise_of(difference)
        # Compressed video is calm between its key frames, so the estimate falls slowly.
        self.noise += (noise - self.noise) * (1 if noise > 1.4 * self.noise else 0.15)
        self.floor = max(_FLOOR * self.noise, _LEAST_FLOOR)
        self._set_clear()

    def _relight(self, levels: Array) -> None:
        if len(levels) < 50:
            return
        light = _spread(self._light, self._watched).take(self._probes)
        change = levels - (self._gain * self._probed + light)
        unclipped = (levels > _BLACK) & (levels < _WHITE)
        sudden = quantile(np.abs(change), 0.5) > self.floor
        probes = self._usable, change, self._probed, unclipped
        # A small change says little about the gain, and an absurd gain is a misreading.
        for stiffness in (0.1 if sudden else 3.0, 1e6):
            gain, light = self._lighting.fit(*probes, self._gain, stiffness)
            if 0.3 < self._gain + gain < 4:
                break
        self._gain, self._light = self._gain + gain, self._light + light
        if sudden:
            self._unsettled = 0.3  # seconds in which to learn whatever the fit has missed
        self._compose()

    def _is_unlike(self, now: float, then: float, difference: Difference) -> bool:
        """The lamps are off, the camera is still waking, or it has been pointed elsewhere."""
        woke, went_dark = then < 4 and now > 12, then > 12 and now < min(0.15 * then, 6)
        floor = max(self.floor, _FLOOR * self._noise_of(difference) * (self._lessons < 3))
        elsewhere = self._misfits(difference, 4 * floor + 8)
        return woke or went_dark or elsewhere

    def _gather(self, pixels: Array) -> Array:
        return cv2.resize(halve(halve(pixels)), self._grid, interpolation=cv2.INTER_AREA)


def _spread(cells: Array, like: Array) -> Array:
    return cv2.resize(cells, like.shape[::-1], interpolation=cv2.INTER_LINEAR)
