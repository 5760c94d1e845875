"""A finger on bricks: it first selects them, and then carries them as one rigid body."""

import cmath
import math
from bisect import bisect_left
from collections import deque
from itertools import pairwise

import pymunk

from shieldwall_server.api import TICK_RATE, Entity, Event, Look, Touch, ring
from ._arena import Arena
from ._braking import brake
from ._brick import Brick
from ._rules import GRAVITY, MASS
from ._scenes import LEAN

SNAPS = (0.0, math.pi / 4, LEAN, math.pi / 2, math.pi - LEAN, 3 * math.pi / 4)
_BORDERS = [(a + b) / 2 for a, b in pairwise((*SNAPS, math.pi))]  # between one and the next
_TOP_SPEED, _TOP_SPIN = 2000.0, 9.0  # mm/s, radians a second
_FOLLOW = 0.6  # the share of the distance to the finger that is covered in a tick
_STRENGTH, _SHOVE_STRENGTH = 8.0, 40.0  # force beyond its own weight, in brick weights
_SHOVE_TICKS, _SHOVE_SPEED = 12, 140.0  # press a brick so long to shove it so fast
_THROW = 300.0  # mm/s; a slower release is not a throw
_LOWER_MM = 10.0  # a brick released this close above a support is set down, not dropped
_SET_DOWN_TICKS = 5  # for this long, tipping onto that support is not an impact
_STEP_TICKS, _FREE_SPIN = 20, 1.4
_FREE_CLICK = math.radians(5)  # for a click of the wheel, without snapping
_CROWD_FIT_TICKS = 4  # under a crowd, between two tests of whether a new brick has room
_DRAG_MM = 3.0
_SELECT_TICKS = 6  # between updates of the selection
_RING_BEGINS, _RING_CLOSES = 24, 66  # ticks; after the second, the whole structure is selected


def snapped(angle: float, step: int = 0) -> float:
    """Return the nearest snapping angle, or the one that is `step` further on."""
    half_turns, rest = divmod(angle, math.pi)
    further, index = divmod(bisect_left(_BORDERS, rest) + step, len(SNAPS))
    return (half_turns + further) * math.pi + SNAPS[index]


class Grip:
    """Held bricks: one rigid body that follows a finger, and slows down before it collides."""

    def __init__(self, arena: Arena, touch: Touch, bricks: list[Brick], new: bool = False) -> None:
        """`bricks[0]` is the one under the finger. New bricks do not collide until they fit."""
        self.arena, self.touch, self.bricks, self.new = arena, touch, bricks, new
        self.second_touch: Touch | None = None  # a second finger, which turns it
        self.age = 0
        self.ghost = new  # its body joins the space when the bricks have room
        self._angle = bricks[0].angle  # the target angle of the first brick
        self._turned = False
        self._stood = len(bricks) > 1 and all(brick.still for brick in bricks)
        self._bearing = 0j  # from the first finger to the second
        self._turning = self._shove_ticks = 0  # ticks
        self._trail: deque[complex] = deque([complex(*touch.pressed_at)], maxlen=4)
        self._throw: complex | None = None  # as of the lift, if the release comes later
        for brick in bricks:
            brick.read()  # a press is handled before the bricks' states are read
        centre = sum(b.at * b.mass for b in bricks) / sum(b.mass for b in bricks)
        self._offset = centre - self._trail[0]
        self.body, self._hand = pymunk.Body(), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.body.position = centre.real, centre.imag
        self._shapes = [brick.attach_to(self.body) for brick in bricks]
        # Both joints act on velocities alone, with no more force than a careful hand.
        self._pull = pymunk.PivotJoint(self._hand, self.body, (0, 0), (0, 0))
        self._pull.max_bias = 0
        self._twist = pymunk.SimpleMotor(self.body, self._hand, 0)
        self._strength = 0.0
        self._radius = max(abs(brick.at - centre) + abs(brick.half) for brick in bricks)
        if new:
            for brick in bricks:
                brick.ghost = True
            arena.changed()
        else:
            self._solidify()
            arena.disturb(bricks)

    def twist_with(self, touch: Touch) -> None:
        self.second_touch, self._bearing = touch, complex(*(touch.position - self.touch.position))

    def click(self, snap: bool, way: int) -> None:
        """Turn by one click of the wheel: clockwise for 1, and the other way for -1."""
        self._angle = snapped(self._angle, way) if snap else self._angle + way * _FREE_CLICK
        self._turned = True

    def update(self, snap: bool, turn: int) -> None:
        """Follow the finger for one tick. `turn` is 1 or -1 while a key or a pad turns it."""
        self.age += 1
        finger = complex(*self.touch.position)
        if self.touch.down:
            self._trail.append(finger)
        else:  # it waits for its release, and slows down meanwhile
            self._throw = self._flick()
        self._turn(snap, turn)
        straighten = snap and (self._turned or len(self.bricks) == 1)  # a load keeps its angle
        swing = (snapped(self._angle) if straighten else self._angle) - self.bricks[0].angle
        centre = complex(*self.body.position)
        lag = finger + self._offset - centre
        if self.ghost:
            self._shift(lag, swing)
            if not self.arena.crowded or self.age % _CROWD_FIT_TICKS == 1:
                self._try_solidify()
            return
        velocity = lag * min(_FOLLOW * TICK_RATE, _TOP_SPEED / max(abs(lag), 1e-9))
        velocity, clearance = self._limit_velocity(velocity, lag)
        top_spin = min(_TOP_SPIN, max(clearance * TICK_RATE / 2, 90) / self._radius)
        spin = min(max(swing * _FOLLOW * TICK_RATE, -top_spin), top_spin)
        self.body.velocity = self._hand.velocity = velocity.real, velocity.imag
        self.body.angular_velocity = self._twist.rate = spin
        firm = self._shove_ticks >= _SHOVE_TICKS or abs(velocity) > _THROW  # to pull free of a load
        self._set_strength(_SHOVE_STRENGTH if firm else _STRENGTH)
        for brick in self.bricks:
            brick.move_with_carrier(centre, velocity, spin)

    def release(self, may_throw: bool = True) -> None:
        """Release the bricks. New ones with no room are moved up until they fit, or removed."""
        arena, was_ghost = self.arena, self.ghost
        for _ in range(15):
            if self.ghost and not self._try_solidify():
                self._shift(-2j)
        if self.ghost:
            arena.remove(self.bricks)
            return
        if was_ghost:
            arena.changed()
        throw = self._flick() if may_throw else 0j
        drop, firm = self._drop()
        if set_down := not throw and drop <= _LOWER_MM:
            self.body.position += (0, drop)
            arena.changed()
        for brick in self.bricks:
            brick.detach(throw)
            brick.gentle_until = arena.world.tick + _SET_DOWN_TICKS * set_down
            if set_down and firm and self._stood and not self._turned:
                brick.freeze(brick.at, brick.turn)  # pymunk would shake it before statics runs
            elif len(self.bricks) > 1:
                arena.damp(brick)
        arena.world.space.remove(self._twist, self._pull, *self._shapes, self._hand, self.body)

    def _flick(self) -> complex:
        """Return the velocity with which a release throws it, or 0."""
        if self._throw is not None:
            return self._throw
        flick = (self._trail[-1] - self._trail[0]) * TICK_RATE / max(len(self._trail) - 1, 1)
        thrown = min(abs(flick), self.body.velocity.length) > _THROW
        return flick * min(_TOP_SPEED / abs(flick), 1) if thrown else 0j

    def _drop(self) -> tuple[float, bool]:
        """Return the distance down to a support, and whether that is the floor or a still brick."""
        graph = self.arena.graph
        drops = [
            (float(gap / -normal.imag), (other := graph.boxes[box]) is None or other.still)
            for box, normal, gap in zip(*graph.neighbours(self.bricks), strict=True)
            if normal.imag < -0.5
        ]
        return min(drops, default=(math.inf, False))

    def _shift(self, way: complex, swing: float = 0.0) -> None:
        """Move a ghost, which nothing stops."""
        self.body.position += (way.real, way.imag)
        self.body.angle += swing
        for brick in self.bricks:
            brick.read()

    def _try_solidify(self) -> bool:
        if self.arena.has_room(self.bricks, self._shapes):
            self._solidify()
        return not self.ghost

    def _solidify(self) -> None:
        self.ghost = False
        for brick in self.bricks:
            brick.ghost = False
        self.arena.world.space.add(self.body, self._hand, *self._shapes, self._pull, self._twist)

    def _set_strength(self, strength: float) -> None:
        if strength != self._strength:
            self._strength = strength
            self._pull.max_force = (self.body.mass + strength * MASS) * GRAVITY
            self._twist.max_force = self._pull.max_force * self._radius

    def _turn(self, snap: bool, turn: int) -> None:
        before = self._angle
        if self.second_touch and self.second_touch.down:
            bearing = complex(*(self.second_touch.position - self.touch.position))
            self._angle += cmath.phase(bearing * self._bearing.conjugate())
            self._bearing = bearing
        else:
            self.second_touch = None
        if turn and not snap:
            self._angle += turn * _FREE_SPIN / TICK_RATE
        elif turn and self._turning % _STEP_TICKS == 0:
            self._angle = snapped(self._angle, turn)
        self._turning = self._turning + 1 if turn else 0
        self._turned |= self._angle != before

    def _limit_velocity(self, velocity: complex, lag: complex) -> tuple[complex, float]:
        """Return `velocity` limited so that it causes no impact, and the narrowest gap nearby."""
        graph, shove_speed = self.arena.graph, _SHOVE_SPEED * (self._shove_ticks >= _SHOVE_TICKS)
        near = graph.neighbours(self.bricks)
        velocity, pressed = brake(velocity, lag, shove_speed, *near)
        self._shove_ticks = self._shove_ticks + 1 if len(pressed) else 0
        if self._shove_ticks >= _SHOVE_TICKS:
            self.arena.disturb(graph.bricks_at(pressed))
        return velocity, near.gaps.item(0) if len(near.gaps) else math.inf


class Selection:
    """A finger that rests on a brick. It selects bricks, and disturbs nothing until it moves."""

    def __init__(self, arena: Arena, touch: Touch, brick: Brick) -> None:
        self._arena, self.touch, self.brick = arena, touch, brick
        self._load = arena.graph.load_of(brick)
        self._rest: list[Brick] = []  # the other bricks of its structure
        self.ring = arena.world.add(Entity(None, touch.position, layer=30))
        self.ring.live = True
        self._age = 0

    @property
    def bricks(self) -> list[Brick]:
        """The bricks that a drag would pick up."""
        return self._load + self._rest if self._age >= _RING_CLOSES else self._load

    @property
    def dragged(self) -> bool:
        return self.touch.position.get_distance(self.touch.pressed_at) > _DRAG_MM

    @property
    def lost(self) -> bool:
        """Whether its brick has fallen away, or someone else has taken it."""
        brick, at = self.brick, complex(*self.touch.pressed_at)
        return not brick.alive or brick.carrier is not None or brick.distance_to(at) > 25

    def update(self) -> None:
        self._age += 1
        if self._age % _SELECT_TICKS == 0:
            graph = self._arena.graph
            free = [brick for brick in graph.links if brick.carrier is None]
            whole = next(bricks for bricks in graph.structures(free) if self.brick in bricks)
            self._load = graph.load_of(self.brick)
            load = set(self._load)
            self._rest = [brick for brick in whole if brick not in load]
        self.ring.look = None
        if self._rest and _RING_BEGINS < self._age < _RING_CLOSES:
            share = (self._age - _RING_BEGINS) / (_RING_CLOSES - _RING_BEGINS)
            accent = self._arena.world.theme.accent
            self.ring.look = Look(ring(24, share, 2.2, colour=accent, glow=5))
        if self._rest and self._age == _RING_CLOSES:
            event = Event("gather", self.touch.position, effect="ring", sound="blip", size=90)
            self._arena.world.emit(event)
