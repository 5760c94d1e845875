"""Tracks fingertips from image to image, and smooths their positions and directions."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass

from shieldwall._protocol.frame import MAX_CONTACTS
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._vision.stages.tips import Tip

_DROPOUT = 2  # images for which a touch outlives its fingertip
_MAX_DEVIATION = 160.0  # fingertip radii a second that a finger may stray from its course: 1.3 m/s
_LOOSE = 0.25  # seconds for which a faded touch may live on doubtful tips alone
_TURN = 12.0  # radians a second at which a direction may swing


@dataclass(slots=True, eq=False)
class TouchTrack:
    id: int  # 0 until it is confirmed
    at: complex
    tip: Tip  # as last seen
    seen_at: complex
    radius: float
    strength: float
    direction: complex
    pointing: bool
    velocity: complex = 0j
    raw_velocity: complex = 0j  # the velocity with little smoothing, for prediction
    drift: complex = 0j  # how far the fingertip has lately been from `at`
    age: int = 0  # images
    missed: int = 0
    unseen: float = 0.0  # seconds
    since_features: float = 0.0
    weak_for: float = 0.0

    def accepts(self, tip: Tip, radius: float) -> bool:
        stray = abs(tip.at - self.seen_at - self.raw_velocity * self.unseen)
        if self.missed and stray > 2.5 * radius + 0.6 * abs(self.raw_velocity) * self.unseen:
            return False  # after a gap, a fingertip off the course is another tap
        if tip.can_start:
            return True
        # A finger that is lifted loses its pad and its strength at once.
        lenient = tip.padded and self.weak_for < _LOOSE
        return self.id > 0 and tip.strength > (0.3 if lenient else 0.6) * self.strength

    def move(self, tip: Tip, radius: float) -> None:
        elapsed, age = self.unseen, self.age
        raw_velocity = (tip.at - self.seen_at) / elapsed
        self.raw_velocity = 0.3 * self.raw_velocity + 0.7 * raw_velocity if age else raw_velocity
        # An adaptive low-pass filter. Noise averages out of the drift and movement does not, so the
        # gain is high for any movement and low at rest.
        error = tip.at - self.at
        self.drift += (error - self.drift) * 0.3
        opening = (abs(self.drift) / (0.12 * radius)) ** 2 + (abs(error) / (0.45 * radius)) ** 4
        opening += 0.06 if age > 14 else 1 / (age + 2)
        step = error * opening if opening < 1 else error
        self.at += step
        velocity = self.raw_velocity if self.missed else step / elapsed
        self.velocity += (velocity - self.velocity) * (0.6 if age else 1.0)
        self.tip, self.seen_at, self.age, self.missed, self.unseen = tip, tip.at, age + 1, 0, 0.0
        self.since_features += elapsed
        if tip.fresh:
            self._update_features(tip)

    def _update_features(self, tip: Tip) -> None:
        elapsed, self.since_features = self.since_features, 0.0
        rate = elapsed / (elapsed + (0.015 if tip.can_start else 0.3))
        self.weak_for = 0.0 if tip.can_start else self.weak_for + elapsed
        self.radius += (tip.radius - self.radius) * rate / 2
        if tip.can_start:
            self.strength += (tip.strength - self.strength) * rate / 2
        direction = self.direction + (tip.direction - self.direction) * rate
        if self.pointing:
            # A direction once known is kept, and can only swing to another.
            swing, most = (
                cmath.phase(direction * self.direction.conjugate()),
                min(_TURN * elapsed, 0.7),
            )
            angle = cmath.phase(self.direction) + min(max(swing, -most), most)
            direction = cmath.rect(max(abs(direction), 0.2), angle)
        self.direction, self.pointing = direction, self.pointing or abs(direction) > 0.4


class TouchTracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self.all: list[TouchTrack] = []  # those that wait to be seen a second time too

    def follow(
        self, tips: list[Tip], radius: float, typical: float, interval: float
    ) -> list[TouchTrack]:
        """Return the confirmed touches. `radius` and `typical` are a tip's size and strength."""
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
        if not waiting and not any(tip.can_start for tip in unclaimed):
            return self.all.copy()
        strong, weak = (
            [t for t in unclaimed if t.can_start],
            [t for t in unclaimed if not t.can_start],
        )
        reach = radius * (2 + _MAX_DEVIATION * min(interval, 0.05))
        waiting, strong = self._pair(waiting, strong, reach, radius)
        for touch in self._pair(waiting, weak, 2 * radius, radius)[0]:
            touch.missed += 1
            touch.at += touch.velocity * interval
        self.all = [t for t in self.all if t.missed <= (_DROPOUT if t.id else 0)]
        for tip in strong[: MAX_CONTACTS - len(self.all)]:
            if all(abs(tip.at - touch.at) > 1.8 * radius for touch in self.all):
                # A faint tip must be seen in two images, because noise does not repeat.
                certain = tip.bright and tip.strength > 0.6 * typical > 0
                features = tip.radius, tip.strength, tip.direction, abs(tip.direction) > 0.4
                self.all.append(
                    TouchTrack(next(self._ids) if certain else 0, tip.at, tip, tip.at, *features)
                )
        return [touch for touch in self.all if touch.id]

    def _pair(
        self, touches: list[TouchTrack], tips: list[Tip], reach: float, radius: float
    ) -> tuple[list[TouchTrack], list[Tip]]:
        """Move touches to their tips, and return the touches and the tips that remain."""
        if not touches or not tips:
            return touches, tips
        expected = [touch.seen_at + touch.raw_velocity * touch.unseen for touch in touches]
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
