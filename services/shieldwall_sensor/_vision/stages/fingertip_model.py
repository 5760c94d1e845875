"""The size, strength and polarity of this table's fingertips: configured, or learnt by voting."""

import math
import statistics
from collections import deque
from dataclasses import dataclass

from shieldwall._config.schema import TrackerConfig
from shieldwall_sensor._vision.stages.tips import Tip

_USUAL_RADIUS = 8.0  # mm
_SMALLEST = 1.7  # pixels
_LARGEST = 3.6  # times the likely radius: the table may be far smaller than the config says
_RADIUS_RATIO = 1.55  # between the radii that a survey tries
_SIGNS = {"auto": (1, -1), "bright": (1,), "dark": (-1,)}


@dataclass(frozen=True, slots=True)
class _Vote:
    sign: int
    at: complex
    radius: float
    strength: float
    bright: bool
    weight: float

    def repeats(self, other: "_Vote") -> bool:
        return (
            abs(self.at - other.at) < self.radius / 2
            and 0.75 < self.strength / other.strength < 1.33
        )


class FingertipModel:
    def __init__(self, config: TrackerConfig, pixel: float) -> None:
        """`pixel` is the size of a pixel, in millimetres."""
        self.signs = _SIGNS[config.polarity]
        self.sign = self.signs[0]  # 1 if fingers are brighter than the table
        self.radius = self.likely_radius = min(max(_USUAL_RADIUS / pixel, 2.0), 8.0)
        self.bright = False  # whether a finger that presses lights up
        self.sized = config.fingertip_mm is not None
        if config.fingertip_mm is not None:
            self.radius = min(max(config.fingertip_mm / 2 / pixel, _SMALLEST), 30.0)
        # A typical fingertip's strength, about half its contrast; 0 until one has been seen.
        self.strength = (config.contrast or 0.0) / 2
        self._strength_given = config.contrast is not None
        self._votes: deque[_Vote] = deque(maxlen=90)
        self._last: list[_Vote] = []

    @property
    def votes(self) -> int:
        return len(self._votes)

    @property
    def sign_is_known(self) -> bool:
        return len(self.signs) == 1 or self.votes >= 3

    def radii(self) -> list[float]:
        """Return the radii at which a survey looks for fingertips."""
        if self.sized:
            return [self.radius]
        least = max(_SMALLEST * 1.15, self.likely_radius / 2)
        steps = math.log(_LARGEST * self.likely_radius / least, _RADIUS_RATIO)
        return [least * _RADIUS_RATIO**step for step in range(int(steps) + 1)]

    def vote(self, found: list[tuple[int, Tip]]) -> None:
        """Update the model with the tips that a survey found, each with its sign."""
        votes: list[_Vote] = []
        for sign, tip in sorted(found, key=lambda item: -self._weight(item[1])):
            # One fingertip is detected at several radii.
            if all(abs(tip.at - v.at) > 1.5 * min(v.radius, tip.radius) for v in votes):
                features = tip.radius, tip.strength, tip.bright
                votes.append(_Vote(sign, tip.at, *features, self._weight(tip)))
        # What never moves, such as a coin, votes once.
        fresh = [vote for vote in votes if not any(map(vote.repeats, self._last))]
        self._last = votes
        if fresh:
            self._votes.extend(fresh[:15])
            self._count()

    def _weight(self, tip: Tip) -> float:
        return tip.strength * math.exp(-(math.log(tip.radius / self.likely_radius) ** 2) / 2)

    def _count(self) -> None:
        def peers(of: _Vote) -> list[_Vote]:
            low, high = 0.7 * of.radius, 1.43 * of.radius
            return [v for v in self._votes if v.sign == of.sign and low < v.radius < high]

        cluster = max(map(peers, list(self._votes)[::-3]), key=lambda p: sum(v.weight for v in p))
        middle = len(cluster) // 2
        self.sign = cluster[0].sign
        if not self.sized:
            self.radius = max(sorted(vote.radius for vote in cluster)[middle], _SMALLEST)
        if not self._strength_given:  # by the latest, since the exposure may have changed
            self.strength = statistics.median(vote.strength for vote in cluster[-19:])
        self.bright = sum(vote.bright for vote in cluster) > middle
