"""What fingertips look like on this table, learnt from those seen, and which peaks are touches."""

import math
from collections import deque
from dataclasses import dataclass

from shieldwall._tracker_config import TrackerConfig
from shieldwall_sensor._vision.outlines import Shape
from shieldwall_sensor._vision.regions import Layer
from shieldwall_sensor._vision.tips import Tip, find_tips

_USUAL_RADIUS = 8.0  # mm
_SMALLEST = 1.7  # pixels
_LARGEST = 3.6  # times the usual radius: the table may be far smaller than the config says
_RUNG = 1.55  # between the radii that a survey tries
_SETTLED = 30  # votes
_FINGERLESS = 0.84  # convexity
_SHARP = 0.58
_SIGNS = {"auto": (1, -1), "bright": (1,), "dark": (-1,)}


@dataclass(frozen=True, slots=True)
class _Vote:
    sign: int
    at: complex
    radius: float
    strength: float  # at a gain of 1
    padded: bool
    weight: float


class Fingers:
    def __init__(self, config: TrackerConfig, pixel: float) -> None:
        """`pixel` is the size of one, in millimetres."""
        self._signs = _SIGNS[config.polarity]
        self._usual = min(max(_USUAL_RADIUS / pixel, 2.0), 8.0)
        self._sized = config.fingertip_mm is not None
        self._given_contrast = config.contrast
        self.sign = self._signs[0]
        self.radius = self._usual
        if config.fingertip_mm is not None:
            self.radius = min(max(config.fingertip_mm / 2 / pixel, _SMALLEST), 30.0)
        self._votes: deque[_Vote] = deque(maxlen=90)
        self._strength = 0.0
        self._padded = False
        self._since_survey = math.inf
        self._fruitless = 0
        self._surveyed: list[complex] = []

    @property
    def sure_of_sign(self) -> bool:
        return len(self._signs) == 1 or len(self._votes) >= 3

    def strength(self, gain: float) -> float:
        """That of a usual fingertip; 0 until one has been seen."""
        # A pad's curvature comes to about half its contrast.
        return self._given_contrast / 2 if self._given_contrast else self._strength * gain

    def find(
        self, layers: list[Layer], shapes: list[Shape], gain: float, interval: float
    ) -> tuple[list[Tip], list[Tip]]:
        """The tips that may start a touch, and those that may only keep one."""
        self._since_survey += interval
        if not shapes:
            self._fruitless = 0
        elif self._since_survey >= self._pause():
            self._survey(layers, shapes, gain)
        for layer in layers:
            if layer.sign == self.sign:
                usual = self.strength(gain)
                tips = [t for t in find_tips(layer, self.radius) if t.strength > 0.14 * usual]
                firm = self._touching(tips, shapes, self.sign, self.radius, usual)
                if not usual:
                    firm = [tip for tip in firm if self._may_vote(tip, layer, shapes, self.radius)]
                return firm, [tip for tip in tips if not any(tip is other for other in firm)]
        return [], []

    def _pause(self) -> float:
        """Surveys are dear, so they thin out once there is little left to learn."""
        if len(self._votes) >= _SETTLED:
            return 2.0
        return min(0.03 * 1.3**self._fruitless, 0.5) if not self._votes else 0.2

    def _touching(
        self, tips: list[Tip], shapes: list[Shape], sign: int, radius: float, usual: float
    ) -> list[Tip]:
        large = [s for s in shapes if s.sign == sign and s.area > 12 * radius**2 and s.crisp > 0.5]
        tips = [
            tip
            for tip in tips
            if tip.shapely
            and tip.strength > (0.28 if tip.padded and tip.free else 0.4) * usual
            and tip.sharpness > 0.42
            and not any(_is_part_of(shape, tip, radius, usual > 0) for shape in large)
        ]
        # A hand is on the glass if one of its tips is pressed or in focus.
        best: dict[int, float] = {}
        for tip in tips:
            if tip.padded or tip.sharpness > _SHARP or (usual and not self._padded):
                best[tip.region] = max(best.get(tip.region, 0.0), tip.strength)
        return [tip for tip in tips if tip.strength > 0.3 * best.get(tip.region, math.inf)]

    def _survey(self, layers: list[Layer], shapes: list[Shape], gain: float) -> None:
        """Look for fingertips of every size and polarity, and let those that moved vote."""
        self._since_survey = 0.0
        self._fruitless = min(self._fruitless + 1, 20)
        found: list[_Vote] = []
        for layer in layers:
            if layer.sign not in self._signs or not any(s.sign == layer.sign for s in shapes):
                continue
            for radius in self._ladder():
                for tip in self._touching(find_tips(layer, radius), shapes, layer.sign, radius, 0):
                    if self._may_vote(tip, layer, shapes, radius):
                        oddness = math.log(tip.radius / self._usual) ** 2
                        weight = tip.strength * math.exp(-oddness / 2)
                        strength = tip.strength / gain
                        found.append(
                            _Vote(layer.sign, tip.at, tip.radius, strength, tip.padded, weight)
                        )
        votes: list[_Vote] = []
        for vote in sorted(found, key=lambda vote: -vote.weight):
            if all(abs(vote.at - v.at) > 1.5 * min(v.radius, vote.radius) for v in votes):
                votes.append(vote)
        # What never moves, such as a coin, votes once.
        fresh = [v for v in votes if all(abs(v.at - at) > v.radius / 2 for at in self._surveyed)]
        self._surveyed = [vote.at for vote in votes]
        if fresh:
            self._votes.extend(fresh[:15])
            self._count()

    def _may_vote(self, tip: Tip, layer: Layer, shapes: list[Shape], radius: float) -> bool:
        puck = tip.radius > 2.2 * self._usual and tip.sharpness > 0.8 and abs(tip.way) < 0.5
        fits = self._sized or 0.7 < tip.radius / radius < 1.4
        # Skin is not far duller than all else that lies on the glass; stains and stray light are.
        brightest = max((s.contrast for s in shapes if s.crisp > 0.5), default=0.0)
        plain = tip.strength > layer.floor and tip.strength > 0.12 * brightest
        return fits and plain and not puck

    def _ladder(self) -> list[float]:
        if self._sized:
            return [self.radius]
        least = max(_SMALLEST * 1.15, self._usual / 2)
        rungs = math.log(_LARGEST * self._usual / least, _RUNG)
        return [least * _RUNG**rung for rung in range(int(rungs) + 1)]

    def _count(self) -> None:
        def peers(of: _Vote) -> list[_Vote]:
            return [
                v for v in self._votes if v.sign == of.sign and 0.7 < v.radius / of.radius < 1.43
            ]

        party = max(map(peers, list(self._votes)[::-3]), key=lambda p: sum(v.weight for v in p))
        middle = len(party) // 2
        self.sign = party[0].sign
        if not self._sized:
            self.radius = max(sorted(vote.radius for vote in party)[middle], _SMALLEST)
        self._strength = sorted(vote.strength for vote in party)[middle]
        self._padded = sum(vote.padded for vote in party) > middle


def _is_part_of(shape: Shape, tip: Tip, radius: float, sized: bool) -> bool:
    """Whether a peak is print, a key or a corner of a thing that lies flat on the glass."""
    if not shape.is_near(tip.at, radius):
        return False
    if tip.free and shape.convexity < _FINGERLESS:
        return False
    if shape.depth_of(tip.at) < -radius:
        return False
    # A closed hand, or a finger that reaches in over the border, is told only by its pads.
    pressed = tip.free and tip.padded and tip.height > 1.25 * shape.contrast
    return not (pressed and (sized or shape.cut))
