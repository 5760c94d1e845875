"""Bounces balls off shields.

pymunk has no continuous collision detection and no concave shapes, so shields are not in its space.
After each of its steps, every ball's path is swept against the outlines in each shield's own
moving, turning frame. numpy finds the few edges within reach; those are then solved one by one.

A ball knows only a shield's outer outline. It is let out of a hole as it is out of a palm, so that
neither a mug nor two hands that merge can trap it.
"""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from shieldwall._motion import Ring, to_points
from shieldwall_server._entity import Ball
from shieldwall_server._shield import Shield, offsets_from_edges

_Edge = tuple[int, complex, complex]  # its index, its start, the step to its end

_SKIN = 0.05  # mm kept between a ball and what it bounced off
_SLACK = 0.75  # a ball may sink into an outline until this share of its radius is left
_MAX_BOUNCES = 4  # in one step, off one shield
_FAR = 1e7 + 0j  # where the edges lie that pad a short outline
# Places to try for a ball that has no room, nearest first: a sunflower that thins outwards.
_REFUGES = np.arange(1, 1537) ** 0.85 * np.exp(1j * np.arange(1536) * math.pi * (3 - 5**0.5))


@dataclass(frozen=True, slots=True)
class Bounce:
    ball: Ball
    shield: Shield
    at: complex


class Sweep:
    """The solid shields and the balls of one tick."""

    def __init__(self, shields: list[Shield], balls: list[Ball], size: complex) -> None:
        self._shields, self._balls, self._size = shields, balls, size
        self._radii = np.array([ball.radius for ball in balls])
        shape = len(shields), max(len(shield._contour.ring) for shield in shields)
        self._starts, self._edges = np.full(shape, _FAR), np.zeros(shape, complex)
        for row, shield in enumerate(shields):
            self._starts[row, : len(shield._contour.ring)] = shield._contour.ring
            self._edges[row, : len(shield._contour.ring)] = shield._contour.edges
        self._extents = np.array([shield._contour.radius for shield in shields])
        self._centre_span = np.array([(s._centre_before, s._centre) for s in shields]).T
        self._angle_span = np.array([(s._angle_before, s._angle) for s in shields]).T
        self._move_to(0.0)
        self.bounces: list[Bounce] = []

    def _move_to(self, share: float) -> None:
        """Put the shields where they are when `share` of the tick has passed."""
        weights = np.array([1 - share, share])
        self._centres: Ring = weights @ self._centre_span
        self._turns: Ring = np.exp(1j * (weights @ self._angle_span))

    def _local(self, positions: Ring) -> Ring:
        """Each ball (a row) as each shield (a column) sees it."""
        return (positions[:, None] - self._centres) * self._turns.conj()

    def free(self, positions: Ring) -> None:
        """Let out the balls that a new or changed outline has landed on. Updates `positions`."""
        local = self._local(positions)
        balls, shields = np.nonzero(np.abs(local) < self._extents + self._radii[:, None])
        if not len(balls):
            return
        offsets, edges = local[balls, shields, None] - self._starts[shields], self._edges[shields]
        away = offsets_from_edges(offsets, edges)
        nearest = away[np.arange(len(balls)), np.abs(away).argmin(axis=1)]
        straddles = (offsets.imag < 0) != (offsets.imag < edges.imag)
        crossings = straddles & (((offsets * edges.conj()).imag > 0) == (edges.imag > 0))
        inside = np.count_nonzero(crossings, axis=1) % 2 == 1
        freed = set()
        for pair in np.flatnonzero(inside | (np.abs(nearest) < self._radii[balls] * _SLACK)):
            index, column = int(balls[pair]), int(shields[pair])
            if index in freed:
                continue
            freed.add(index)
            offset = complex(nearest[pair] * self._turns[column])
            outward = offset / abs(offset) * (-1 if inside[pair] else 1) if offset else 1
            start = complex(positions[index])
            wanted = start - offset + outward * (self._radii[index] + _SKIN)
            positions[index] = place = self._room_near(wanted, start, self._radii[index])
            ball = self._balls[index]
            ball.body.position = place.real, place.imag
            if place != start:  # landing is no stroke: the ball turns away, and gains no speed
                normal = (place - start) / abs(place - start)
                self._reflect(ball, column, place, normal, 0.0)

    def step(self, before: Ring, after: Ring, share: float) -> None:
        """Sweep the balls while the shields move on to `share` of the tick. Updates `after`."""
        starts = self._local(before)
        self._move_to(share)
        ends = self._local(after)
        reach = np.abs(ends - starts) + (self._radii[:, None] + 2.0)
        balls, shields = np.nonzero(np.abs(starts) < self._extents + reach)
        if not len(balls):
            return
        offsets = starts[balls, shields, None] - self._starts[shields]
        distances = np.abs(offsets_from_edges(offsets, self._edges[shields]))
        pairs, edges = np.nonzero(distances < reach[balls, shields, None])
        balls, shields = balls[pairs], shields[pairs]
        nearby: dict[int, dict[int, list[_Edge]]] = {}
        columns = balls, shields, edges, self._starts[shields, edges], self._edges[shields, edges]
        for index, column, edge, start, step in zip(*(c.tolist() for c in columns), strict=True):
            nearby.setdefault(index, {}).setdefault(column, []).append((edge, start, step))
        for index, near in nearby.items():
            end = complex(after[index])
            place = self._travel(self._balls[index], starts[index], end, near)
            if place != end:
                after[index] = place
                self._balls[index].body.position = place.real, place.imag

    def _travel(
        self, ball: Ball, starts: Ring, end: complex, near: dict[int, list[_Edge]]
    ) -> complex:
        """Where the ball ends up, having met every shield near it."""
        pushed_by = None
        for column in [*near] * (1 if len(near) == 1 else 2):
            if column == pushed_by:
                break
            centre, turn = complex(self._centres[column]), complex(self._turns[column])
            target = (end - centre) / turn
            place = self._bounce_along(ball, column, complex(starts[column]), target, near[column])
            if place != target:
                end, pushed_by = place * turn + centre, column
        if pushed_by is None or (len(near) == 1 and self._on_table(end, ball.radius * _SLACK)):
            return end
        return self._room_near(end, end, ball.radius)  # squeezed, against a wall or another shield

    def _bounce_along(
        self, ball: Ball, column: int, start: complex, end: complex, edges: list[_Edge]
    ) -> complex:
        """Follow a path in one shield's frame, reflecting it off the edges that it meets."""
        for _ in range(_MAX_BOUNCES):
            path = end - start
            first = min(_impacts(start, path, ball.radius, edges), key=lambda i: i[0], default=None)
            if first is None:
                return end
            share, normal, edge = first
            start += path * share + normal * _SKIN
            rest = path * (1 - share)
            end = start + rest - normal * (1 + ball.bounce) * (rest * normal.conjugate()).real
            speed = self._shields[column]._surface_speed(start - normal * ball.radius, normal, edge)
            turn = complex(self._turns[column])
            self._reflect(ball, column, start * turn + self._centres[column], normal * turn, speed)
        return start

    def _reflect(self, ball: Ball, column: int, at: complex, normal: complex, speed: float) -> None:
        """Bounce off a surface that moves along its normal at `speed`."""
        velocity = complex(*ball.body.velocity)
        closing = speed - (velocity * normal.conjugate()).real
        if closing > 0:
            velocity += normal * closing * (1 + ball.bounce)
            ball.body.velocity = velocity.real, velocity.imag
            self.bounces.append(Bounce(ball, self._shields[column], at - normal * ball.radius))

    def _on_table(self, place: complex, margin: float) -> bool:
        size = self._size
        return (
            margin <= place.real <= size.real - margin
            and margin <= place.imag <= size.imag - margin
        )

    def _room_near(self, wanted: complex, start: complex, radius: float) -> complex:
        """`wanted` if a ball fits there, or else the nearest place to `start` where one does."""
        if len(self._with_room(np.array([wanted]), radius * _SLACK)):
            return wanted
        for batch in np.split(_REFUGES, [24, 96, 384]):
            if len(places := self._with_room(start + batch, radius)):
                return complex(places[0])
        return start  # the table is covered

    def _with_room(self, places: Ring, radius: float) -> Ring:
        points = to_points(places)
        far_corner = self._size.real - radius, self._size.imag - radius
        places = places[((points >= radius) & (points <= far_corner)).all(axis=1)]
        local = self._local(places)
        near = np.abs(local) < self._extents + radius
        room = np.ones(len(places), bool)
        for column in np.flatnonzero(near.any(axis=0)):
            rows = np.flatnonzero(near[:, column] & room)
            polygon = self._shields[column]._contour.polygon
            tried = shapely.points(to_points(local[rows, column]))
            room[rows] = ~shapely.dwithin(polygon, tried, radius)
        return places[room]


def _impacts(
    start: complex, path: complex, radius: float, edges: list[_Edge]
) -> Iterator[tuple[float, complex, int]]:
    """Each touch of a ball with an edge or its first corner: the path's share, normal, edge."""
    length_squared = path.real**2 + path.imag**2
    if length_squared < 1e-18:
        return
    for index, corner, step in edges:
        offset = start - corner
        approach = (offset * path.conjugate()).real
        if approach < 0:
            gap = offset.real**2 + offset.imag**2 - radius**2
            discriminant = approach**2 - length_squared * gap
            if discriminant > 0:
                share = max((-approach - math.sqrt(discriminant)) / length_squared, 0.0)
                if share <= 1:
                    yield share, cmath.rect(1, cmath.phase(offset + path * share)), index
        if (length := abs(step)) < 1e-9:
            continue
        along = step / length
        offset, motion = offset / along, path / along  # the edge now lies along +x
        side = 1.0 if offset.imag >= 0 else -1.0
        if motion.imag * side < -1e-9:
            share = max((offset.imag * side - radius) / (-motion.imag * side), 0.0)
            if share <= 1 and 0 <= offset.real + motion.real * share <= length:
                yield share, along * 1j * side, index
