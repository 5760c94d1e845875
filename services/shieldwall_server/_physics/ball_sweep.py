"""Continuous collision of balls with shields, after pymunk has moved the balls for a tick.

A ball that hit a shield is put back to that moment and reflected, and loses most of the rest of the
tick. So it bounces at most once in a tick, and no second sweep is needed.
"""

import cmath
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shieldwall._geometry.motion import pair
from shieldwall_server._input.shield import ShieldMotion
from shieldwall_server._physics.bodies import Numbers
from shieldwall_server._physics.broad_phase import approaches
from shieldwall_server._physics.depenetration import free_position, is_on_table
from shieldwall_server._physics.entity import Ball
from shieldwall_server._physics.time_of_impact import Impact, Penetration, sweep

_SKIN = 0.05  # mm kept between a ball and what it bounced off
_MAX_SLIDE = 0.3  # in radii: how far a ball slides after a bounce; too little to cross an outline


class Bounce(NamedTuple):
    ball: Ball
    shield: int  # its index
    at: complex


class BallSweep:
    def __init__(self, balls: list[Ball], size: complex, top_speed: float, walled: bool) -> None:
        self._balls, self._size, self._top_speed, self._walled = balls, size, top_speed, walled
        self._states: list[Numbers] = []
        self._middles, self._limits = _safe_states(len(balls), size, top_speed)
        self.bounces: list[Bounce] = []
        self.bounce_times: dict[int, float] = {}  # by entity id, as a share of the tick

    def record(self, state: Numbers) -> None:
        """Record and clamp the balls' states. Call it before the first substep and after each."""
        self._states.append(state)
        if not np.count_nonzero(np.abs(state - self._middles) > self._limits):
            return
        velocities = state.view(complex)[:, 1]
        for index in (np.abs(velocities) > self._top_speed).nonzero()[0].tolist():
            velocities[index] = velocity = self._clamp_speed(velocities.item(index))
            self._balls[index].body.velocity = pair(velocity)
        if self._walled:  # a fast ball's centre can cross the edge before the wall stops it
            kept = np.minimum(np.maximum(state[:, :2], 0), (self._size.real, self._size.imag))
            for index in (kept != state[:, :2]).nonzero()[0].tolist():
                state[index, :2] = kept[index]
                self._balls[index].body.position = kept[index].tolist()

    def collide(self, shields: list[ShieldMotion]) -> None:
        """Bounce the balls off the shields. Call it after the tick's last substep."""
        samples, radii = np.array(self._states).view(complex), [b.radius for b in self._balls]
        impacts, penetrations = sweep(approaches(samples, radii, shields), radii, shields)
        for index, impact in sorted(impacts.items()):
            velocity = samples.item(impact.leg.first, index, 1)
            self._bounce(self._balls[index], velocity, impact, shields)
        for index, penetration in sorted(penetrations.items()):
            start, velocity = samples[0, index].tolist()
            self._depenetrate(self._balls[index], start, velocity, penetration, shields)

    def _bounce(
        self, ball: Ball, velocity: complex, impact: Impact, shields: list[ShieldMotion]
    ) -> None:
        shield, normal, radius = shields[impact.shield], impact.normal, ball.radius
        leg, steps = impact.leg, len(self._states) - 1
        rest = (leg.end - leg.start) / (leg.last - leg.first) * (steps - impact.substeps)
        rest -= normal * (rest * normal.conjugate()).real  # it slides on along the surface
        rest /= max(abs(rest) / (radius * _MAX_SLIDE), 1)
        turn = cmath.rect(1, shield.angle)
        place = (impact.place + rest + normal * _SKIN) * turn + shield.centre
        if not is_on_table(place, radius / 2, self._size):
            place = free_position(place, place, radius, shields, self._size)
        speed = shield.surface_speed(impact.place - normal * radius, normal, impact.edge)
        self._reflect(ball, impact.shield, place, velocity, normal * turn, speed)
        self.bounce_times[ball.id] = impact.substeps / steps

    def _depenetrate(
        self,
        ball: Ball,
        start: complex,
        velocity: complex,
        penetration: Penetration,
        shields: list[ShieldMotion],
    ) -> None:
        """Move a ball out from under a shield. A shield that is put down on it adds no speed."""
        shield = shields[penetration.shield]
        wanted = penetration.exit_point * cmath.rect(1, shield.angle) + shield.centre
        place = free_position(wanted, start, ball.radius, shields, self._size)
        self._reflect(
            ball, penetration.shield, place, velocity, cmath.rect(1, cmath.phase(place - start)), 0
        )
        self.bounce_times[ball.id] = 0.0

    def _reflect(
        self,
        ball: Ball,
        shield: int,
        place: complex,
        velocity: complex,
        normal: complex,
        speed: float,
    ) -> None:
        """Place a ball, and reflect it off a surface that moves along its normal at `speed`."""
        if (closing := speed - (velocity * normal.conjugate()).real) > 0:
            velocity = self._clamp_speed(velocity + normal * closing * (1 + ball.bounce))
            self.bounces.append(Bounce(ball, shield, place - normal * ball.radius))
        ball.body.position, ball.body.velocity = pair(place), pair(velocity)

    def _clamp_speed(self, velocity: complex) -> complex:
        return velocity / max(abs(velocity) / self._top_speed, 1)


@lru_cache(64)
def _safe_states(count: int, size: complex, top_speed: float) -> tuple[Numbers, Numbers]:
    """Return the centre and half width of the range of states that need no clamping.

    There is a row for each ball, because numpy takes three times as long to broadcast one row.
    """
    middle = np.array([size.real / 2, size.imag / 2, 0, 0])
    limits = middle + (0, 0, top_speed * 0.7, top_speed * 0.7)
    return np.tile(middle, (count, 1)), np.tile(limits, (count, 1))
