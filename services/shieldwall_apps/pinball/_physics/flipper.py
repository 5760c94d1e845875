"""A flipper: a kinematic body that swings between two stops."""

import cmath
import math

import pymunk

from shieldwall_server.api import TICK_RATE, Entity
from .._playfield import entries
from .._playfield.geometry import dot, pair, point
from .._playfield.viewport import Viewport
from .parts import PIVOT_RADIUS, TIP_RADIUS, flipper_gap

_RISE, _FALL = 420.0, 200.0  # rad/s²
_TOP_SPIN = 19.0  # rad/s
_PIVOT_THROW, _TIP_THROW = 680.0, 1500.0
_RUBBER_BOUNCE, _RUBBER_GRIP = 0.3, 0.22


class Flipper(Entity):
    kind = "flipper"
    stops_at_balls = True
    body: pymunk.Body

    def __init__(self, piece: entries.Flipper, viewport: Viewport) -> None:
        self.piece, self.pivot, self.length = piece, point(piece.at), piece.length
        self._rest = self._goal = math.radians(piece.angle)
        self._raised = self._rest + math.radians(piece.swing)
        self._speed = 0.0  # rad/s, at the end of the tick; its sign is the direction
        self.pressed = False
        super().__init__(None, viewport.to_table(self.pivot), angle=self._rest)
        hub = [cmath.rect(PIVOT_RADIUS - TIP_RADIUS, n * math.tau / 24) for n in range(24)]
        corners = [pair(corner * viewport.zoom) for corner in (*hub, complex(self.length))]
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.attach(body, pymunk.Poly(body, corners, radius=TIP_RADIUS * viewport.zoom))
        self.shapes[0].elasticity = _RUBBER_BOUNCE

    @property
    def heading(self) -> complex:
        return cmath.rect(1, self.angle)

    def gap(self, at: complex) -> tuple[float, complex]:
        """Return the distance from its surface to `at`, and the normal there."""
        return flipper_gap(self.piece, self.angle, at)

    def swing(self) -> None:
        """Set the spin for the coming tick."""
        left = (self._raised if self.pressed else self._rest) - self.angle
        stalled = abs(self.angle - self._goal) > 1e-6  # a trapped ball has held it back
        before = 0.0 if stalled or self._speed * left <= 0 else abs(self._speed)
        speed = min(before + (_RISE if self.pressed else _FALL) / TICK_RATE, _TOP_SPIN)
        turn = min((before + speed) / 2 / TICK_RATE, abs(left)) if abs(left) > 1e-6 else 0.0
        self._speed = math.copysign(speed, left) if 0 < turn < abs(left) else 0.0
        self._goal = self.angle + math.copysign(turn, left)
        self.body.angular_velocity = math.copysign(turn, left) * TICK_RATE

    def grip(self, touch: complex, normal: complex, motion: complex, speed: float) -> complex:
        """Return a ball's velocity after the rubber's friction in a bounce at `speed`."""
        surface = 1j * self.body.angular_velocity * (touch - self.pivot)
        slip, most = dot(motion - surface, 1j * normal), _RUBBER_GRIP * speed
        return motion - 1j * normal * min(max(slip, -most), most)

    def throw(self, touch: complex, normal: complex, motion: complex) -> complex | None:
        """Return the velocity of a ball that its face strikes on the way up, or else None.

        A real flipper's rubber carries a ball for a while: long near the pivot, so that it leaves
        steeply, and briefly near the tip, so that it crosses the field. That lets a player aim.
        """
        spin = self.body.angular_velocity
        # Its direction at the moment of the contact. The face slopes towards the tip.
        slope = math.asin((PIVOT_RADIUS - TIP_RADIUS) / self.length)
        heading = normal * cmath.rect(1, -math.copysign(math.pi / 2 - slope, spin))
        if not (self.pressed and spin) or dot(heading, self.heading) < 0.8:
            return None
        left = cmath.phase(cmath.rect(1, self._raised) / heading)
        share = min(max(dot(touch - self.pivot, heading) / self.length, 0.0), 1.0)
        speed = _PIVOT_THROW + (_TIP_THROW - _PIVOT_THROW) * share
        rolling = heading * dot(motion, heading) * 0.3
        return normal * cmath.rect(speed, left * (0.75 - 0.95 * share)) + rolling
