"""The balls' flight through one tick: pymunk moves them, and shields turn them back.

A ball that met a shield is put back to that moment, bounces, and loses most of the tick's rest.
So it bounces once a tick at most, which no eye can see, and no second sweep is needed.
"""

from dataclasses import dataclass

import numpy as np

from shieldwall._motion import Ring
from shieldwall_server._entity import Ball
from shieldwall_server._impacts import Burials, Impacts, Indices, Legs, Sweep
from shieldwall_server._shield import Shield

_SKIN = 0.05  # mm kept between a ball and what it bounced off
_COAST = 0.3  # how far a ball goes on after a bounce, in radii: too little to cross an outline


@dataclass(frozen=True, slots=True)
class Bounce:
    ball: Ball
    shield: Shield
    at: complex


class Flight:
    def __init__(self, balls: list[Ball], size: complex, top_speed: float, walled: bool) -> None:
        self._balls, self._size, self._top_speed, self._walled = balls, size, top_speed, walled
        self._states: list[Ring] = []
        self._middle = np.array([size.real / 2, size.imag / 2, 0, 0])
        self._limits = self._middle + (0, 0, top_speed * 0.7, top_speed * 0.7)
        self.bounces: list[Bounce] = []
        self.turned_back: dict[int, float] = {}  # by entity id, the share of the tick that it flew

    def note(self, state: Ring) -> None:
        """Take each ball's position and velocity, before the first substep and after each."""
        self._states.append(state)
        if not np.count_nonzero(np.abs(state.view(float) - self._middle) > self._limits):
            return
        velocities = state[:, 1]
        speeds = np.abs(velocities)
        for index in (speeds > self._top_speed).nonzero()[0].tolist():
            velocities[index] = velocity = complex(
                velocities[index] * self._top_speed / speeds[index]
            )
            self._balls[index].body.velocity = velocity.real, velocity.imag
        if self._walled:  # a fast ball's centre can cross the edge before the wall answers
            points = state.view(float)[:, :2]
            kept = np.minimum(np.maximum(points, 0), (self._size.real, self._size.imag))
            for index in (kept != points).nonzero()[0].tolist():
                points[index] = kept[index]
                self._balls[index].body.position = kept[index].tolist()

    def meet(self, shields: list[Shield]) -> None:
        """Once pymunk has done the whole tick."""
        states = np.array(self._states)
        positions, velocities = states[:, :, 0].T, states[:, :, 1].T
        steps = len(states) - 1
        bends = np.ones((len(self._balls), steps + 1), bool)
        bends[:, 1:-1] = velocities[:, 1:-1] != velocities[:, :-2]
        balls, starts = np.nonzero(bends[:, :-1])
        ends = np.nonzero(bends[:, 1:])[1] + 1
        radii = np.array([ball.radius for ball in self._balls])[balls]
        legs = Legs(
            balls,
            positions[balls, starts],
            positions[balls, ends],
            starts / steps,
            ends / steps,
            radii,
        )
        sweep = Sweep(shields, self._size)
        impacts, burials = sweep.trace(legs)
        if impacts:
            self._bounce(sweep, legs, velocities[balls, starts], impacts)
        if burials:
            self._dig_out(sweep, legs, velocities[balls, starts], burials)

    def _bounce(self, sweep: Sweep, legs: Legs, velocities: Ring, impacts: Impacts) -> None:
        radii, normals = legs.radii[impacts.legs], impacts.normals
        turns, centres = sweep.turns[impacts.shields], sweep.centres[impacts.shields]
        rest = impacts.paths * (1 - impacts.times)
        rest -= normals * (rest * normals.conj()).real  # it slides on along the surface
        rest /= np.maximum(np.abs(rest) / (radii * _COAST), 1)
        places = (impacts.places + rest + normals * _SKIN) * turns + centres
        if len(squeezed := (~sweep.on_table(places, radii / 2)).nonzero()[0]):
            places[squeezed] = sweep.refuges(places[squeezed], places[squeezed], radii[squeezed])
        touched = impacts.places - normals * radii
        columns = impacts.shields, touched, normals, impacts.edges
        speeds = [
            sweep.shields[shield]._surface_speed(point, normal, edge)
            for shield, point, normal, edge in zip(*(c.tolist() for c in columns), strict=True)
        ]
        self._put(
            sweep,
            legs,
            impacts.legs,
            impacts.shields,
            places,
            velocities,
            normals * turns,
            speeds,
            impacts.times.tolist(),
        )

    def _dig_out(self, sweep: Sweep, legs: Legs, velocities: Ring, burials: Burials) -> None:
        """Landing is no stroke: the ball turns away, and gains no speed."""
        starts = legs.starts[burials.legs]
        wanted = burials.exits * sweep.turns[burials.shields] + sweep.centres[burials.shields]
        places = sweep.refuges(wanted, starts, legs.radii[burials.legs])
        normals, zeros = np.exp(1j * np.angle(places - starts)), [0.0] * len(places)
        self._put(
            sweep, legs, burials.legs, burials.shields, places, velocities, normals, zeros, zeros
        )

    def _put(
        self,
        sweep: Sweep,
        legs: Legs,
        chosen: Indices,
        shields: Indices,
        places: Ring,
        velocities: Ring,
        normals: Ring,
        speeds: list[float],
        times: list[float],
    ) -> None:
        """Place balls, bounced off surfaces that move along their normals at `speeds`."""
        columns = legs.balls[chosen], shields, places, velocities[chosen], normals
        for index, shield, place, velocity, normal, speed, time in zip(
            *(column.tolist() for column in columns), speeds, times, strict=True
        ):
            ball = self._balls[index]
            if (closing := speed - (velocity * normal.conjugate()).real) > 0:
                velocity += normal * closing * (1 + ball.bounce)
                velocity /= max(abs(velocity) / self._top_speed, 1)
                self.bounces.append(
                    Bounce(ball, sweep.shields[shield], place - normal * ball.radius)
                )
            ball.body.position, ball.body.velocity = (
                (place.real, place.imag),
                (velocity.real, velocity.imag),
            )
            self.turned_back[ball.id] = time
