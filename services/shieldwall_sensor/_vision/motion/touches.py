"""Tracks fingertips from image to image, and smooths their positions and directions."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from shieldwall._protocol.frame import MAX_CONTACTS
from shieldwall_sensor._core.matching import match_nearest
from shieldwall_sensor._vision.detection.tips import Tip

_DROPOUT = 2  # images for which a touch outlives its fingertip
_MAX_DEVIATION = 160.0  # fingertip radii a second that a finger may stray from its course: 1.3 m/s
_SLIDING = 12.0  # radii a second: 0.1 m/s
_CERTAIN, _STRONG = 0.75, 0.65  # the confidence that starts a touch at once, and in two images
_LIKELY = 0.42  # the same for a tip that has other evidence
_KNUCKLE, _NO_KNUCKLE = 0.65, 0.8  # a knuckle stays under this share of a pad, and confidence
_SPAN = 19.0  # radii within which touches may be of one hand: 150 mm
_WEAK, _WEAK_FOR = 0.35, 0.4  # a touch may live on less than this confidence for so many seconds
_FADED = 0.3  # of a touch's recent contrast: what is fainter is only its print
_FADING = 1.0  # seconds in which that recent contrast can fall to a third
_TURN = 12.0  # radians a second at which a direction may swing


@dataclass(slots=True, eq=False)
class TouchTrack:
    id: int  # 0 until it is confirmed
    at: complex
    tip: Tip  # as last seen
    seen_at: complex
    radius: float
    contrast: float
    direction: complex
    pointing: bool
    velocity: complex = 0j
    raw_velocity: complex = 0j  # the velocity with little smoothing, for prediction
    drift: complex = 0j  # how far the fingertip has lately been from `at`
    age: int = 0  # images
    missed: int = 0
    unseen: float = 0.0  # seconds
    weak_for: float = 0.0
    sampled_at: complex | None = None

    def take_sample(self) -> bool:
        """Return whether its tip is a new example of a finger. A resting tip is one only once."""
        if self.age < 2 or self.missed or self.tip.confidence < _CERTAIN:
            return False
        if self.sampled_at is not None and abs(self.at - self.sampled_at) < 2 * self.radius:
            return False
        self.sampled_at = self.at
        return True

    def has_lifted(self, contrast: float | None, radius: float) -> bool:
        """Return whether a missed tip has left its hand or its print behind, with this contrast.

        Such a touch ends at once. One that has vanished altogether may be a bad image, and a finger
        that slides may skip.
        """
        slow = abs(self.raw_velocity) < _SLIDING * radius
        return slow and contrast is not None and contrast < 0.45 * self.contrast

    def accepts(self, tip: Tip, radius: float) -> bool:
        stray = abs(tip.at - self.seen_at - self.raw_velocity * self.unseen)
        if self.missed and stray > 2.5 * radius + 0.6 * abs(self.raw_velocity) * self.unseen:
            return False  # after a gap, a fingertip off the course is another tap
        lifted = not tip.has_pad and tip.confidence < _STRONG  # or else it only presses less
        if tip.contrast < (0.5 if lifted else _FADED) * self.contrast:
            return False
        return tip.confidence >= _LIKELY or self.weak_for < _WEAK_FOR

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
        self._update_features(tip, elapsed)

    def _update_features(self, tip: Tip, elapsed: float) -> None:
        rate = elapsed / (elapsed + (0.015 if tip.confidence >= _WEAK else 0.3))
        self.weak_for = self.weak_for + elapsed if tip.confidence < _WEAK else 0.0
        self.radius += (tip.radius - self.radius) * rate / 2
        self.contrast = max(tip.contrast, self.contrast * math.exp(-elapsed / _FADING))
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
        self,
        tips: list[Tip],
        radius: float,
        contrast: float,
        interval: float,
        contrast_at: Callable[[complex], float | None] | None,
    ) -> list[TouchTrack]:
        """Return the confirmed touches. `radius` and `contrast` are a typical fingertip's."""
        if not tips and not self.all:
            return []
        waiting, unclaimed = [], dict.fromkeys(tips)
        for touch in self.all:
            touch.unseen += interval
            if touch.tip in unclaimed and touch.id and touch.weak_for < _WEAK_FOR:  # no change
                del unclaimed[touch.tip]
                touch.move(touch.tip, radius)
            else:
                waiting.append(touch)
        strong = [tip for tip in unclaimed if self._can_start(tip, radius, contrast)]
        if not waiting and not strong:
            return self.all.copy()
        weak = [tip for tip in unclaimed if tip not in strong]
        reach = radius * (2 + _MAX_DEVIATION * min(interval, 0.05))
        waiting, strong = self._pair(waiting, strong, reach, radius)
        confirmed = [touch for touch in waiting if touch.id]
        likely = [tip for tip in weak if tip.confidence >= _LIKELY]
        confirmed, left = self._pair(confirmed, likely, reach, radius)
        weak = left + [tip for tip in weak if tip.confidence < _LIKELY]
        unconfirmed = [touch for touch in waiting if not touch.id]
        for touch in self._pair(confirmed, weak, 2 * radius, radius)[0] + unconfirmed:
            lifted = contrast_at and touch.has_lifted(contrast_at(touch.seen_at), radius)
            touch.missed += _DROPOUT + 1 if lifted else 1
            touch.at += touch.velocity * interval
        self.all = [t for t in self.all if t.missed <= (_DROPOUT if t.id else 0)]
        for tip in strong[: MAX_CONTACTS - len(self.all)]:
            if all(abs(tip.at - touch.at) > 1.5 * radius for touch in self.all):
                # A faint tip must be seen in two images, because noise does not repeat.
                certain = tip.confidence >= _CERTAIN or (tip.has_pad and tip.is_cut)
                features = tip.radius, tip.contrast, tip.direction, abs(tip.direction) > 0.4
                self.all.append(
                    TouchTrack(next(self._ids) if certain else 0, tip.at, tip, tip.at, *features)
                )
        return [touch for touch in self.all if touch.id]

    def _can_start(self, tip: Tip, radius: float, contrast: float) -> bool:
        """Return whether a tip may start a touch.

        A doubtful one may if two of these hold: it is as bright as usual, it has a pad or a hand,
        and it reaches in from the edge. It also may if two more fingers press near it.
        A dim one that sits on a hand with no finger behind it is a knuckle.
        """
        stub = abs(tip.direction) > 0.7 and not (tip.has_finger or tip.is_cut)
        if stub and tip.confidence < _NO_KNUCKLE and tip.contrast < _KNUCKLE * contrast:
            return False
        if tip.contrast < 0.5 * contrast and not tip.has_pad:  # as a hovering finger is
            return tip.confidence >= _CERTAIN
        if not _LIKELY <= tip.confidence < _STRONG:
            return tip.confidence >= _STRONG
        usual = 0.55 * contrast < tip.contrast < 1.4 * contrast
        evidence = usual + (tip.has_pad or tip.leads_hand) + tip.is_cut
        if evidence >= 2 and (tip.has_pad or tip.has_finger) and abs(tip.direction) > 0.7:
            return True
        sure = (touch for touch in self.all if touch.id and touch.tip.confidence >= _STRONG)
        near = [touch for touch in sure if 1.5 * radius < abs(touch.at - tip.at) < _SPAN * radius]
        if abs(tip.direction) < 0.4 and any(touch.pointing for touch in near):
            return False  # their fingers show and its does not, as with print on a box
        return len(near) >= 2 and tip.contrast > 0.6 * min(touch.contrast for touch in near)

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
