"""Decides which peaks are fingertips that touch the glass."""

import math
from collections.abc import Container

import numpy as np

from shieldwall_sensor._vision.stages.background import Background
from shieldwall_sensor._vision.stages.fingertip_model import FingertipModel
from shieldwall_sensor._vision.stages.peaks import Peaks, find_peaks
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape
from shieldwall_sensor._vision.stages.tips import Tip, examine
from shieldwall_sensor._vision.stages.touches import TouchTrack

# Shares of a usual fingertip's strength.
_KEEP, _START, _START_UNPROVEN = 0.2, 0.3, 0.5
_BLURRED, _SHARP_SHADOW, _SHARP = 0.42, 0.57, 0.63  # sharpnesses
_FINGERLESS = 0.84  # convexity
_SETTLED = 15  # votes
_REUSE_SECONDS = 0.095  # seconds for which an unchanged peak keeps its classification


class TipDetector:
    def __init__(self, model: FingertipModel, background: Background) -> None:
        self._model, self._background = model, background
        self._since_survey = self._since_review = math.inf
        self._recent_surveys = 0
        self._places: list[complex] = []
        self._strengths: list[float] = []
        self._tips_by_peak: list[Tip | None] = []

    def find(
        self, layers: list[Layer], shapes: list[Shape], interval: float, touches: list[TouchTrack]
    ) -> list[Tip]:
        """Return the tips in this image. `touches` are those of the last image."""
        model = self._model
        self._since_survey += interval
        self._since_review += interval
        if not shapes:
            self._recent_surveys = 0
        elif self._since_survey >= self._survey_interval():
            self._survey(layers, shapes)
        layer = next((layer for layer in layers if layer.sign == model.sign), None)
        if layer is None:
            self._places, self._tips_by_peak = [], []
            return []
        typical = model.strength
        peaks = find_peaks(layer, model.radius, _KEEP * typical)
        if not all(touch.id for touch in touches) or not self._carry_over(peaks, typical):
            self._since_review, self._strengths = 0.0, peaks.strengths
            self._tips_by_peak = examine(layer, peaks, model.radius)
            hands = [
                s
                for s in shapes
                if sum(s.is_near_box(t.at, 0) and s.contains(t.at) for t in touches) > 1
            ]
            for tip in self._touching(
                self._tips_by_peak, layer, shapes, model.radius, typical, hands
            ):
                tip.can_start = True
        self._places = peaks.places
        return [tip for tip in self._tips_by_peak if tip]

    def _carry_over(self, peaks: Peaks, typical: float) -> bool:
        """If the peaks have only moved a little, move their tips with them and return True."""
        if self._since_review >= _REUSE_SECONDS or not (typical and self._places and peaks.places):
            return False
        gaps = np.abs(np.array(peaks.places, complex)[:, None] - np.array(self._places, complex))
        tips_by_peak: list[Tip | None] = []
        strengths, taken = [], set()
        for at, strength, old in zip(
            peaks.places, peaks.strengths, gaps.argmin(axis=1).tolist(), strict=True
        ):
            near = old not in taken and abs(at - self._places[old]) < 1.5 * self._model.radius
            tip, change = self._tips_by_peak[old], strength / self._strengths[old]
            if near and (change > 0.72 or not tip) and (change < 1.4 or (tip and tip.can_start)):
                taken.add(old)
                tips_by_peak.append(tip)
                strengths.append(self._strengths[old])
            elif strength > _START_UNPROVEN * typical or (near and tip and tip.can_start):
                return False
            else:
                tips_by_peak.append(None)
                strengths.append(strength)
        for tip, at in zip(tips_by_peak, peaks.places, strict=True):
            if tip:
                tip.at, tip.fresh = at, False
        self._tips_by_peak, self._strengths = tips_by_peak, strengths
        return True

    def _survey_interval(self) -> float:
        """Return the seconds between surveys. They are costly, so it grows as the model settles."""
        votes = self._model.votes
        if votes >= _SETTLED and any(tip and tip.can_start for tip in self._tips_by_peak):
            return 5.0
        return min((0.1 if votes else 0.025) * 1.3**self._recent_surveys, 0.5)

    def _survey(self, layers: list[Layer], shapes: list[Shape]) -> None:
        """Look for fingertips of every size and either polarity."""
        self._since_survey, self._since_review = 0.0, math.inf
        self._recent_surveys = min(self._recent_surveys + 1, 20)
        found = []
        for layer in layers:
            if layer.sign in self._model.signs and any(s.sign == layer.sign for s in shapes):
                for radius in self._model.radii():
                    tips = examine(layer, find_peaks(layer, radius, layer.floor), radius)
                    found += [(layer.sign, t) for t in self._touching(tips, layer, shapes, radius)]
        self._model.vote(found)

    def _touching(
        self,
        tips_by_peak: list[Tip | None],
        layer: Layer,
        shapes: list[Shape],
        radius: float,
        typical: float = 0.0,
        hands: Container[Shape] = (),
    ) -> list[Tip]:
        """Return the tips that may start a touch. With no `typical` strength it is stricter."""
        large = [s for s in shapes if s.sign == layer.sign and s.area > 12 * radius**2]
        tips = []
        for tip in tips_by_peak:
            if not (tip and tip.tip_shaped and tip.sharpness > _BLURRED):
                continue
            proven = tip.free and (tip.bright or (tip.padded and tip.slender))
            if tip.strength <= (_START if proven else _START_UNPROVEN) * typical:
                continue
            if not typical and not self._passes_strict_test(tip, layer, shapes, radius):
                continue
            objects = (shape for shape in large if not (tip.free and shape in hands))
            if not any(_is_part_of(shape, tip, radius, typical > 0) for shape in objects):
                tips.append(tip)
        # A hand is on the glass if one of its tips is.
        best: dict[int, float] = {}
        for tip in tips:
            if tip.bright or self._is_down_unlit(tip, layer.sign, typical):
                best[tip.region] = max(best.get(tip.region, 0.0), tip.strength)
        return [tip for tip in tips if tip.strength > 0.3 * best.get(tip.region, math.inf)]

    def _is_down_unlit(self, tip: Tip, sign: int, typical: float) -> bool:
        """Return whether a tip with no bright pad touches, judged by its strength or focus."""
        model = self._model
        if typical:
            return not model.bright or tip.strength > 0.6 * typical
        if model.bright and sign == model.sign:
            return False
        if sign < 0:
            return tip.sharpness > _SHARP_SHADOW
        return tip.sharpness > _SHARP and tip.radius < 2 * model.likely_radius

    def _passes_strict_test(
        self, tip: Tip, layer: Layer, shapes: list[Shape], radius: float
    ) -> bool:
        likely = self._model.likely_radius
        puck = tip.radius > 2.2 * likely and tip.sharpness > 0.8 and abs(tip.direction) < 0.5
        fits = self._model.sized or max(0.7 * radius, 0.55 * likely) < tip.radius < 1.4 * radius
        (height, width), place = layer.signal.shape, tip.at - layer.corner
        room = min(
            place.real,
            place.imag,
            width - 1 - place.real,
            height - 1 - place.imag,
        )
        # Shadows are everywhere and shadow tables are rare, so a dark tip must be plainer.
        faint = tip.strength < layer.floor * (1 if layer.sign > 0 else 1.8)
        # A faint spot with no finger behind it may be a block of the video's compression.
        speck = tip.height < 4 * layer.floor and abs(tip.direction) < 0.5
        if puck or faint or speck or room < radius or not (fits and tip.clean):
            return False
        # The table that shows between the fingers of a hand learnt at start-up is only table.
        if self._background.excess(tip.level, layer.sign, tip.at, 10 * radius) < 0.25 * tip.height:
            return False
        # Skin is not far duller than what else lies on the glass; stains and stray light are.
        return not any(tip.strength < 0.2 * s.contrast and s.sharp_share > 0.5 for s in shapes)


def _is_part_of(shape: Shape, tip: Tip, radius: float, sized: bool) -> bool:
    """Return whether a peak is print, a key or a corner of an object that lies on the glass."""
    if (tip.free and shape.convexity < _FINGERLESS) or not shape.is_near_box(tip.at, radius):
        return False
    if tip.free and tip.slender and shape.thickness > 4 * radius:
        return False  # one finger out of a fist
    if shape.sharp_share < 0.5 or shape.signed_distance(tip.at) < -radius:
        return False
    # A closed hand, or a finger that reaches in over the border, is told only by its pads.
    pressed = tip.free and tip.bright and tip.height > 1.25 * shape.contrast
    return not (pressed and (sized or shape.cut))
