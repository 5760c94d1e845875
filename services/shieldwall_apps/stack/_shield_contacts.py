"""Contacts between shields and still bricks. The server handles those with loose bricks."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pymunk

from shieldwall_server.api import TICK_RATE, Shield, compiled
from ._arena import Arena
from ._brick import HANDS, Brick, Link
from ._contacts import TOUCHING, Complexes, Floats, Indices

_FLAT_HAND = 3  # fingertips; a hand with fewer down is building, and pushes nothing
_WITHDRAWAL_TICKS = 90  # a building hand stays hollow this long after its fingers lift
_JITTER, _MOUSE_JITTER = 3.0, 0.3  # mm that an outline may move and still count as at rest
_MOVING_TICKS = 20  # for which a shield counts as moving after it last did
_MOST_SHIELDS = 24  # hands and objects; further ones are hollow
_SKIN = 2.5  # mm from an outline at which it touches
_PUSH_PER_BRICK = 100.0  # mm/s of a push that wake one more brick below
Bounds = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass
class _ShieldState:
    """What is remembered about a shield between ticks."""

    parked: Bounds  # its bounds when it last really moved
    hollow_until: int = 0
    moving_until: int = 0
    extent: float = 0.0  # its width plus its height


class ShieldContacts:
    """Wakes the bricks that a shield pushes, and records the shields that support bricks."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._known: dict[Shield, _ShieldState] = {}
        self.solid: list[Shield] = []
        self._fingertips: Counter[Shield | None] = Counter()

    def count_fingertips(self) -> set[Shield | None]:
        """Return the flat hands, whose fingers do not build. Call it before `update`."""
        self._fingertips = Counter(touch.shield for touch in self._arena.world.touches)
        return {shield for shield, count in self._fingertips.items() if count >= _FLAT_HAND}

    @property
    def sweeping(self) -> float:
        """The sum of the widths and heights of the solid shields that are moving, in mm."""
        states = (self._known[shield] for shield in self.solid)
        return sum(s.extent for s in states if self._arena.world.tick < s.moving_until)

    def update(self) -> None:
        world, before, self._known = self._arena.world, self._known, {}
        moved = False
        resting = [b for b in self._arena.bricks if not b.carrier and (b.still or b.rested)]
        circles = np.array([(b.at, abs(b.half)) for b in resting], complex).reshape(-1, 2)
        for shield in world.shields:
            if shield.is_finger or len(self._known) >= _MOST_SHIELDS:
                shield.solid = False
                continue
            bounds = _bounds(shield.outline)
            known = self._known[shield] = before.get(shield) or _ShieldState(bounds)
            tips = self._fingertips[shield]
            if tips >= _FLAT_HAND:
                known.hollow_until = 0
            elif tips:
                known.hollow_until = world.tick + _WITHDRAWAL_TICKS
            shield.solid = world.tick >= known.hollow_until
            jitter = _MOUSE_JITTER if shield.is_mouse else _JITTER
            travel = max(abs(new - old) for new, old in zip(bounds, known.parked, strict=True))
            if travel > jitter:
                known.parked, moved = bounds, True
                known.moving_until = world.tick + _MOVING_TICKS
                known.extent = sum(bounds[2:]) - sum(bounds[:2])
                if shield.solid:
                    self._push(shield, min(travel, 60), resting, circles)
        solid = [shield for shield in self._known if shield.solid]
        if moved or solid != self.solid:
            self.solid = solid
            released = [b for b in self._arena.bricks if b.shield_links and not self._holds(b)]
            self._arena.disturb(released)
        for brick in self._arena.bricks if solid else ():
            if brick.loose and brick.rested % 16 == 3:  # just before the statics check
                brick.shield_links = []
                brick.body.each_arbiter(_note_shield_link, brick)

    def _push(
        self, shield: Shield, travel: float, resting: list[Brick], circles: Complexes
    ) -> None:
        """Wake the bricks that the shield could reach before its next movement is seen.

        `circles` has the centre and the radius of each of the `resting` bricks.
        """
        reach, woken = _SKIN + 1.5 * travel, []
        for index in _near_bounds(circles, *self._known[shield].parked, reach).tolist():
            brick = resting[index]
            if not (brick.still or brick.rested):
                continue
            start, end = brick.spine
            if shield.is_near(start, end, reach + brick.half.imag * 2**0.5):
                brick.rested = 0
                woken += [brick] * brick.still
        if woken:
            self._arena.disturb(woken, below=round(travel * TICK_RATE / _PUSH_PER_BRICK))

    def _holds(self, brick: Brick) -> bool:
        points = [(link.start.real, link.start.imag) for link in brick.shield_links]
        return all(any(s.is_near(p, p, _SKIN + _JITTER) for s in self.solid) for p in points)


@compiled("(float64[:, ::1],)")
def _bounds(outline: Floats) -> Bounds:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for x, y in outline:
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@compiled("(complex128[:, ::1], float64, float64, float64, float64, float64)")
def _near_bounds(
    circles: Complexes, left: float, top: float, right: float, bottom: float, reach: float
) -> Indices:
    """Return the circles, each a centre and a radius, that may be within reach of the bounds."""
    near, count = np.empty(len(circles), np.intp), 0
    for index in range(len(circles)):
        at, room = circles[index, 0], circles[index, 1].real + reach
        if left - room < at.real < right + room and top - room < at.imag < bottom + room:
            near[count], count = index, count + 1
    return near[:count]


def _note_shield_link(arbiter: pymunk.Arbiter, brick: Brick) -> None:
    if arbiter.shapes[1].filter.categories == HANDS:
        contact = arbiter.contact_point_set
        points = [complex(*point.point_a) for point in contact.points if point.distance < TOUCHING]
        if points:
            brick.shield_links.append(Link(None, -complex(*contact.normal), points[0], points[-1]))
