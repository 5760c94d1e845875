"""Which peaks are fingertips on the glass."""

import math
from collections.abc import Container

import numpy as np

from shieldwall_sensor._vision.stages.background import Background
from shieldwall_sensor._vision.stages.fingertip_model import FingertipModel
from shieldwall_sensor._vision.stages.peaks import Peaks, find_peaks
from shieldwall_sensor._vision.stages.regions import Layer
from shieldwall_sensor._vision.stages.shape import Shape
from shieldwall_sensor._vision.stages.tips import Tip, examine
from shieldwall_sensor._vision.stages.touches import Touch

# Shares of a usual fingertip's strength.
_KEEP, _START, _START_UNPROVEN = 0.2, 0.3, 0.5
_BLURRED, _SHARP_SHADOW, _SHARP = 0.42, 0.57, 0.63  # sharpnesses
_FINGERLESS = 0.84  # convexity
_SETTLED = 15  # votes
_REVIEW = 0.095  # seconds for which a verdict on a peak stands, if the peak stays as it was


class Fingers:
    def __init__(self, habits: FingertipModel, background: Background) -> None:
        self._habits, self._background = habits, background
        self._since_survey = self._since_review = math.inf
        self._fruitless = 0
        self._places: list[complex] = []
        self._strengths: list[float] = []
        self._verdicts: list[Tip | None] = []

    def find(
        self, layers: list[Layer], shapes: list[Shape], interval: float, touches: list[Touch]
    ) -> list[Tip]:
        """`touches` are those of the last image."""
        habits = self._habits
        self._since_survey += interval
        self._since_review += interval
        if not shapes:
            self._fruitless = 0
        elif self._since_survey >= self._pause():
            self._survey(layers, shapes)
        layer = next((layer for layer in layers if layer.sign == habits.sign), None)
        if layer is None:
            self._places, self._verdicts = [], []
            return []
        usual = habits.strength
        peaks = find_peaks(layer, habits.radius, _KEEP * usual)
        if not all(touch.id for touch in touches) or not self._carry_over(peaks, usual):
            self._since_review, self._strengths = 0.0, peaks.strengths
            self._verdicts = examine(layer, peaks, habits.radius)
            hands = [
                s for s in shapes if sum(s.is_near(t.at, 0) and s.holds(t.at) for t in touches) > 1
            ]
            for tip in self._touching(self._verdicts, layer, shapes, habits.radius, usual, hands):
                tip.firm = True
        self._places = peaks.places
        return [tip for tip in self._verdicts if tip]

    def _carry_over(self, peaks: Peaks, usual: float) -> bool:
        """If all that has happened is that the peaks have moved a little, move their tips too."""
        if self._since_review >= _REVIEW or not (usual and self._places and peaks.places):
            return False
        gaps = np.abs(np.array(peaks.places, complex)[:, None] - np.array(self._places, complex))
        verdicts: list[Tip | None] = []
        strengths, taken = [], set()
        for at, strength, old in zip(
            peaks.places, peaks.strengths, gaps.argmin(axis=1).tolist(), strict=True
        ):
            near = old not in taken and abs(at - self._places[old]) < 1.5 * self._habits.radius
            tip, change = self._verdicts[old], strength / self._strengths[old]
            if near and (change > 0.72 or not tip) and (change < 1.4 or (tip and tip.firm)):
                taken.add(old)
                verdicts.append(tip)
                strengths.append(self._strengths[old])
            elif strength > _START_UNPROVEN * usual or (near and tip and tip.firm):
                return False
            else:
                verdicts.append(None)
                strengths.append(strength)
        for tip, at in zip(verdicts, peaks.places, strict=True):
            if tip:
                tip.at, tip.fresh = at, False
        self._verdicts, self._strengths = verdicts, strengths
        return True

    def _pause(self) -> float:
        """Surveys are dear, so they thin out once there is little left to learn."""
        votes = self._habits.votes
        if votes >= _SETTLED and any(tip and tip.firm for tip in self._verdicts):
            return 5.0
        return min((0.1 if votes else 0.025) * 1.3**self._fruitless, 0.5)

    def _survey(self, layers: list[Layer], shapes: list[Shape]) -> None:
        """Look for fingertips of every size and either polarity."""
        self._since_survey, self._since_review = 0.0, math.inf
        self._fruitless = min(self._fruitless + 1, 20)
        found = []
        for layer in layers:
            if layer.sign in self._habits.signs and any(s.sign == layer.sign for s in shapes):
                for radius in self._habits.radii():
                    tips = examine(layer, find_peaks(layer, radius, layer.floor), radius)
                    found += [(layer.sign, t) for t in self._touching(tips, layer, shapes, radius)]
        self._habits.poll(found)

    def _touching(
        self,
        verdicts: list[Tip | None],
        layer: Layer,
        shapes: list[Shape],
        radius: float,
        usual: float = 0.0,
        hands: Container[Shape] = (),
    ) -> list[Tip]:
        """Those that may start a touch. With no `usual` strength to go by, the test is stricter."""
        large = [s for s in shapes if s.sign == layer.sign and s.area > 12 * radius**2]
        tips = []
        for tip in verdicts:
            if not (tip and tip.shapely and tip.sharpness > _BLURRED):
                continue
            proven = tip.free and (tip.bright or (tip.padded and tip.slender))
            if tip.strength <= (_START if proven else _START_UNPROVEN) * usual:
                continue
            if not usual and not self._is_beyond_doubt(tip, layer, shapes, radius):
                continue
            things = (shape for shape in large if not (tip.free and shape in hands))
            if not any(_is_part_of(shape, tip, radius, usual > 0) for shape in things):
                tips.append(tip)
        # A hand is on the glass if one of its tips is.
        best: dict[int, float] = {}
        for tip in tips:
            if tip.bright or self._is_down_unlit(tip, layer.sign, usual):
                best[tip.region] = max(best.get(tip.region, 0.0), tip.strength)
        return [tip for tip in tips if tip.strength > 0.3 * best.get(tip.region, math.inf)]

    def _is_down_unlit(self, tip: Tip, sign: int, usual: float) -> bool:
        """Shadows have no bright pads, nor do some tables: there only focus tells."""
        habits = self._habits
        if usual:
            return not habits.bright or tip.strength > 0.6 * usual
        if habits.bright and sign == habits.sign:
            return False
        if sign < 0:
            return tip.sharpness > _SHARP_SHADOW
        return tip.sharpness > _SHARP and tip.radius < 2 * habits.likely_radius

    def _is_beyond_doubt(self, tip: Tip, layer: Layer, shapes: list[Shape], radius: float) -> bool:
        likely = self._habits.likely_radius
        puck = tip.radius > 2.2 * likely and tip.sharpness > 0.8 and abs(tip.way) < 0.5
        fits = self._habits.sized or max(0.7 * radius, 0.55 * likely) < tip.radius < 1.4 * radius
        (height, width), place = layer.relief.shape, tip.at - layer.corner
        room = min(place.real, place.imag, width - 1 - place.real, height - 1 - place.imag)
        # Shadows are everywhere and shadow tables are rare, so a dark tip must be plainer.
        faint = tip.strength < layer.floor * (1 if layer.sign > 0 else 1.8)
        # A faint spot with no finger behind it may be a block of the video's compression.
        speck = tip.height < 4 * layer.floor and abs(tip.way) < 0.5
        if puck or faint or speck or room < radius or not (fits and tip.clean):
            return False
        # The table that shows between the fingers of a hand learnt at start-up is only table.
        if self._background.excess(tip.level, layer.sign, tip.at, 10 * radius) < 0.25 * tip.height:
            return False
        # Skin is not far duller than what else lies on the glass; stains and stray light are.
        return not any(tip.strength < 0.2 * s.contrast and s.crisp > 0.5 for s in shapes)


def _is_part_of(shape: Shape, tip: Tip, radius: float, sized: bool) -> bool:
    """Whether a peak is print, a key or a corner of a thing that lies flat on the glass."""
    if (tip.free and shape.convexity < _FINGERLESS) or not shape.is_near(tip.at, radius):
        return False
    if tip.free and tip.slender and shape.thickness > 4 * radius:
        return False  # one finger out of a fist
    if shape.crisp < 0.5 or shape.depth_of(tip.at) < -radius:
        return False
    # A closed hand, or a finger that reaches in over the border, is told only by its pads.
    pressed = tip.free and tip.bright and tip.height > 1.25 * shape.contrast
    return not (pressed and (sized or shape.cut))
