"""Following fingertips from image to image: identity, steadiness and direction."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass

from shieldwall._frame import MAX_CONTACTS
from shieldwall_sensor._identities import match_nearest
from shieldwall_sensor._vision.tips import Tip

_DROPOUT = 2  # images for which a touch outlives its fingertip
_FADED = 0.3  # of its own usual strength: the finger has left the glass
_DASH = 160.0  # fingertip radii a second that a finger may stray from its course: 1.3 m/s
_LOOSE = 0.25  # seconds for which a touch may live on doubtful tips alone
_TURN = 12.0  # radians a second at which a direction may swing


@dataclass(slots=True, eq=False)
class Touch:
    id: int  # 0 until it is confirmed
    at: complex
    seen_at: complex
    radius: float
    strength: float
    way: complex
    velocity: complex = 0j
    pace: complex = 0j  # the velocity without smoothing, for prediction
    drift: complex = 0j  # how far the fingertip has lately been from `at`
    age: int = 0
    missed: int = 0
    unseen: float = 0.0  # seconds
    doubted: float = 0.0  # seconds
    pointing: bool = False


class Touches:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._touches: list[Touch] = []

    def follow(
        self, firm: list[Tip], doubtful: list[Tip], radius: float, usual: float, interval: float
    ) -> list[Touch]:
        """`radius` and `usual` are the size and the strength of a usual fingertip."""
        for touch in self._touches:
            touch.unseen += interval
        waiting = self._touches
        near, far = 2.0 * radius, radius * (2 + _DASH * min(interval, 0.05))
        waiting, firm = self._pair(waiting, firm, far, radius, usual, True)
        waiting, _ = self._pair(waiting, doubtful, near, radius, usual, False)
        for touch in waiting:
            touch.missed += 1
            touch.at += touch.velocity * interval
        self._touches = [t for t in self._touches if t.missed <= (_DROPOUT if t.id else 0)]
        for tip in firm[: MAX_CONTACTS - len(self._touches)]:
            if all(abs(tip.at - t.at) > 1.8 * radius for t in self._touches):
                touch = Touch(0, tip.at, tip.at, tip.radius, tip.strength, tip.way)
                # Noise does not strike twice in one place, so a faint tip must show twice.
                if usual and tip.strength > 0.6 * usual and tip.padded:
                    touch.id = next(self._ids)
                self._touches.append(touch)
        for touch in self._touches:
            touch.pointing = abs(touch.way) > (0.15 if touch.pointing else 0.4)
        return [touch for touch in self._touches if touch.id]

    def _pair(
        self,
        touches: list[Touch],
        tips: list[Tip],
        reach: float,
        radius: float,
        usual: float,
        firm: bool,
    ) -> tuple[list[Touch], list[Tip]]:
        """Move touches to their tips. Returns what is left of both."""
        if not touches or not tips:
            return touches, tips
        expected = [touch.seen_at + touch.pace * touch.unseen for touch in touches]
        pairs = match_nearest(expected, [tip.at for tip in tips], reach)
        moved, used = set(), set()
        for new, old in pairs.items():
            touch, tip = touches[old], tips[new]
            if touch.missed:
                # After a gap, a fingertip off the course is another tap.
                slack = 2.5 * radius + 0.6 * abs(touch.pace) * touch.unseen
                if abs(tip.at - expected[old]) > slack:
                    continue
            if not firm and (not touch.id or tip.strength < _FADED * touch.strength):
                continue
            # A finger that is lifted loses its pad and its strength at once.
            weak = not firm and tip.strength < (0.2 * usual if tip.padded else 0.6 * touch.strength)
            touch.doubted = touch.doubted + touch.unseen if not firm else 0.0
            if weak or (touch.doubted > _LOOSE and tip.strength < 0.6 * touch.strength):
                continue
            _move(touch, tip, radius, firm)
            touch.id = touch.id or next(self._ids)
            moved.add(old)
            used.add(new)
        return (
            [touch for index, touch in enumerate(touches) if index not in moved],
            [tip for index, tip in enumerate(tips) if index not in used],
        )


def _move(touch: Touch, tip: Tip, radius: float, firm: bool) -> None:
    elapsed, before = touch.unseen, touch.at
    pace = (tip.at - touch.seen_at) / elapsed
    touch.pace = pace if touch.age == 0 else 0.3 * touch.pace + 0.7 * pace
    # Noise averages out of the drift and movement does not, however slow: so the filter opens for
    # any movement, and is all but shut at rest.
    error = tip.at - touch.at
    touch.drift += (error - touch.drift) * 0.3
    opening = (abs(touch.drift) / (0.12 * radius)) ** 2 + (abs(error) / (0.45 * radius)) ** 4
    touch.at += error * min(max(0.06, 1 / (touch.age + 2)) + opening, 1.0)
    velocity = touch.pace if touch.missed else (touch.at - before) / elapsed
    touch.velocity += (velocity - touch.velocity) * (0.6 if touch.age else 1.0)
    touch.seen_at, touch.age, touch.missed, touch.unseen = tip.at, touch.age + 1, 0, 0.0
    touch.radius += (tip.radius - touch.radius) * 0.2
    if firm:
        touch.strength += (tip.strength - touch.strength) * 0.2
    way = touch.way + (tip.way - touch.way) * (0.35 if firm else 0.1)
    if touch.pointing:
        swing, most = cmath.phase(way * touch.way.conjugate()), min(_TURN * elapsed, 0.5)
        way = cmath.rect(max(abs(way), 0.2), cmath.phase(touch.way) + min(max(swing, -most), most))
    touch.way = way
