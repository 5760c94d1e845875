"""Finds an image's fingertips and outlines, at the scale and polarity that fingers have."""

import numpy as np

from shieldwall._config.schema import TrackerConfig
from shieldwall_sensor._vision.arrays import Array, size_of
from shieldwall_sensor._vision.background.model import Background
from shieldwall_sensor._vision.detection.detector import Detector, Region
from shieldwall_sensor._vision.detection.fingertip_model import FingertipModel
from shieldwall_sensor._vision.detection.ghosts import find_ghosts
from shieldwall_sensor._vision.detection.outlines import Shape
from shieldwall_sensor._vision.detection.settings_check import SettingsCheck
from shieldwall_sensor._vision.detection.survey import scales, survey
from shieldwall_sensor._vision.scale import Grid, Pyramid

_SUITED = 2.25, 4.0  # a fingertip's radius in the grid's pixels; beyond these, the grid changes
_GHOST_CHECK = 0.4  # seconds between two, unless the changed area has grown or shrunk
_SEEKING, _DOUBTING, _CONFIRMING, _WATCHING = 0.15, 0.4, 1.0, 3.0  # seconds between two surveys


class Perception:
    def __init__(
        self, first: Array, hidden: Array, model: FingertipModel, config: TrackerConfig
    ) -> None:
        self._camera, self._model, self._noise = size_of(first), model, config.noise
        grid = Grid.for_radius(self._camera, model.radius)
        self.background = Background(first, hidden, grid.size)
        self._octaves = scales(self._camera, self.background.size)
        self._scales = [grid] if model.fixed_size else self._octaves
        configured = model.fixed_size or len(model.signs) == 1
        self._check = SettingsCheck(config, model) if configured else None
        blank = np.zeros(grid.size[::-1], np.float32)
        self.detector = Detector(grid, model.sign, blank, self._noise)
        self._unchecked = self._unsurveyed = self._untouched = self._undoubted = 0.0  # seconds
        self._area = self._checked_area = self._surveyed_area = self._covered_area = 0
        self._first, self._has_changed = True, False

    def advice(self) -> str | None:
        """Return why the settings seem to hide the fingers, if they do."""
        return self._check.advice() if self._check else None

    def see(self, image: Pyramid, interval: float) -> list[Region] | None:
        """Return what is in the image, or None if it does not show the table."""
        if not self.background.follow_light(image, interval):
            return None
        self._unchecked += interval
        self._unsurveyed += interval
        self._untouched += interval
        self._suit_model(image)
        self._detect(image, interval)
        if self._wants_survey():
            self._model.poll(survey(image, self.background, self._scales, self._model.signs))
            if self._suit_model(image):
                self._detect(image, interval)
        self._check_settings(image, interval)
        if abs(self._area - self._covered_area) > 0.03 * self.detector.active.size:
            self._covered_area = self._area
            self.background.cover(self.detector.occupied())
        return self.detector.regions

    def learn(self, image: Pyramid, solid: list[Shape], tips: list[complex]) -> None:
        """Let the background learn from the image, except where these lie."""
        if tips:
            self._untouched = 0.0
        if self.background.wants_update:
            size, background = self.detector.grid.size, self.background
            rates = self.detector.learning_rates(solid, tips)
            self.detector.measure(background.expected(size), rates, background.seen(size))
            background.update(image, rates)
            background.cover(self.detector.occupied())

    def _suit_model(self, image: Pyramid) -> bool:
        """Replace the detector if the model needs another scale or polarity. Return whether so."""
        model, grid = self._model, self.detector.grid
        if not _SUITED[0] < model.radius / grid.step < _SUITED[1]:
            grid = Grid.for_radius(self._camera, model.radius)
            if grid.size[0] > self.background.size[0]:
                grid = self._scales[0]
        same = grid.size == self.detector.grid.size and model.sign == self.detector.sign
        if same and not self._first:
            return False
        difference = self.background.difference(image, grid.size)
        self.detector, self._first = Detector(grid, model.sign, difference, self._noise), False
        return True

    def _detect(self, image: Pyramid, interval: float) -> None:
        detector, background = self.detector, self.background
        size = detector.grid.size
        boxes = detector.take(background.difference(image, size, detector.scale))
        self._area = int(np.count_nonzero(detector.active)) if boxes else 0
        jumped = abs(self._area - self._checked_area) > 0.25 * self._checked_area + 4
        self._checked_area *= bool(boxes)
        if boxes and (self._unchecked > _GHOST_CHECK or jumped):
            self._unchecked, self._checked_area = 0.0, self._area
            ghosts = find_ghosts(detector.relief, image.at(size), background.expected(size), boxes)
            if ghosts is not None:
                background.absorb(image, ghosts)
                detector.take(background.difference(image, size, detector.scale), again=True)
                self._unchecked = _GHOST_CHECK  # a ghost that is partly hidden goes bit by bit
        detector.detect(interval)

    def _check_settings(self, image: Pyramid, interval: float) -> None:
        """While things move and the settings have found no fingers, look for others."""
        self._undoubted += interval
        if self._model.has_samples:
            self._check = None
        due = self.detector.changed and self._undoubted > _DOUBTING
        if self._check and due and not self._check.is_done:
            self._undoubted = 0.0
            self._check.poll(survey(image, self.background, self._octaves, (1, -1)))

    def _wants_survey(self) -> bool:
        model, detector = self._model, self.detector
        self._surveyed_area = min(self._surveyed_area, self._area)
        self._has_changed |= detector.changed
        if (
            model.is_fixed
            or not self._has_changed
            or not any(r.shapes or r.tips for r in detector.regions)
        ):
            return False
        if model.is_sure:
            due = min(self._unsurveyed, self._untouched) > _WATCHING
        else:
            due = self._unsurveyed > (_CONFIRMING if model.support > 1 else _SEEKING)
            due |= self._area > 2 * self._surveyed_area + 4
        if due:
            self._unsurveyed, self._surveyed_area, self._has_changed = 0.0, self._area, False
        return due
