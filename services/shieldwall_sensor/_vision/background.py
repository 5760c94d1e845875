"""What the empty table looks like now, and how noisy the camera is.

The expected image is `gain * reference + light`. The reference holds the fine detail and is never
learnt under a thing. The light is a coarse grid that is carried under things from around them, so
that what rests for an hour stands out as it did at first.
"""

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, halve, quantile

_CELL = 16  # pixels to a cell of the light's grid
_PROBES = 1200  # pixels at which noise and light are measured
_APART = 5  # pixels between two probes whose noise is independent
_LEAST_NOISE = 0.2  # grey levels; rounding and compression leave this much
_LEAST_FLOOR = 2.0  # grey levels
_FLOOR = 4.5  # in noises
_CLEAR = 1.7  # in floors
_SHAKE = 0.3  # half-size pixels by which the picture may tremble
_LESSON = 0.12  # seconds between two rounds of learning
_LIGHT_LAG, _DETAIL_LAG, _UNREST_LAG = 1.5, 3.0, 4.0  # seconds
_WARY = 0.05  # of the usual rate of learning
_PATIENCE = 0.5  # seconds for which an image may be unlike the table before it is the table
_BLACK, _WHITE = 1.0, 254.0  # beyond these a pixel is clipped, and says nothing about the light


class Background:
    def __init__(self, image: Array, seen: Array | None, noise: float | None) -> None:
        """`seen` is 0 where pixels are to be disregarded; `noise` overrides the measured one."""
        height, width = image.shape
        self._seen = seen
        self._given_noise = noise
        self._grid = max(width // _CELL, 2), max(height // _CELL, 2)
        step = max(round((image.size / _PROBES) ** 0.5), 1)
        rows, columns = np.mgrid[1 : height - 1 : step, 1 : width - _APART : step].reshape(2, -1)
        self._all_probes = rows * width + columns
        x, y = np.meshgrid(*((np.arange(n) + 0.5) * 2 / n - 1 for n in self._grid))
        terms = [(x**i * y**j).astype(np.float32) for i in range(4) for j in range(4 - i)]
        self._terms = np.stack(terms, axis=-1)
        self._probed_terms = np.stack([self._spread(t, image)[rows, columns] for t in terms], 1)
        self._restart(image)

    def _restart(self, image: Array) -> None:
        self._reference = image.copy()
        self._light = np.zeros(self._grid[::-1], np.float32)
        self._unrest = np.zeros_like(halve(image))
        self._doubt = np.zeros_like(self._unrest)  # higher at flickering lamps and at edges
        self.brightness = cv2.mean(image)[0]
        self._lessons = 1
        self._waited = self._lost = self._unsettled = 0.0
        self.gain = 1.0
        self.noise = self._given_noise or 0.0
        self.floor = _LEAST_FLOOR
        self._compose()
        self._choose_probes(np.full(image.shape, 255, np.uint8))

    def subtract(self, image: Array, interval: float) -> Array | None:
        """How much brighter than the empty table each pixel is; None if the table is not seen."""
        self._waited += interval
        self._unsettled -= interval
        difference: Array = cv2.subtract(image, self.expected)
        misfit, noise = self._measure(difference)
        if misfit > max(1.2 * min(noise, self.noise or noise), 0.8):
            before = self.gain, self._light
            self._relight(image)
            difference = cv2.subtract(image, self.expected)
            difference[(image < _BLACK) & (self._reference < _BLACK)] = 0  # bars beside a picture
            misfit, noise = self._measure(difference)
            if self._is_unlike(image, misfit):
                self.gain, self._light = before
                self._compose()
                self._lost += interval
                if self._lost > _PATIENCE or self._lessons < 3:
                    self._restart(image)
                return None
        self._lost = 0.0
        if self._given_noise is None:
            # Compressed video is calm between its key frames, so the estimate falls slowly.
            self.noise += (noise - self.noise) * (1 if noise > 1.5 * self.noise else 0.05)
        self.floor = max(_FLOOR * self.noise, _LEAST_FLOOR)
        if self._seen is not None:
            difference *= self._seen
        return difference

    @property
    def clear(self) -> Array:
        """At half size, the difference that a thing must reach somewhere."""
        clear: Array = np.maximum(self._doubt, _CLEAR * self.floor)
        return clear

    @property
    def wants_lesson(self) -> bool:
        return self._waited >= _LESSON or self._lessons < 8 or self._unsettled > 0

    def learn(self, difference: Array, covered: Array, aloft: Array) -> None:
        """Move towards the image, but not where `covered`, and slowly where a hand is `aloft`."""
        waited, self._waited = self._waited, 0.0
        self._lessons += 1
        free = cv2.compare(covered, np.zeros_like(covered), cv2.CMP_EQ)
        self._choose_probes(free)
        if self._unsettled <= 0:
            difference = cv2.copyTo(difference * _WARY, aloft, difference.copy())
        weight = free.astype(np.float32)
        if self._seen is not None:
            weight *= self._seen
        share = self._gather(weight)
        broad = self._gather(difference * weight) / np.maximum(share, 1)
        detail = difference - self._spread(broad, difference)

        def rate(lag: float) -> float:
            return min(max(waited / lag, 1 / self._lessons if self._lessons <= 8 else 0), 1.0)

        light = self._light + broad * rate(_LIGHT_LAG / 10 if self._unsettled > 0 else _LIGHT_LAG)
        if (hidden := share < 64).any():
            for _ in range(4):
                np.copyto(light, cv2.blur(light, (3, 3)), where=hidden)
        self._light = light
        cv2.accumulate(detail * (rate(_DETAIL_LAG) / self.gain), self._reference, free)
        # Clipping keeps a passing thing from counting as unrest.
        unrest = np.minimum(np.abs(halve(detail)) * 6, self.clear * 1.5)
        cv2.accumulateWeighted(unrest, self._unrest, min(waited / _UNREST_LAG, 1), halve(free))
        self._compose()
        coarse = halve(self.expected)
        edges = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        self._doubt = np.maximum(self._unrest, edges * _SHAKE)
        self.brightness = cv2.mean(coarse)[0]

    def absorb(self, mask: Array, difference: Array) -> None:
        """Take these pixels for the empty table at once, and out of `difference`."""
        change = difference * mask
        self._reference += change / self.gain
        self.expected += change
        difference -= change

    def _compose(self) -> None:
        lit = cv2.scaleAdd(self._reference, self.gain, self._spread(self._light, self._reference))
        cv2.threshold(lit, 255, 0, cv2.THRESH_TRUNC, lit)
        self.expected: Array = cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)[1]

    def _choose_probes(self, free: Array) -> None:
        levels = self._reference.take(self._all_probes)
        usable = free.take(self._all_probes) > 0
        if self._seen is not None:
            usable &= self._seen.take(self._all_probes) > 0
        unclipped = usable & (levels > _BLACK) & (levels < _WHITE)
        self._usable = unclipped if np.count_nonzero(unclipped) > len(levels) / 8 else usable
        self._probes = self._all_probes[self._usable]

    def _measure(self, difference: Array) -> tuple[float, float]:
        """The typical difference, and the noise: that part of it which neighbours do not share."""
        here, beside = difference.take(self._probes), difference.take(self._probes + _APART)
        noise = quantile(np.abs(here - beside), 0.75) / (1.15 * 2**0.5)
        return quantile(np.abs(here), 0.5), max(noise, _LEAST_NOISE)

    def _relight(self, image: Array) -> None:
        """Fit a change of exposure and a smooth change of light, ignoring what fits neither."""
        levels, detail = image.take(self._probes), self._reference.take(self._probes)
        if len(levels) < 50:
            return
        terms = np.column_stack([self._probed_terms[self._usable], detail - detail.mean()])
        terms = terms.astype(float)
        lit = self.gain * detail + self._spread(self._light, image).take(self._probes)
        change = levels - lit
        unclipped = (levels > _BLACK) & (levels < _WHITE)
        error = np.abs(change - quantile(change, 0.5))
        stiffness = np.diag([1e-3] + [0.1] * 9 + [len(levels) * 0.2])
        for _ in range(4):
            limit = 3 * quantile(error, 0.5) + 0.5
            weighted = terms.T * ((unclipped + 1e-3) / (1 + (error / limit) ** 2) ** 2)
            fit = np.linalg.solve(weighted @ terms + stiffness, weighted @ change)
            error = np.abs(change - terms @ fit)
        self.gain += float(fit[-1])
        smooth = self._terms @ fit[:-1] - fit[-1] * detail.mean()
        self._light = self._light + smooth.astype(np.float32)
        if quantile(np.abs(change), 0.5) > self.floor:
            self._unsettled = 0.3
        self._compose()

    def _is_unlike(self, image: Array, misfit: float) -> bool:
        """The lamps are off, the camera is still waking, or it has been pointed elsewhere."""
        now, then = (quantile(p.take(self._probes), 0.5) for p in (image, self._reference))
        woke = then < 4 and now > 12
        return woke or not 0.2 < self.gain < 5 or now < 0.15 * then or misfit > 4 * self.floor + 8

    def _gather(self, pixels: Array) -> Array:
        return cv2.resize(halve(halve(pixels)), self._grid, interpolation=cv2.INTER_AREA)

    @staticmethod
    def _spread(cells: Array, like: Array) -> Array:
        return cv2.resize(cells, like.shape[::-1], interpolation=cv2.INTER_LINEAR)
