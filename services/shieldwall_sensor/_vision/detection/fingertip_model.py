"""The size, contrast and polarity of this table's fingertips: configured, or learnt by voting."""

import statistics
from collections import deque
from collections.abc import Callable

from shieldwall._config.schema import TrackerConfig
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._vision.detection.survey import Vote
from shieldwall_sensor._vision.detection.tips import Tip

_USUAL_RADIUS = 8.0  # mm
_SMALLEST, _LARGEST = 2.0, 80.0  # pixels
_SIGNS = {"auto": (1, -1), "bright": (1,), "dark": (-1,)}
_ALIKE = 1.45  # the ratio within which two radii are those of the same kind of fingertip
# The weight of votes that it takes to overturn a guess, the table's size, and a calibration.
_GUESSED, _SIZED, _CALIBRATED = 0.55, 2.5, 6.0
_SURE = 8.0
_FAINTEST = 0.32  # of a usual pad's contrast; prints reach a quarter
_BLACK = 4.0  # grey levels that are added to the table's, which may be 0
_MEMORY = 120.0  # seconds without a touch after which the usual contrast is forgotten


class FingertipModel:
    def __init__(
        self, config: TrackerConfig, pixel: float, sized: bool, known: Fingertips | None, width: int
    ) -> None:
        """`pixel` is the size of one in millimetres, which is a guess unless `sized`."""
        self.signs = _SIGNS[config.polarity]
        self.sign = self.signs[0]  # 1 if fingers are brighter than the table
        self.pixel = pixel
        self.fixed_size = config.fingertip_mm is not None
        radius = (config.fingertip_mm / 2 if config.fingertip_mm else _USUAL_RADIUS) / pixel
        self._prior = _SIZED if sized else _GUESSED
        self._given, self._calibrated = config.contrast, 0.0
        if known:
            radius = radius if self.fixed_size else known.width * width / 2
            self.sign = known.sign if known.sign in self.signs else self.sign
            self._prior, self._calibrated = _CALIBRATED, known.contrast
        self.radius = min(max(radius, _SMALLEST), _LARGEST)  # in the camera's pixels
        self._first = self.sign, self.radius
        self._votes: deque[Vote] = deque(maxlen=60)
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=31)
        self._idle = 0.0
        self.support = 0.0  # the weight of the votes for the present size and polarity
        self._typical, self._table = self._calibrated, 0.0
        self._first_touch = 0.0  # its contrast, which stands in until there is a typical one

    @property
    def is_sure(self) -> bool:
        return self.support >= _SURE

    @property
    def has_samples(self) -> bool:
        """Enough to measure fingertips by."""
        return len(self._samples) >= 5

    @property
    def is_fixed(self) -> bool:
        return self.fixed_size and len(self.signs) == 1

    @property
    def contrast(self) -> float:
        """That of a typical pressed fingertip in grey levels, or 0 if none has been seen."""
        return self._given or self._typical

    def fits(self, radius: float) -> bool:
        return 0.6 < radius / self.radius < 1.8

    def accepts(self, tip: Tip, table_at: Callable[[Tip], float]) -> bool:
        """Return whether it has a finger's size and is more than a print.

        `table_at` gives the background's grey level.
        """
        if (self.fixed_size or self.is_sure) and not self.fits(tip.radius):
            return False
        least = _FAINTEST * (self.contrast or self._first_touch)
        if tip.contrast > least or self._given:
            return tip.contrast > least
        # Where there is less light, or after the exposure has fallen, pads are dimmer too.
        return tip.contrast > least * (table_at(tip) + _BLACK) / (self._table + _BLACK)

    def note_touch(self, tip: Tip, table_at: Callable[[Tip], float]) -> None:
        """Take a touch that may be too brief to be a sample, and still leaves a print."""
        if not (self.contrast or self._first_touch):
            self._first_touch, self._table, self._idle = tip.contrast, table_at(tip), 0.0

    def learn(self, pressed: list[tuple[Tip, float]], interval: float) -> None:
        """Take tips that are known to be fingers, each with the table's level, as samples."""
        self._idle = 0.0 if pressed else self._idle + interval
        if self._idle > _MEMORY:
            self._samples.clear()
            self._typical, self._table, self._first_touch = self._calibrated, 0.0, 0.0
        if not pressed:
            return
        self._samples += [(tip.radius, tip.contrast, table) for tip, table in pressed]
        radius, self._typical, self._table = map(
            statistics.median, zip(*self._samples, strict=True)
        )
        if not self.fixed_size and self.has_samples:
            self.radius = min(max(radius, _SMALLEST), _LARGEST)

    def poll(self, votes: list[Vote]) -> None:
        """Take a survey's votes. What never moves, such as a coin, votes once."""
        fresh = [vote for vote in votes if not any(_repeats(vote, old) for old in self._votes)]
        self._votes += fresh[:12]
        if not fresh:
            return
        self.support = self._support(self.sign, self.radius)
        rival = max(self._votes, key=lambda vote: self._score(vote.sign, vote.tip.radius))
        sign, radius = rival.sign, rival.tip.radius
        holds = max(self._score(self.sign, self.radius), self.support * 1.3)
        agrees = _agree(rival, self.sign, self.radius)
        refines = self.support > self._prior and not self.has_samples
        if self._score(sign, radius) > holds or (agrees and refines):
            party = [vote for vote in self._votes if _agree(vote, sign, radius)]
            if not self.fixed_size:
                self.radius = statistics.median(vote.tip.radius for vote in party)
            self.sign, self.support = sign, self._support(sign, radius)
            if not agrees:
                self._samples.clear()
                self._typical = self._first_touch = 0.0

    def _support(self, sign: int, radius: float) -> float:
        return sum(vote.weight for vote in self._votes if _agree(vote, sign, radius))

    def _score(self, sign: int, radius: float) -> float:
        """Return the support, plus a bonus for being what was first assumed."""
        first_sign, first_radius = self._first
        start = 0.0
        if 1 / _ALIKE < radius / first_radius < _ALIKE:
            known = self._prior == _CALIBRATED
            start = self._prior - (self._prior if known else _GUESSED) * (sign != first_sign)
        return self._support(sign, radius) + start


def _agree(vote: Vote, sign: int, radius: float) -> bool:
    return vote.sign == sign and 1 / _ALIKE < vote.tip.radius / radius < _ALIKE


def _repeats(vote: Vote, other: Vote) -> bool:
    near = abs(vote.tip.at - other.tip.at) < vote.tip.radius / 2
    return near and _agree(vote, other.sign, other.tip.radius) and vote.weight < 1.5 * other.weight
