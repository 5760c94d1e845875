"""The solver that moves balls among rails, flippers, magnets and ramps.

pymunk lets a squeezed or fast ball through a wall, so the machine moves its balls itself, by one
rule. A move begins clear of every wall, ends clear of every wall, and is shorter than the ball's
radius; any other move is taken back. So no ball's centre ever reaches a wall.
"""

import math
from dataclasses import dataclass
from itertools import combinations, product

from shieldwall_server.api import TICK_RATE
from .._playfield import entries
from .._playfield.entries import BALL_RADIUS, TOP_SPEED, Playfield
from .._playfield.geometry import dot, unit
from .parts import PIVOT_RADIUS, RAMP_WIDTH, BallState, Flipper, Magnet, Rail, Ramp, rails_of

_STEPS = 8  # in a tick; at top speed a ball moves 3.75 in each
_STEP = 1 / TICK_RATE / _STEPS
_CELL = 16.0
_PASSES = 6  # iterations that push a ball out of what it overlaps
_SLACK = 0.25  # the overlap that is tolerated
_SOFT = 45.0  # a slower impact is rolling: no bounce, no kick, no sound
_DRAG = 1 - 0.1 * _STEP
_RUBBER_BOUNCE, _RUBBER_GRIP = 0.3, 0.22
_RAMP_SLOPE = 0.6  # what the climb adds to gravity
_RAMP_CRAWL, _RAMP_DROP = 220.0, 130.0  # the least speed past the summit, and that of leaving


@dataclass(frozen=True, slots=True)
class Hit:
    ball: BallState
    part: Rail | Flipper | BallState | Ramp  # a ramp is hit at its mouth, and again at its end
    at: complex
    speed: float


class Machine:
    """The balls and the parts that they collide with."""

    def __init__(self, playfield: Playfield) -> None:
        self.gravity = playfield.header.gravity * 1j
        self.rails = rails_of(playfield.outline)
        self.rails += [rail for _, piece in playfield.pieces for rail in rails_of(piece)]
        self.flippers = [Flipper(piece) for piece in playfield.every(entries.Flipper)]
        self.ramps = [Ramp(piece) for piece in playfield.every(entries.Ramp)]
        self.magnets = [Magnet(piece) for piece in playfield.every(entries.Magnet)]
        self.balls: list[BallState] = []
        self._hits: list[Hit] = []
        self._solids = _by_cell([r for r in self.rails if r.kind not in ("lane", "drain")])
        self._switches = _by_cell([r for r in self.rails if r.kind in ("lane", "drain")])

    def tick(self) -> list[Hit]:
        """Advance one tick and return the hits. A ball that drains is removed from `balls`."""
        magnets = [magnet for magnet in self.magnets if magnet.on]
        for _ in range(_STEPS):
            for flipper in self.flippers:
                flipper.swing(_STEP)
            for ball in tuple(self.balls):
                if ball.ramp:
                    self._ride(ball, ball.ramp)
                else:
                    self._roll(ball, magnets)
            for one, other in combinations(self.balls, 2):
                if abs(one.at - other.at) < 2 * BALL_RADIUS and one.ramp is other.ramp:
                    self._collide(one, other)
        hits, self._hits = self._hits, []
        return hits

    def slide(self, ball: BallState, to: complex) -> None:
        """Push a ball towards a place, as far as the walls let it go."""
        velocity, seen = ball.velocity, len(self._hits)
        count = math.ceil(abs(to - ball.at) / 3)
        step = (to - ball.at) / max(count, 1)
        for _ in range(count):
            self._move(ball, ball.at + step)
        ball.velocity = velocity
        del self._hits[seen:]

    def _roll(self, ball: BallState, magnets: list[Magnet]) -> None:
        before, velocity, pull = ball.at, ball.velocity * _DRAG, self.gravity
        if (speed := abs(velocity)) > TOP_SPEED:
            velocity *= TOP_SPEED / speed
        for magnet in magnets:
            pull += magnet.pull(before, velocity)
        ball.velocity = velocity + pull * _STEP
        self._move(ball, before + (velocity + ball.velocity) * (_STEP / 2))
        for switch in self._switches.get(_cell(ball.at), ()):
            if abs(switch.offset(ball.at)) >= BALL_RADIUS:
                continue
            if switch.kind == "drain" or abs(switch.offset(before)) >= BALL_RADIUS:
                self._hits.append(Hit(ball, switch, ball.at, speed))
            if switch.kind == "drain":
                self.balls.remove(ball)
                return
        for ramp in self.ramps:
            if abs(ball.at - ramp.mouth) < RAMP_WIDTH * 0.65:
                self._enter(ball, ramp, before)

    def _move(self, ball: BallState, to: complex) -> None:
        before, speed, driven = ball.at, abs(ball.velocity), False
        ball.at = to
        for _ in range(_PASSES):
            deepest = 0.0
            for rail in self._solids.get(_cell(ball.at), ()):
                offset = rail.offset(ball.at)
                depth = rail.radius + BALL_RADIUS - abs(offset)
                if depth > 1e-9 and _stops(rail, before):
                    deepest = max(deepest, depth)
                    driven |= self._meet_rail(ball, rail, unit(offset), depth)
            for flipper in self.flippers:
                if abs(ball.at - flipper.pivot) < flipper.length + PIVOT_RADIUS + BALL_RADIUS:
                    gap, normal = flipper.gap(ball.at)
                    if (depth := BALL_RADIUS - gap) > 1e-9:
                        deepest = max(deepest, depth)
                        driven |= self._meet_flipper(ball, flipper, normal, depth)
            if not deepest:
                break
        if deepest > _SLACK or abs(ball.at - before) > BALL_RADIUS:
            ball.at, ball.velocity = before, 0j
            for flipper in self.flippers:
                if flipper.gap(before)[0] < BALL_RADIUS - _SLACK:
                    flipper.stall()
        elif ball.at != to and not driven:
            # The correction can lift a ball up the slope, so slow it to conserve energy.
            allowed = speed**2 + 2 * dot(self.gravity, ball.at - to)
            if abs(ball.velocity) ** 2 > allowed:
                ball.velocity = unit(ball.velocity) * math.sqrt(max(allowed, 0.0))

    def _meet_rail(self, ball: BallState, rail: Rail, normal: complex, depth: float) -> bool:
        """Resolve a contact with a rail, and return whether the rail kicked the ball."""
        ball.at += normal * depth
        closing = -dot(ball.velocity, normal)
        if closing > _SOFT or (closing > 0 and rail.kind in ("bumper", "drop")):
            ball.velocity += normal * (closing + max(closing * rail.bounce, rail.kick))
            self._hits.append(Hit(ball, rail, ball.at - normal * BALL_RADIUS, closing))
            return rail.kick > 0
        ball.velocity += normal * max(closing, 0.0)
        return False

    def _meet_flipper(
        self, ball: BallState, flipper: Flipper, normal: complex, depth: float
    ) -> bool:
        """Resolve a contact with a flipper, and return whether the flipper is moving."""
        ball.at += normal * depth
        touch = ball.at - normal * BALL_RADIUS
        relative = (ball.velocity - 1j * flipper.spin * (touch - flipper.pivot)) / normal
        closing = -relative.real
        if closing > 0 and (thrown := flipper.throw(touch, normal, ball.velocity)):
            ball.velocity = thrown
        elif closing > _SOFT:
            grip = min(abs(relative.imag), _RUBBER_GRIP * closing)
            change = complex(closing * (1 + _RUBBER_BOUNCE), -math.copysign(grip, relative.imag))
            ball.velocity += normal * change
            self._hits.append(Hit(ball, flipper, touch, closing))
        elif closing > 0:
            ball.velocity += normal * closing
        return bool(flipper.spin)

    def _collide(self, one: BallState, other: BallState) -> None:
        """Collide two balls elastically: swap their speeds along the line of centres."""
        if one.ramp:
            if (one.speed - other.speed) * (other.along - one.along) > 0:
                one.speed, other.speed = other.speed, one.speed
            return
        apart, parting = other.at - one.at, other.velocity - one.velocity
        if (approach := -dot(apart, parting)) > 0:
            # The line of centres is taken from the moment at which they first touched.
            squared, overlap = abs(parting) ** 2, 4 * BALL_RADIUS**2 - abs(apart) ** 2
            ago = (math.sqrt(approach**2 + squared * overlap) - approach) / squared
            normal = unit(apart - parting * min(ago, _STEP))
            closing = -dot(parting, normal)
            one.velocity -= normal * closing
            other.velocity += normal * closing
            if closing > _SOFT:
                self._hits.append(Hit(one, other, one.at + apart / 2, closing))
        push = unit(apart) * min(BALL_RADIUS - abs(apart) / 2, 2.0)
        self.slide(one, one.at - push)
        self.slide(other, other.at + push)

    def _enter(self, ball: BallState, ramp: Ramp, before: complex) -> None:
        along, speed = dot(ball.at - ramp.mouth, ramp.inward), dot(ball.velocity, ramp.inward)
        crossed = dot(before - ramp.mouth, ramp.inward) < 0 <= along
        if crossed and speed > 0.6 * abs(ball.velocity) and not ball.ramp:
            ball.ramp, ball.along, ball.speed = ramp, along, speed
            ball.aside = ball.at - ramp.place(along)[0]
            self._hits.append(Hit(ball, ramp, ramp.mouth, speed))

    def _ride(self, ball: BallState, ramp: Ramp) -> None:
        pull = dot(self.gravity, ramp.place(ball.along)[1])
        if ball.along < ramp.climb:
            pull -= abs(self.gravity) * _RAMP_SLOPE
        ball.speed = (ball.speed + pull * _STEP) * _DRAG**4
        if ball.along > ramp.summit:
            ball.speed = max(ball.speed, _RAMP_CRAWL)
        ball.along += ball.speed * _STEP
        ball.aside *= 0.96
        place, way = ramp.place(min(max(ball.along, 0.0), ramp.length))
        ball.at, ball.velocity = place + ball.aside, way * ball.speed
        if ball.along >= ramp.length:
            ball.ramp, ball.at, ball.velocity = None, place, way * _RAMP_DROP
            self._hits.append(Hit(ball, ramp, ramp.points[-1], ball.speed))
        elif ball.along < 0:  # too weak a shot rolls back out
            ball.ramp, ball.at = None, place
            self.slide(ball, place + ball.aside)


def _stops(rail: Rail, start: complex) -> bool:
    """Return whether a rail is solid for a ball that comes from `start`."""
    if rail.kind not in ("gate", "drop"):
        return True
    offset = rail.offset(start)
    if rail.lit or abs(offset) < rail.radius + BALL_RADIUS - 2 * _SLACK:
        return False  # the ball is half through the gate, or the target rose under it
    return rail.kind == "drop" or (offset / (rail.end - rail.start)).imag < 0


def _cell(at: complex) -> tuple[float, float]:
    return at.real // _CELL, at.imag // _CELL


def _by_cell(rails: list[Rail]) -> dict[tuple[float, float], list[Rail]]:
    """Return a spatial hash: for each cell, the rails that a ball in it can touch."""
    cells: dict[tuple[float, float], list[Rail]] = {}
    for rail in rails:
        reach = rail.radius + BALL_RADIUS
        columns, rows = (
            range(int((min(ends) - reach) // _CELL), int((max(ends) + reach) // _CELL) + 1)
            for ends in ((rail.start.real, rail.end.real), (rail.start.imag, rail.end.imag))
        )
        for column, row in product(columns, rows):
            if abs(rail.offset(complex(column + 0.5, row + 0.5) * _CELL)) < reach + _CELL * 0.71:
                cells.setdefault((column, row), []).append(rail)
    return cells
