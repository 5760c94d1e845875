"""A model of what the empty table looks like now.

The expected image is `gain * reference + light + bands`. The reference holds the fine detail and is
never learnt under a thing. The light is a coarse grid that is carried under things from around
them, so that what rests for an hour stands out as it did at first. Bands are found in each image.
"""

from copy import copy

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Size, quantile, resize, size_of
from shieldwall_sensor._vision.background.bands import Bands, remove_thin_bands
from shieldwall_sensor._vision.background.lighting import Fault, LightFit, find_fault
from shieldwall_sensor._vision.scale import Pyramid, halvings

_LONGEST = 1300  # pixels along the reference, unless fingertips need more
_COARSE = 200  # at most so many pixels along the small image in which light is measured
_COLUMNS = 32  # of that image, which are probed
_CELLS = 20  # along the light's grid
_FITTED = 600  # probes that a change of light is fitted to
_UPDATE, _DETAIL_UPDATE = 0.7, 2.0  # seconds between two updates of the light, and the reference
_FIRST_UPDATES = 8  # images that are averaged at the start
_LIGHT_LAG, _DETAIL_LAG = 1.5, 4.5  # seconds
_PATIENCE = 0.5  # seconds for which an image may be unlike the table before it is the table
_WAKING = 0.25  # seconds after a start in which a change of the whole picture is no fault
_DIM, _DIM_FOR = 12.0, 5.0  # the grey level of a dark picture that is used, after so many seconds
_ROUNDING = 0.125  # what halving whole grey levels adds on average
_BLACK, _WHITE = 1.0, 254.0  # beyond these a pixel is clipped, and says nothing about the light


class Background:
    fault: Fault | None = None  # once it has lasted for a moment

    def __init__(self, first: Array, hidden: Array, finest: Size) -> None:
        """`finest` is the largest size at which a difference is known to be needed."""
        width, height = size_of(first)
        while max(width, height) > _LONGEST and width // 2 >= finest[0]:
            width, height = width // 2, height // 2
        self._camera, self.size = size_of(first), (width, height)
        while max(width, height) > _COARSE and min(width, height) >= 32:
            width, height = width // 2, height // 2
        self.coarse = width, height
        self._hidden = Pyramid(hidden.astype(np.float32)) if hidden.any() else None
        self._seen: dict[Size, Array] = {}
        self._columns = np.s_[:, 1 :: max(width // _COLUMNS, 1)]
        cell = max(width, height) / _CELLS
        self._cells = max(round(width / cell), 2), max(round(height / cell), 2)
        y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        self._lighting = LightFit(self._cells, x[self._columns].ravel(), y[self._columns].ravel())
        self._lit = -1.0  # the brightness before a dim picture was taken for the table
        self._restart(Pyramid(first))

    def _restart(self, image: Pyramid) -> None:
        self._light: Array = np.zeros(self._cells[::-1], np.float32)
        self._banding = Bands()
        self._bands: Array | None = None
        self._gain, self._updates, self._noise = 1.0, 1, 0.5
        self._age = self._waited = self._stale = self._lost = self._unsettled = 0.0
        self._set_reference(image.at(self.size).astype(np.float32))
        self.cover(np.zeros((1, 1), np.uint8))
        self._bare_before = self._bare  # where there was nothing when the light last jumped

    def seen(self, size: Size) -> Array | None:
        """Return 1 at each pixel that is to be looked at, else 0; None if they all are."""
        if self._hidden and size not in self._seen:
            self._seen[size] = (self._hidden.at(size) == 0).astype(np.float32)
        return self._seen.get(size)

    def expected(self, size: Size) -> Array:
        """Return the image of the empty table, without bands."""
        if size not in self._expected:
            light = resize(self._light + _ROUNDING * halvings(self._camera, size), size)
            lit = cv2.scaleAdd(self._reference.at(size), self._gain, light)
            cv2.threshold(lit, 255, 0, cv2.THRESH_TRUNC, lit)
            self._expected[size] = cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)[1]
        return self._expected[size]

    def level_at(self, x: float, y: float) -> float:
        """Return the empty table's grey level, at a place from 0 to 1."""
        width, height = self.coarse
        row, column = (
            min(max(int(y * height), 0), height - 1),
            min(max(int(x * width), 0), width - 1),
        )
        return float(self.expected(self.coarse).item(row, column))

    def difference(self, image: Pyramid, size: Size, scale: float = 1.0) -> Array:
        """Return how much brighter than the empty table each pixel is, times `scale`."""
        difference: Array = cv2.addWeighted(
            image.at(size), scale, self.expected(size), -scale, 0, dtype=cv2.CV_32F
        )
        if self._bands is not None:
            expected = self.expected(size)
            bands = (np.clip(expected + resize(self._bands, size), 0, 255) - expected) * scale
            # A clipped pixel may lie too far beyond the camera's range to show them.
            shown = self._unclipped(image.at(size)) | (bands * difference > 0)
            difference -= bands * shown
            if size[1] > self.coarse[1]:
                remove_thin_bands(difference, self._usable, scale)
        if (seen := self.seen(size)) is not None:
            difference *= seen
        return difference

    def follow_light(self, image: Pyramid, interval: float) -> bool:
        """Fit the light and the exposure to an image. Return whether it shows the table."""
        self._waited += interval
        self._unsettled -= interval
        levels = image.at(self.coarse)[self._columns].astype(np.float32)
        if self._banding.are_expected:
            change = self._without_bands(levels, interval)
        else:
            change, self._bands = self._change(levels), None
        misfit = self._share(change, max(2 * self._noise, 0.9))
        if misfit > 0.5:
            coarse = image.at(self.coarse).astype(np.float32)
            fault = find_fault(coarse, self.expected(self.coarse), self._watched)
            if fault or not self._relight(levels, change):
                self._wait(image, fault, interval)
                return False
        elif misfit > 0.1 and self._bands is None:
            self._without_bands(levels, 0.0)
        self._lost, self._age = 0.0, self._age + interval
        if self.fault and quantile(levels, 0.5) > self._lit / 2:
            self.fault, self._lit = None, -1.0
        return True

    def _wait(self, image: Pyramid, fault: Fault | None, interval: float) -> None:
        """Handle an image that is not the table's. Unless it is a fault, it soon becomes that."""
        self._lost += interval
        if self._age < _WAKING:
            fault = None
        if fault and self._lost > _PATIENCE:
            self.fault = fault
            # A dim picture may still show hands. It is used, and the fault is still reported.
            if (
                fault == "dark"
                and self._lost > _DIM_FOR
                and cv2.mean(image.at(self.coarse))[0] > _DIM
            ):
                self._lit = quantile(self.expected(self.coarse), 0.5)
                self._restart(image)
        elif not fault and (self._lost > _PATIENCE or self._updates < 3):
            self._restart(image)

    @property
    def is_black(self) -> bool:
        return self._age > _PATIENCE and self._is_black

    def cover(self, covered: Array) -> None:
        """Say where things are, in a mask of any size, so that light is not measured there."""
        levels = self._reference.at(self.coarse)[self._columns]
        seen = self.seen(self.coarse)
        self._watched = np.ones(self.coarse[::-1], bool) if seen is None else seen > 0
        self._bare = self._watched & (resize(covered, self.coarse) == 0)
        free = self._bare[self._columns]
        unclipped = free & self._unclipped(levels)
        self._usable = unclipped if 8 * np.count_nonzero(unclipped) > free.size else free
        self._probes = max(int(np.count_nonzero(self._usable)), 1)

    @property
    def wants_update(self) -> bool:
        return self._waited >= _UPDATE or self._updates < _FIRST_UPDATES or self._unsettled > 0

    def update(self, image: Pyramid, rates: Array) -> None:
        """Move towards the image. `rates`, of any size, are 1 on the bare table and 0 on things."""
        waited, self._waited = self._waited, 0.0
        self._updates += 1
        averaging = 1 / self._updates if self._updates <= _FIRST_UPDATES else 0.0
        rates = resize(rates, self.coarse) * self._watched
        difference = self.difference(image, self.coarse)
        self._noise = 1.5 * quantile(np.abs(np.diff(difference[self._columns], axis=0)), 0.5)

        free = (rates > 0).astype(np.float32)
        if self._unsettled > 0:  # a hand in the air that was there before is no change of light
            free *= self._bare_before
        share = self._gather(free)
        if self._unsettled > 0:
            shares = free * min(max(10 * waited / _LIGHT_LAG, averaging), 1.0)
        else:
            shares = np.minimum(rates * max(waited / _LIGHT_LAG, averaging), 1.0)
        self._light = self._light + self._gather(difference * shares) / np.maximum(share, 0.01)
        if self._bands is not None:
            drift = float(self._bands.mean()) * min(waited / _LIGHT_LAG, 1.0)
            self._light += drift
            self._bands -= drift
        hidden = self._gather(rates) < 0.1 if self._unsettled <= 0 else share < 0.25
        for _ in range(4 if hidden.any() else 0):
            np.copyto(self._light, cv2.blur(self._light, (3, 3)), where=hidden)
        self._expected.clear()
        self._stale += waited
        if averaging or (self._unsettled <= 0 and self._stale >= _DETAIL_UPDATE):
            self.absorb(image, np.minimum(rates * max(self._stale / _DETAIL_LAG, averaging), 0.5))
            self._stale = 0.0

    def absorb(self, image: Pyramid, shares: Array) -> None:
        """Take this share of each pixel's difference for the empty table."""
        reference = self._reference.at(self.size)
        weights = resize(shares / self._gain, self.size)
        cv2.accumulateProduct(self.difference(image, self.size), weights, reference)
        if not 0.7 < self._gain < 1.4 and self._unsettled <= 0:  # the new exposure has stayed
            reference, self._gain = reference * self._gain, 1.0
        self._set_reference(reference)

    def _set_reference(self, pixels: Array) -> None:
        self._reference = Pyramid(pixels)
        self._is_black = cv2.minMaxLoc(self._reference.at(self.coarse))[1] < 4
        self._expected: dict[Size, Array] = {}

    def _change(self, levels: Array) -> Array:
        return np.asarray(levels - self.expected(self.coarse)[self._columns])

    def _without_bands(self, levels: Array, interval: float) -> Array:
        """Find this image's bands, and return the change that is left at the probes."""
        change = self._change(levels)
        self._bands = self._banding.find(change, self._usable, interval)
        return change if self._bands is None else change - self._bands

    def _share(self, change: Array, limit: float) -> float:
        """Return the share of the usable probes which have changed by more than the limit."""
        return int(np.count_nonzero((np.abs(change) > limit) & self._usable)) / self._probes

    def _relight(self, levels: Array, change: Array) -> bool:
        """Fit a change as one of light, unless it is a cover. Return False if it is neither."""
        used = np.flatnonzero(self._usable)
        if len(used) < 50:
            return True
        if quantile(self.expected(self.coarse), 0.5) < 4 and quantile(levels, 0.1) > 12:
            return False  # the camera has woken
        before = self._gain, self._light, self._bands, copy(self._banding)
        tolerance = 3 * self._noise + 1.5
        unchanged = self._usable & (np.abs(change) < tolerance)
        sudden = self._fit(used, levels, change, tolerance)
        left = self._without_bands(levels, 0.0)
        if before[2] is None and self._bands is not None and self._bands.std() > tolerance:
            # Bands have set in, and the fit has taken a part of them for a change of exposure.
            self._gain, self._light = before[:2]
            self._expected.clear()
            sudden = self._fit(used, levels, self._without_bands(levels, 0.0), tolerance)
            left = self._without_bands(levels, 0.0)
        # A change of light explains the part of the table that did not change too.
        kept, spoilt = (np.count_nonzero(unchanged & (np.abs(left) > n)) for n in (-1, tolerance))
        covered = kept > 0.15 * len(used) and spoilt > 0.12 * kept
        covered &= self._share(left, tolerance) > 0.1
        if covered or self._share(left, 4 * tolerance + 8) > 0.6:
            self._gain, self._light, self._bands, self._banding = before
            self._expected.clear()
            return bool(kept > 0.08 * len(used))
        if sudden:
            if self._unsettled <= 0:
                self._bare_before = self._bare
            self._unsettled = 0.3  # seconds in which to learn whatever the fit has missed
        return True

    def _fit(self, used: Array, levels: Array, change: Array, tolerance: float) -> bool:
        """Fit the gain and the light to a change without its bands. Return whether it is sudden."""
        if self._bands is not None:  # their mean may be a part of the change of light
            change = change + self._bands.mean(axis=0)
        sudden = quantile(np.abs(change.take(used)), 0.5) > tolerance
        used = used[:: len(used) // _FITTED | 1]
        reference = self._reference.at(self.coarse)[self._columns].take(used)
        probes = used, change.take(used), reference, self._unclipped(levels.take(used))
        # A small change says little about the gain, and an absurd gain is a misreading.
        for stiffness in (0.1 if sudden else 3.0, 1e6):
            gain, light = self._lighting.fit(*probes, self._gain, stiffness)
            if 0.3 < self._gain + gain < 4:
                break
        self._gain, self._light = self._gain + gain, self._light + light
        self._expected.clear()
        return sudden

    @staticmethod
    def _unclipped(levels: Array) -> Array:
        return np.asarray((levels > _BLACK) & (levels < _WHITE))

    def _gather(self, pixels: Array) -> Array:
        return cv2.resize(pixels, self._cells, interpolation=cv2.INTER_AREA)
