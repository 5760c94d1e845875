"""A finger on bricks: it first selects them, and then carries them as one rigid body."""

import cmath
import math
from collections import deque

import numpy as np
import pymunk

from shieldwall_server.api import TICK_RATE, Entity, Event, Touch

from . import _art as art
from ._brick import CARRIED, GHOST, Brick
from ._brick_world import Site
from ._rules import GRAVITY, MASS
from ._scenes import LEAN

SNAPS = (0.0, math.pi / 4, LEAN, math.pi / 2, math.pi - LEAN, 3 * math.pi / 4)
_TOP_SPEED, _TOP_SPIN = 2000.0, 9.0  # mm/s, radians a second
_FOLLOW = 0.6  # the share of the way to the finger that it goes in a tick
_STRENGTH, _SHOVE_STRENGTH = 8.0, 40.0  # the weight of so many bricks, beyond its own
_SHOVE_MM, _SHOVE_TICKS, _SHOVE_SPEED = 14.0, 12, 140.0  # to insist, pull this far for this long
_THROW = 300.0  # mm/s; a slower release is a placing
_LOWER_MM = 10.0  # what is let go this near a support is set down, not dropped
_SET_DOWN_TICKS = 5  # in which it may tip onto that support without a blow
_STEP_TICKS, _FREE_SPIN = 20, 1.4
_DRAG_MM = 3.0
_LOOK_TICKS = 6  # between looks at the structure
_RING_BEGINS, _RING_CLOSES = 24, 66  # ticks; then it has the whole structure


def snapped(angle: float, step: int = 0) -> float:
    """The nearest snapping angle, or the one that is `step` further on."""
    base = angle - angle % math.pi
    angles = [base + half * math.pi + snap for half in (-1, 0, 1) for snap in SNAPS]
    nearest = min(range(len(angles)), key=lambda index: abs(angles[index] - angle))
    return angles[nearest + step]


def _weightless(*_: object) -> None:
    """In place of pymunk's velocity function, which would add gravity."""


class Grip:
    def __init__(self, site: Site, touch: Touch, bricks: list[Brick], new: bool = False) -> None:
        """The first of `bricks` is the one under the finger. New ones are ghosts until they fit."""
        self.site, self.touch, self.bricks, self.new = site, touch, bricks, new
        self.twister: Touch | None = None  # a second finger, which turns it
        self.age = 0
        self.ghost = new
        self._angle = bricks[0].angle  # that is asked of the first brick
        self._turned = False
        self._stood = len(bricks) > 1 and all(brick.still for brick in bricks)
        self._bearing = 0j  # of the twister
        self._turning = self._insisting = 0  # ticks
        self._trail: deque[complex] = deque([complex(*touch.pressed_at)], maxlen=4)
        for brick in bricks:
            brick.read()  # a press comes before the site has caught up with the last tick
        centre = sum(b.at * b.mass for b in bricks) / sum(b.mass for b in bricks)
        self._offset = centre - self._trail[0]
        self.body, self._hand = pymunk.Body(), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.body.position = centre.real, centre.imag
        self.body.velocity_func = _weightless
        self._shapes = [brick.board(self.body) for brick in bricks]
        # Both joints act on velocities alone, with no more force than a careful hand.
        self._pull = pymunk.PivotJoint(self._hand, self.body, (0, 0), (0, 0))
        self._pull.max_bias = 0
        self._twist = pymunk.SimpleMotor(self.body, self._hand, 0)
        site.world.space.add(self.body, self._hand, *self._shapes, self._pull, self._twist)
        self._radius = max(abs(brick.at - centre) + abs(brick.half) for brick in bricks)
        self._haunt(new)
        if new:
            site.changed()
        else:
            site.disturb(bricks)

    def twist_with(self, touch: Touch) -> None:
        self.twister, self._bearing = touch, complex(*(touch.position - self.touch.position))

    def update(self, snap: bool, turn: int) -> None:
        """`turn` is 1 or -1 while a key or a pad turns it."""
        self.age += 1
        finger = complex(*self.touch.position)
        self._trail.append(finger)
        self._turn(snap, turn)
        straighten = snap and (self._turned or len(self.bricks) == 1)  # a load goes as it lay
        swing = (snapped(self._angle) if straighten else self._angle) - self.bricks[0].angle
        lag = finger + self._offset - complex(*self.body.position)
        if self.ghost:
            self.body.position += (lag.real, lag.imag)
            self.body.angle += swing
            self._materialise()
            return
        velocity = lag * min(_FOLLOW * TICK_RATE, _TOP_SPEED / max(abs(lag), 1e-9))
        velocity, clearance = self._yield(velocity, lag)
        top_spin = min(_TOP_SPIN, max(clearance * TICK_RATE / 2, 90) / self._radius)
        spin = min(max(swing * _FOLLOW * TICK_RATE, -top_spin), top_spin)
        self.body.velocity = self._hand.velocity = velocity.real, velocity.imag
        self.body.angular_velocity = self._twist.rate = spin
        firm = self._insisting >= _SHOVE_TICKS or abs(velocity) > _THROW  # out from under a load
        strength = _SHOVE_STRENGTH if firm else _STRENGTH
        self._pull.max_force = (self.body.mass + strength * MASS) * GRAVITY
        self._twist.max_force = self._pull.max_force * self._radius
        for brick in self.bricks:
            brick.ride()

    def release(self, may_throw: bool = True) -> None:
        """New bricks that have no room come out on top of what is there, or not at all."""
        site, was_ghost = self.site, self.ghost
        for _ in range(15):
            if self.ghost and not self._materialise():
                self.body.position -= (0, 2)
        if was_ghost:
            site.changed()
        flick = (self._trail[-1] - self._trail[0]) * TICK_RATE / max(len(self._trail) - 1, 1)
        thrown = may_throw and min(abs(flick), self.body.velocity.length) > _THROW
        drop, firm = self._drop()
        if set_down := not thrown and drop <= _LOWER_MM:
            self.body.position += (0, drop)
            site.changed()
        for brick in self.bricks:
            brick.alight(flick * min(_TOP_SPEED / abs(flick), 1) if thrown else 0j)
            brick.gentle_until = site.world.tick + _SET_DOWN_TICKS * set_down
            if set_down and firm and self._stood and not self._turned:
                brick.freeze(brick.at, brick.turn)  # pymunk would shake it before statics spoke
            elif len(self.bricks) > 1:
                site.steady(brick)
        site.world.space.remove(self._twist, self._pull, *self._shapes, self._hand, self.body)
        if self.ghost:
            site.remove(self.bricks)

    def _drop(self) -> tuple[float, bool]:
        """How far it could sink, and whether it would then be on the floor or a still brick."""
        drops = [
            (gap / -normal.imag, other is None or other.still)
            for other, normal, gap in self._neighbours()
            if normal.imag < -0.5
        ]
        return min(drops, default=(math.inf, False))

    def _neighbours(self) -> list[tuple[Brick | None, complex, float]]:
        """The nearest first, each with the way in which it would push, and the gap."""
        graph = self.site.graph
        pairs = graph.pairs
        mine = np.array([bool(b and b.carrier and b.carrier[0] is self.body) for b in graph.boxes])
        rows = np.flatnonzero(mine[pairs.first] != mine[pairs.second])
        rows = rows[np.argsort(pairs.gap[rows], kind="stable")[:24]]
        own = mine[pairs.first[rows]]
        others = [graph.boxes[n] for n in np.where(own, pairs.second[rows], pairs.first[rows])]
        normals = (pairs.normal[rows] * np.where(own, 1, -1)).tolist()
        return list(zip(others, normals, pairs.gap[rows].tolist(), strict=True))

    def _haunt(self, ghost: bool) -> None:
        self.ghost = ghost
        for brick, shape in zip(self.bricks, self._shapes, strict=True):
            brick.ghost, shape.filter = ghost, GHOST if ghost else CARRIED

    def _materialise(self) -> bool:
        self._haunt(False)
        self._haunt(not self.site.has_room(self._shapes))
        for brick in self.bricks:
            brick.read()
        return not self.ghost

    def _turn(self, snap: bool, turn: int) -> None:
        before = self._angle
        if self.twister and self.twister.down:
            bearing = complex(*(self.twister.position - self.touch.position))
            self._angle += cmath.phase(bearing * self._bearing.conjugate())
            self._bearing = bearing
        else:
            self.twister = None
        if turn and not snap:
            self._angle += turn * _FREE_SPIN / TICK_RATE
        elif turn and self._turning % _STEP_TICKS == 0:
            self._angle = snapped(self._angle, turn)
        self._turning = self._turning + 1 if turn else 0
        self._turned |= self._angle != before

    def _yield(self, velocity: complex, lag: complex) -> tuple[complex, float]:
        """The part of `velocity` that arrives without a blow, and the narrowest gap around it."""
        neighbours, limits, shoved = self._neighbours(), [], []
        for other, normal, gap in neighbours:
            limit = max(gap, 0) * TICK_RATE * 0.8
            # What it is lowered onto is never shoved: its weight comes with the release.
            pulled = -(lag * normal.conjugate()).real
            if other and gap < 3 and normal.imag > -0.7 and pulled > _SHOVE_MM:
                shoved.append(other)
                limit += _SHOVE_SPEED * (self._insisting >= _SHOVE_TICKS)
            limits.append((normal, limit))
        self._insisting = self._insisting + 1 if shoved else 0
        if self._insisting >= _SHOVE_TICKS:
            self.site.disturb(list(dict.fromkeys(shoved)))
        for normal, limit in limits * 3:
            velocity += normal * max(-(velocity * normal.conjugate()).real - limit, 0)
        return velocity, neighbours[0][2] if neighbours else math.inf


class Reach:
    def __init__(self, site: Site, touch: Touch, brick: Brick) -> None:
        self._site, self.touch, self.brick = site, touch, brick
        self._load = site.graph.load_of(brick)
        self._rest: list[Brick] = []  # of its structure
        self.ring = site.world.add(Entity(None, touch.position, layer=30))
        self.ring.live = True
        self._age = 0

    @property
    def bricks(self) -> list[Brick]:
        """What a drag would take."""
        return self._load + self._rest if self._age >= _RING_CLOSES else self._load

    @property
    def dragged(self) -> bool:
        return self.touch.position.get_distance(self.touch.pressed_at) > _DRAG_MM

    @property
    def lost(self) -> bool:
        """Its brick has fallen away, or someone else has taken it."""
        brick, at = self.brick, complex(*self.touch.pressed_at)
        return not brick.alive or brick.carrier is not None or brick.distance_to(at) > 25

    def update(self) -> None:
        self._age += 1
        if self._age % _LOOK_TICKS == 0:
            graph = self._site.graph
            free = [brick for brick in graph.links if brick.carrier is None]
            whole = next(bricks for bricks in graph.structures(free) if self.brick in bricks)
            self._load = graph.load_of(self.brick)
            self._rest = [brick for brick in whole if brick not in self._load]
        self.ring.look = None
        if self._rest and _RING_BEGINS < self._age < _RING_CLOSES:
            steps = 20 * (self._age - _RING_BEGINS) // (_RING_CLOSES - _RING_BEGINS)
            self.ring.look = art.progress(24, steps)
        if self._rest and self._age == _RING_CLOSES:
            event = Event("gather", self.touch.position, effect="ring", sound="blip", size=90)
            self._site.world.emit(event)
