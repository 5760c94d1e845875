"""Hands and objects. The server pushes loose bricks with them; here they meet the still ones."""

from dataclasses import dataclass

import numpy as np
import pymunk

from shieldwall_server.api import TICK_RATE, Shield, Touch, World

from ._brick import HANDS, Brick, Link
from ._brick_world import Site
from ._contacts import TOUCHING, Floats

_FLAT_HAND = 3  # fingertips; a hand with fewer down is building, and pushes nothing
_WITHDRAWAL_TICKS = 90  # for which it stays harmless afterwards
_TREMBLE, _MOUSE_TREMBLE = 3.0, 0.3  # mm that an outline may wander and still be a prop
_SKIN = 2.5  # mm from an outline at which it touches
_PUSH_PER_BRICK = 100.0  # mm/s: a faster push reaches further down


def is_pointing(touch: Touch, world: World) -> bool:
    return sum(other.shield is touch.shield for other in world.touches) < _FLAT_HAND


@dataclass
class _Seen:
    parked: Floats  # its bounds when it last really moved
    harmless_until: int = 0


class Props:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._seen: dict[Shield, _Seen] = {}
        self._solid: list[Shield] = []

    def update(self) -> None:
        world, before, self._seen = self._site.world, self._seen, {}
        stirred = False
        for shield in world.shields:
            if shield.is_finger:
                shield.solid = False
                continue
            outline = shield.outline
            bounds = np.concatenate([outline.min(axis=0), outline.max(axis=0)])
            seen = self._seen[shield] = before.get(shield) or _Seen(bounds)
            tips = sum(touch.shield is shield for touch in world.touches)
            if tips >= _FLAT_HAND:
                seen.harmless_until = 0
            elif tips:
                seen.harmless_until = world.tick + _WITHDRAWAL_TICKS
            shield.solid = world.tick >= seen.harmless_until
            tremble = _MOUSE_TREMBLE if shield.is_mouse else _TREMBLE
            if (travel := float(np.abs(bounds - seen.parked).max())) > tremble:
                seen.parked, stirred = bounds, True
                if shield.solid:
                    self._push(shield, bounds, min(travel, 60))
        solid = [shield for shield in self._seen if shield.solid]
        if stirred or solid != self._solid:
            self._solid = solid
            self._site.disturb([b for b in self._site.bricks if b.props and not self._holds(b)])
        for brick in self._site.bricks if solid else ():
            if brick.loose and brick.rested % 16 == 3:  # just before statics is asked about it
                brick.props = []
                brick.body.each_arbiter(_note_prop, brick)

    def _push(self, shield: Shield, bounds: Floats, travel: float) -> None:
        """Wake what it could reach by the time that it is next seen to move."""
        left, top, right, bottom = bounds.tolist()
        reach, woken = _SKIN + 1.5 * travel, []
        for brick in self._site.bricks:
            room = reach + abs(brick.half)
            x, y = brick.at.real, brick.at.imag
            if not (left - room < x < right + room and top - room < y < bottom + room):
                continue
            if brick.carrier or not (brick.still or brick.rested):
                continue
            spine = (brick.half.real - brick.half.imag) * brick.turn
            ends = [(end.real, end.imag) for end in (brick.at - spine, brick.at + spine)]
            if shield.is_near(ends[0], ends[1], reach + brick.half.imag * 2**0.5):
                brick.rested = 0
                woken += [brick] * brick.still
        if woken:
            self._site.disturb(woken, below=round(travel * TICK_RATE / _PUSH_PER_BRICK))

    def _holds(self, brick: Brick) -> bool:
        points = [(link.start.real, link.start.imag) for link in brick.props]
        return all(any(s.is_near(p, p, _SKIN + _TREMBLE) for s in self._solid) for p in points)


def _note_prop(arbiter: pymunk.Arbiter, brick: Brick) -> None:
    if arbiter.shapes[1].filter.categories == HANDS:
        contact = arbiter.contact_point_set
        points = [complex(*point.point_a) for point in contact.points if point.distance < TOUCHING]
        if points:
            brick.props.append(Link(None, -complex(*contact.normal), points[0], points[-1]))
