"""The balls' flight through one tick: pymunk moves them, and shields turn them back.

A ball that met a shield is put back to that moment, bounces, and loses most of the tick's rest.
So it bounces once a tick at most, which no eye can see, and no second sweep is needed.
"""

import cmath
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shieldwall._geometry.motion import pair
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.bodies import Numbers
from shieldwall_server._physics.broad_phase import approaches
from shieldwall_server._physics.depenetration import is_on_table, refuge
from shieldwall_server._physics.entity import Ball
from shieldwall_server._physics.time_of_impact import Burial, Impact, sweep

_SKIN = 0.05  # mm kept between a ball and what it bounced off
_COAST = 0.3  # how far a ball goes on after a bounce, in radii: too little to cross an outline


class Bounce(NamedTuple):
    ball: Ball
    shield: Shield
    at: complex


class BallSweep:
    def __init__(self, balls: list[Ball], size: complex, top_speed: float, walled: bool) -> None:
        self._balls, self._size, self._top_speed, self._walled = balls, size, top_speed, walled
        self._states: list[Numbers] = []
        self._middles, self._limits = _safe_states(len(balls), size, top_speed)
        self.bounces: list[Bounce] = []
        self.turned_back: dict[int, float] = {}  # by entity id, the share of the tick that it flew

    def note(self, state: Numbers) -> None:
        """Take each ball's position and velocity, before the first substep and after each."""
        self._states.append(state)
        if not np.count_nonzero(np.abs(state - self._middles) > self._limits):
            return
        velocities = state.view(complex)[:, 1]
        for index in (np.abs(velocities) > self._top_speed).nonzero()[0].tolist():
            velocities[index] = velocity = self._lawful(velocities.item(index))
            self._balls[index].body.velocity = pair(velocity)
        if self._walled:  # a fast ball's centre can cross the edge before the wall answers
            kept = np.minimum(np.maximum(state[:, :2], 0), (self._size.real, self._size.imag))
            for index in (kept != state[:, :2]).nonzero()[0].tolist():
                state[index, :2] = kept[index]
                self._balls[index].body.position = kept[index].tolist()

    def meet(self, shields: list[Shield]) -> None:
        """Once pymunk has done the whole tick."""
        courses, radii = np.array(self._states).view(complex), [b.radius for b in self._balls]
        impacts, burials = sweep(approaches(courses, radii, shields), radii, shields)
        for index, impact in sorted(impacts.items()):
            velocity = courses.item(impact.leg.first, index, 1)
            self._bounce(self._balls[index], velocity, impact, shields)
        for index, burial in sorted(burials.items()):
            start, velocity = courses[0, index].tolist()
            self._dig_out(self._balls[index], start, velocity, burial, shields)

    def _bounce(self, ball: Ball, velocity: complex, impact: Impact, shields: list[Shield]) -> None:
        shield, normal, radius = shields[impact.shield], impact.normal, ball.radius
        leg, steps = impact.leg, len(self._states) - 1
        rest = (leg.end - leg.start) / (leg.last - leg.first) * (steps - impact.substeps)
        rest -= normal * (rest * normal.conjugate()).real  # it slides on along the surface
        rest /= max(abs(rest) / (radius * _COAST), 1)
        turn = cmath.rect(1, shield._angle)
        place = (impact.place + rest + normal * _SKIN) * turn + shield._centre
        if not is_on_table(place, radius / 2, self._size):
            place = refuge(place, place, radius, shields, self._size)
        speed = shield._surface_speed(impact.place - normal * radius, normal, impact.edge)
        self._put(ball, shield, place, velocity, normal * turn, speed)
        self.turned_back[ball.id] = impact.substeps / steps

    def _dig_out(
        self, ball: Ball, start: complex, velocity: complex, burial: Burial, shields: list[Shield]
    ) -> None:
        """Landing is no stroke: the ball turns away, and gains no speed."""
        shield = shields[burial.shield]
        wanted = burial.way_out * cmath.rect(1, shield._angle) + shield._centre
        place = refuge(wanted, start, ball.radius, shields, self._size)
        self._put(ball, shield, place, velocity, cmath.rect(1, cmath.phase(place - start)), 0.0)
        self.turned_back[ball.id] = 0.0

    def _put(
        self,
        ball: Ball,
        shield: Shield,
        place: complex,
        velocity: complex,
        normal: complex,
        speed: float,
    ) -> None:
        """Place a ball, bounced off a surface that moves along its normal at `speed`."""
        if (closing := speed - (velocity * normal.conjugate()).real) > 0:
            velocity = self._lawful(velocity + normal * closing * (1 + ball.bounce))
            self.bounces.append(Bounce(ball, shield, place - normal * ball.radius))
        ball.body.position, ball.body.velocity = pair(place), pair(velocity)

    def _lawful(self, velocity: complex) -> complex:
        return velocity / max(abs(velocity) / self._top_speed, 1)


@lru_cache(64)
def _safe_states(count: int, size: complex, top_speed: float) -> tuple[Numbers, Numbers]:
    """The middle and the half width of the states that need no closer look, a row for each ball.

    Rows are repeated because numpy takes thrice as long to broadcast one.
    """
    middle = np.array([size.real / 2, size.imag / 2, 0, 0])
    limits = middle + (0, 0, top_speed * 0.7, top_speed * 0.7)
    return np.tile(middle, (count, 1)), np.tile(limits, (count, 1))
