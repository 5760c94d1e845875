"""Following fingertips from image to image: identity, steadiness and direction."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass

from shieldwall._protocol.frame import MAX_CONTACTS
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._vision.stages.tips import Tip

_DROPOUT = 2  # images for which a touch outlives its fingertip
_DASH = 160.0  # fingertip radii a second that a finger may stray from its course: 1.3 m/s
_LOOSE = 0.25  # seconds for which a faded touch may live on doubtful tips alone
_TURN = 12.0  # radians a second at which a direction may swing


@dataclass(slots=True, eq=False)
class Touch:
    id: int  # 0 until it is confirmed
    at: complex
    tip: Tip  # as last seen
    seen_at: complex
    radius: float
    strength: float
    way: complex
    pointing: bool
    velocity: complex = 0j
    pace: complex = 0j  # the velocity with little smoothing, for prediction
    drift: complex = 0j  # how far the fingertip has lately been from `at`
    age: int = 0  # images
    missed: int = 0
    unseen: float = 0.0  # seconds
    unjudged: float = 0.0
    doubted: float = 0.0

    def accepts(self, tip: Tip, radius: float) -> bool:
        stray = abs(tip.at - self.seen_at - self.pace * self.unseen)
        if self.missed and stray > 2.5 * radius + 0.6 * abs(self.pace) * self.unseen:
            return False  # after a gap, a fingertip off the course is another tap
        if tip.firm:
            return True
        # A finger that is lifted loses its pad and its strength at once.
        lenient = tip.padded and self.doubted < _LOOSE
        return self.id > 0 and tip.strength > (0.3 if lenient else 0.6) * self.strength

    def move(self, tip: Tip, radius: float) -> None:
        elapsed, age = self.unseen, self.age
        pace = (tip.at - self.seen_at) / elapsed
        self.pace = 0.3 * self.pace + 0.7 * pace if age else pace
        # Noise averages out of the drift and movement does not, however slow: so the filter opens
        # for any movement, and is all but shut at rest.
        error = tip.at - self.at
        self.drift += (error - self.drift) * 0.3
        opening = (abs(self.drift) / (0.12 * radius)) ** 2 + (abs(error) / (0.45 * radius)) ** 4
        opening += 0.06 if age > 14 else 1 / (age + 2)
        step = error * opening if opening < 1 else error
        self.at += step
        velocity = self.pace if self.missed else step / elapsed
        self.velocity += (velocity - self.velocity) * (0.6 if age else 1.0)
        self.tip, self.seen_at, self.age, self.missed, self.unseen = tip, tip.at, age + 1, 0, 0.0
        self.unjudged += elapsed
        if tip.fresh:
            self._judge(tip)

    def _judge(self, tip: Tip) -> None:
        elapsed, self.unjudged = self.unjudged, 0.0
        rate = elapsed / (elapsed + (0.015 if tip.firm else 0.3))
        self.doubted = 0.0 if tip.firm else self.doubted + elapsed
        self.radius += (tip.radius - self.radius) * rate / 2
        if tip.firm:
            self.strength += (tip.strength - self.strength) * rate / 2
        way = self.way + (tip.way - self.way) * rate
        if self.pointing:
            # A direction once known is kept, and can only swing to another.
            swing, most = cmath.phase(way * self.way.conjugate()), min(_TURN * elapsed, 0.7)
            angle = cmath.phase(self.way) + min(max(swing, -most), most)
            way = cmath.rect(max(abs(way), 0.2), angle)
        self.way, self.pointing = way, self.pointing or abs(way) > 0.4


class Touches:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self.all: list[Touch] = []  # those that wait to be seen a second time too

    def follow(self, tips: list[Tip], radius: float, usual: float, interval: float) -> list[Touch]:
        """`radius` and `usual` are the size and the strength of a usual fingertip."""
        if not tips and not self.all:
            return []
        waiting, unclaimed = [], dict.fromkeys(tips)
        for touch in self.all:
            touch.unseen += interval
            if touch.tip in unclaimed and touch.id:  # its tip was carried over
                del unclaimed[touch.tip]
                touch.move(touch.tip, radius)
            else:
                waiting.append(touch)
        if not waiting and not any(tip.firm for tip in unclaimed):
            return self.all.copy()
        firm, doubtful = [t for t in unclaimed if t.firm], [t for t in unclaimed if not t.firm]
        reach = radius * (2 + _DASH * min(interval, 0.05))
        waiting, firm = self._pair(waiting, firm, reach, radius)
        for touch in self._pair(waiting, doubtful, 2 * radius, radius)[0]:
            touch.missed += 1
            touch.at += touch.velocity * interval
        self.all = [t for t in self.all if t.missed <= (_DROPOUT if t.id else 0)]
        for tip in firm[: MAX_CONTACTS - len(self.all)]:
            if all(abs(tip.at - touch.at) > 1.8 * radius for touch in self.all):
                # Noise does not strike twice in one place, so a faint tip must show twice.
                plain = tip.bright and tip.strength > 0.6 * usual > 0
                looks = tip.radius, tip.strength, tip.way, abs(tip.way) > 0.4
                self.all.append(Touch(next(self._ids) if plain else 0, tip.at, tip, tip.at, *looks))
        return [touch for touch in self.all if touch.id]

    def _pair(
        self, touches: list[Touch], tips: list[Tip], reach: float, radius: float
    ) -> tuple[list[Touch], list[Tip]]:
        """Move touches to their tips. Returns what is left of both."""
        if not touches or not tips:
            return touches, tips
        expected = [touch.seen_at + touch.pace * touch.unseen for touch in touches]
        moved, used = set(), set()
        for new, old in match_nearest(expected, [tip.at for tip in tips], reach).items():
            touch = touches[old]
            if touch.accepts(tips[new], radius):
                touch.move(tips[new], radius)
                touch.id = touch.id or next(self._ids)
                moved.add(old)
                used.add(new)
        return (
            [touch for index, touch in enumerate(touches) if index not in moved],
            [tip for index, tip in enumerate(tips) if index not in used],
        )
