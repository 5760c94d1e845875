"""The ball: an ordinary `Ball`, which can also ride a ramp on the second level."""

from typing import Any

import pymunk

from shieldwall_server.api import TICK_RATE, Ball
from .._playfield.entries import BALL_RADIUS
from .._playfield.geometry import dot, pair, point
from .._playfield.viewport import Viewport
from .parts import Ramp

_SHIELD_BOUNCE = 0.6
_RAMP_SLOPE = 0.6  # what the climb adds to gravity
_RAMP_CRAWL, _RAMP_DROP = 220.0, 130.0  # the least speed past the summit, and that of leaving
_RAMP_DRAG = 1 - 0.4 / TICK_RATE
_CENTRING = 0.72  # the share of its distance from a ramp's middle that is left after a tick
_ON_FIELD, _ON_RAMP = pymunk.ShapeFilter(categories=0b10), pymunk.ShapeFilter(mask=0)


class SteelBall(Ball):
    """`at` and `motion` are its position and velocity in playfield units."""

    reports_hits = True

    def __init__(self, viewport: Viewport, at: complex, motion: complex = 0j) -> None:
        radius = BALL_RADIUS * viewport.zoom
        super().__init__(None, viewport.to_table(at), radius, bounce=_SHIELD_BOUNCE)
        self.shapes[0].elasticity = 1.0  # so that each part's own elasticity decides
        self.shapes[0].filter = _ON_FIELD
        self._viewport = viewport
        self.motion = motion
        self.sheltered_until = 0  # the tick until which it rolls under hands and objects
        self.ramp: Ramp | None = None
        self.along = 0.0  # the distance along the ramp
        self.speed = 0.0  # along the ramp
        self._aside = 0j  # from the ramp's middle

    @property
    def at(self) -> complex:
        return self._viewport.to_field(self.position)

    @at.setter
    def at(self, at: complex) -> None:
        self.position = self._viewport.to_table(at)

    @property
    def motion(self) -> complex:
        return point(self.velocity) / self._viewport.zoom

    @motion.setter
    def motion(self, motion: complex) -> None:
        self.velocity = pair(motion * self._viewport.zoom)

    def enter(self, ramp: Ramp, along: float) -> None:
        """Go up a ramp. `along` is negative just before its mouth."""
        self.ramp, self.along, self.speed = ramp, along, dot(self.motion, ramp.inward)
        self._aside = self.at - ramp.place(along)[0]
        self.shapes[0].filter = _ON_RAMP

    def ride(self, ramp: Ramp, gravity: complex) -> bool:
        """Steer it along its ramp for a tick. Return whether it has dropped off the far end."""
        place, way = ramp.place(self.along)
        arrived = self.along >= ramp.length
        if arrived or (self.along <= 0 and self.speed < 0):  # too weak a shot rolls back out
            self.at, self.motion = (
                place + self._aside,
                way * (_RAMP_DROP if arrived else self.speed),
            )
            self.ramp, self.shapes[0].filter = None, _ON_FIELD
            return arrived
        pull = dot(gravity, way) - abs(gravity) * _RAMP_SLOPE * (self.along < ramp.climb)
        self.speed = (self.speed + pull / TICK_RATE) * _RAMP_DRAG
        if self.along > ramp.summit:
            self.speed = max(self.speed, _RAMP_CRAWL)
        self.along = min(max(self.along + self.speed / TICK_RATE, min(self.along, 0)), ramp.length)
        self._aside *= _CENTRING
        self.motion = (ramp.place(self.along)[0] + self._aside - self.at) * TICK_RATE
        return False

    def details(self) -> dict[str, Any]:
        return {"level": 2 if self.ramp else 1, "velocity": [*self.velocity]}
