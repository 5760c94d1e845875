"""The background model: the image of the empty table, and the camera's noise.

The expected image is `gain * reference + light`. The reference holds the fine detail and is never
updated under an object. The light is a coarse grid that is interpolated under objects from around
them, so an object that rests for an hour keeps its contrast.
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
_FLOOR = 4.5  # in standard deviations of the noise
_CLEAR = 1.7  # in multiples of the floor
_SHAKE = 0.3  # half-size pixels by which the image may tremble
_UPDATE_INTERVAL = 0.5  # seconds between two updates of the model
_INITIAL_IMAGES = 8  # images that are averaged at the start
_LIGHT_LAG, _DETAIL_LAG, _FLICKER_LAG = 1.5, 3.0, 4.0  # seconds
_HOVER_RATE = 0.05  # of the usual rate of learning, where a hand may be hovering
_RESTART_AFTER = 0.5  # seconds of images that do not fit the model, after which it is reset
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
    noise: float  # standard deviation of a smoothed difference, in grey levels
    floor: float  # the smallest difference that is not noise
    clear: Array  # at half size: the threshold that an object must exceed somewhere
    least_clear: float  # the lowest that `clear` may be
    expected: Array
    brightness: float

    def __init__(self, image: Array, seen: Array | None, noise: float | None) -> None:
        """`seen` is 0 where pixels are to be disregarded, else 1. `noise` is measured if None."""
        height, width = halve(image).shape
        self._seen, self._given_noise = seen, noise
        self._coarse_mask = (
            np.ones((height, width), np.float32) if seen is None else halve(seen) // 1
        )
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
        self._flicker: Array = np.zeros_like(self._coarse_mask)  # where lamps flicker
        self._uncertainty: Array = np.zeros_like(self._coarse_mask)  # flicker and steep gradients
        self._updates = 1
        self._waited = self._lost = self._unsettled = 0.0
        self._gain, self.noise, self.floor = 1.0, 0.0, _LEAST_FLOOR
        self.brightness = cv2.mean(image)[0]
        self._compose()
        self._set_clear()
        self._choose_probes(self._coarse_mask)

    def _set_clear(self) -> None:
        self.least_clear = _CLEAR * self.floor
        self.clear = np.maximum(self._uncertainty, self.least_clear)

    def _compose(self) -> None:
        lit = cv2.scaleAdd(self._reference, self._gain, _from_grid(self._light, self._reference))
        cv2.threshold(lit, 255, 0, cv2.THRESH_TRUNC, lit)
        self.expected = cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)[1]
        self._coarse: Array = halve(self.expected) + _ROUNDING

    def subtract(self, image: Array, interval: float) -> Difference | None:
        """Return the difference from the background, or None if the image does not show it."""
        self._waited += interval
        self._unsettled -= interval
        difference = self._difference(image)
        if self._misfits(difference, max(1.3 * self.noise, 0.8)):
            before = self._gain, self._light
            levels = halve(image).take(self._probes)
            then = quantile(self._coarse.take(self._probes), 0.5)
            self._fit_lighting(levels)
            difference = self._difference(image)
            if self._scene_changed(quantile(levels, 0.5), then, difference):
                self._gain, self._light = before
                self._compose()
                self._lost += interval
                if self._lost > _RESTART_AFTER or self._updates < 3:
                    self._restart(image)
                return None
            self._update_noise(difference)
        elif self.needs_update:
            self._update_noise(difference)
        self._lost = 0.0
        return difference

    @property
    def needs_update(self) -> bool:
        return (
            self._waited >= _UPDATE_INTERVAL
            or self._updates < _INITIAL_IMAGES
            or self._unsettled > 0
        )

    def learn(self, difference: Difference, covered: Array, hovering: Array) -> None:
        """Update the model, except where `covered`, and slowly where a hand is `hovering`.

        Both masks are at half size.
        """
        waited, self._waited = self._waited, 0.0
        self._updates += 1
        averaging = 1 / self._updates if self._updates <= _INITIAL_IMAGES else 0.0
        unsettled = self._unsettled > 0
        free = self._coarse_mask * (covered == 0)
        self._choose_probes(free)
        weight = free if unsettled else np.where(hovering, free * _HOVER_RATE, free)

        share = self._to_grid(free)
        broad = self._to_grid(halve(difference.fine) * weight) / np.maximum(share, 0.01)
        lag = _LIGHT_LAG / 10 if unsettled else _LIGHT_LAG
        self._light = self._light + broad * min(max(waited / lag, averaging), 1.0)
        hidden = share < 0.25
        for _ in range(4 if hidden.any() else 0):
            np.copyto(self._light, cv2.blur(self._light, (3, 3)), where=hidden)

        if not unsettled and not 0.7 < self._gain < 1.4:  # the change of exposure is lasting
            self._reference, self._gain = self._reference * self._gain, 1.0
            self._choose_probes(free)
        detail = difference.fine - _from_grid(broad, difference.fine)
        rate = max(min(waited / _DETAIL_LAG, 0.2), averaging) / self._gain
        cv2.accumulateProduct(detail, double(weight * rate, detail), self._reference)
        self._compose()

        # The cap keeps a passing object from counting as flicker.
        flicker = np.minimum(np.abs(halve(detail)) * 5, self.clear * 1.5)
        self._flicker += (flicker - self._flicker) * (free * min(waited / _FLICKER_LAG, 1.0))
        edges = cv2.morphologyEx(self._coarse, cv2.MORPH_GRADIENT, _SQUARE)
        self._uncertainty = np.maximum(self._flicker, edges * _SHAKE)
        self._set_clear()
        self.brightness = cv2.mean(self._coarse)[0]

    def absorb(self, mask: Array, difference: Difference) -> None:
        """Copy the masked pixels into the background at once, and clear them in `difference`."""
        change = difference.fine * mask
        self._reference += change / self._gain
        difference.fine -= change
        self._compose()

    def excess(self, level: float, sign: int, near: complex, reach: float) -> float:
        """Return how far a grey level lies beyond most of the background around a point."""
        x, y, reach = int(near.real / 2), int(near.imag / 2), int(reach / 2)
        around = self._coarse[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        return sign * level - quantile(sign * around, 0.7)

    def _difference(self, image: Array) -> Difference:
        coarse = halve(image).astype(np.float32)
        coarse -= self._coarse
        if self._seen is not None:
            coarse *= self._coarse_mask
        return Difference(image, self.expected, self._seen, coarse)

    def _choose_probes(self, free: Array) -> None:
        levels = halve(self._reference).take(self._all_probes)
        usable = free.take(self._all_probes) > 0
        unclipped = usable & (levels > _BLACK) & (levels < _WHITE)
        self._usable = unclipped if np.count_nonzero(unclipped) > len(levels) / 8 else usable
        self._probes, self._probed = self._all_probes[self._usable], levels[self._usable]

    def _misfits(self, difference: Difference, limit: float) -> bool:
        """Return whether most of the table differs by more than `limit`."""
        beyond = np.count_nonzero(np.abs(difference.coarse.take(self._probes)) > limit)
        return bool(2 * beyond > len(self._probes))

    def _noise_of(self, difference: Difference) -> float:
        """Estimate the noise from second differences between nearby pixels."""
        left, middle, right = difference.coarse.take(self._probes + _APART * np.arange(3)[:, None])
        apart = np.abs(left + right - 2 * middle)
        # Three quarters lie within 2.82 deviations. Halving rounds, which adds a twelfth to the
        # variance, and it leaves a little more noise than softening does.
        variance = (quantile(apart, 0.75) / 2.82) ** 2 - 1 / 12
        return max(0.85 * math.sqrt(max(variance, 0)), _LEAST_NOISE)

    def _update_noise(self, difference: Difference) -> None:
        noise = self._given_noise or self._noise_of(difference)
        # Compressed video is calm between its key frames, so the estimate falls slowly.
        self.noise += (noise - self.noise) * (1 if noise > 1.4 * self.noise else 0.15)
        self.floor = max(_FLOOR * self.noise, _LEAST_FLOOR)
        self._set_clear()

    def _fit_lighting(self, levels: Array) -> None:
        if len(levels) < 50:
            return
        light = _from_grid(self._light, self._coarse_mask).take(self._probes)
        change = levels - (self._gain * self._probed + light)
        unclipped = (levels > _BLACK) & (levels < _WHITE)
        sudden = quantile(np.abs(change), 0.5) > self.floor
        probes = self._usable, change, self._probed, unclipped
        # A small change says little about the gain. An implausible gain is fitted again, held
        # fixed.
        for stiffness in (0.1 if sudden else 3.0, 1e6):
            gain, light = self._lighting.fit(*probes, self._gain, stiffness)
            if 0.3 < self._gain + gain < 4:
                break
        self._gain, self._light = self._gain + gain, self._light + light
        if sudden:
            self._unsettled = 0.3  # seconds in which to learn whatever the fit has missed
        self._compose()

    def _scene_changed(self, now: float, then: float, difference: Difference) -> bool:
        """Return whether the lamps went off, or the camera has just started or been moved."""
        woke, went_dark = then < 4 and now > 12, then > 12 and now < min(0.15 * then, 6)
        floor = max(self.floor, _FLOOR * self._noise_of(difference) * (self._updates < 3))
        elsewhere = self._misfits(difference, 4 * floor + 8)
        return woke or went_dark or elsewhere

    def _to_grid(self, pixels: Array) -> Array:
        return cv2.resize(halve(halve(pixels)), self._grid, interpolation=cv2.INTER_AREA)


def _from_grid(cells: Array, like: Array) -> Array:
    return cv2.resize(cells, like.shape[::-1], interpolation=cv2.INTER_LINEAR)
