"""Builds a playfield's parts in the world, and drives those that add to its physics."""

import math
from dataclasses import dataclass
from itertools import combinations

import pymunk

from shieldwall_server.api import TICK_RATE, Entity, Vec2d, World
from .._playfield import entries
from .._playfield.entries import BALL_RADIUS, TOP_SPEED, Playfield
from .._playfield.geometry import dot, pair, point
from .._playfield.viewport import Viewport
from .ball import SteelBall
from .flipper import Flipper
from .parts import RAMP_WIDTH, Magnet, Rail, Ramp, rails_of

_SUBSTEPS = 8  # so that a ball at top speed does not skip over a lane's switch
_DAMPING = math.exp(-0.1)
_SOFT = 45.0  # a slower impact is rolling: no kick, no sound
_RESTING = 0.5  # a ball that is nearer to a flipper lies on it
_GATE = 3  # a collision type
_SOLID, _DOWN = pymunk.ShapeFilter(categories=0b01), pymunk.ShapeFilter(mask=0)
_ONLY_RAILS = pymunk.ShapeFilter(mask=_SOLID.categories)


@dataclass(frozen=True, slots=True)
class Hit:
    ball: SteelBall
    part: Rail | Flipper | SteelBall | Ramp  # a ramp is hit at its mouth, and again at its end
    at: complex
    speed: float


class _Rails(Entity):
    """Static shapes. All plain walls share one entity, and any other rail has its own."""

    kind = "rail"

    def __init__(self, rails: list[Rail], viewport: Viewport) -> None:
        super().__init__()
        self.rail, body = rails[0], pymunk.Body(body_type=pymunk.Body.STATIC)
        shapes = []
        for rail in rails:
            start, end = viewport.to_table(rail.start), viewport.to_table(rail.end)
            is_switch = rail.kind in ("lane", "drain")
            radius = 0.0 if is_switch else rail.radius * viewport.zoom
            shape: pymunk.Shape = pymunk.Circle(body, radius, start)
            if start != end:
                shape = pymunk.Segment(body, start, end, radius)
            shape.elasticity, shape.sensor, shape.filter = rail.bounce, is_switch, _SOLID
            shape.collision_type = _GATE if rail.kind == "gate" else 0
            shapes.append(shape)
        self.attach(body, *shapes)


class Machine:
    """The balls and the parts that they meet. Lengths are in playfield units."""

    def __init__(self, world: World, playfield: Playfield, viewport: Viewport) -> None:
        self._world, self._viewport = world, viewport
        self.gravity = playfield.header.gravity * 1j
        self.rails = rails_of(playfield.outline)
        self.rails += [rail for _, piece in playfield.pieces for rail in rails_of(piece)]
        self.flippers = [world.add(Flipper(p, viewport)) for p in playfield.every(entries.Flipper)]
        self.ramps = [Ramp(piece) for piece in playfield.every(entries.Ramp)]
        self.magnets = [Magnet(piece) for piece in playfield.every(entries.Magnet)]
        self.balls: list[SteelBall] = []
        self._struck = False
        world.add(_Rails([rail for rail in self.rails if rail.kind == "wall"], viewport))
        others = [world.add(_Rails([r], viewport)) for r in self.rails if r.kind != "wall"]
        self._drop_targets = [each for each in others if each.rail.kind == "drop"]
        world.substeps, world.top_speed = _SUBSTEPS, TOP_SPEED * viewport.zoom
        world.space.gravity, world.space.damping = pair(self.gravity * viewport.zoom), _DAMPING
        world.space.add_wildcard_collision_handler(_GATE).begin = _gate_is_shut

    def add_ball(self, at: complex, motion: complex = 0j) -> SteelBall:
        ball = self._world.add(SteelBall(self._viewport, at, motion))

        def accelerate(body: pymunk.Body, gravity: Vec2d, damping: float, seconds: float) -> None:
            if not ball.ramp:
                at, motion = ball.at, ball.motion
                pull = sum((magnet.pull(at, motion) for magnet in self.magnets if magnet.on), 0j)
                gravity += pair(pull * self._viewport.zoom)
                pymunk.Body.update_velocity(body, gravity, damping, seconds)

        ball.body.velocity_func = accelerate
        self.balls.append(ball)
        return ball

    def remove_ball(self, ball: SteelBall) -> None:
        self.balls.remove(ball)
        self._world.remove(ball)

    def take_strike(self) -> bool:
        """Return whether a flipper has struck a ball since the last call."""
        struck, self._struck = self._struck, False
        return struck

    def drive(self) -> list[Hit]:
        """Set flippers, targets and ramps in motion for the coming tick. Return the ramps' hits."""
        for flipper in self.flippers:
            flipper.swing()
        for target in self._drop_targets:
            self._move_target(target)
        for one, other in combinations(self.balls, 2):
            touching = (
                one.ramp and one.ramp is other.ramp and abs(one.at - other.at) < _reach(one, other)
            )
            if touching and (one.speed - other.speed) * (other.along - one.along) > 0:
                one.speed, other.speed = other.speed, one.speed
        hits = []
        for ball in self.balls:
            if not ball.ramp:
                self._throw_if_resting(ball)
                hits += self._enter_ramp(ball)
            if (ramp := ball.ramp) and ball.ride(ramp, self.gravity):
                hits.append(Hit(ball, ramp, ramp.points[-1], ball.speed))
            ball.meets_shields = not ball.ramp and self._world.tick >= ball.sheltered_until
        return hits

    def react(self, ball: SteelBall, other: Entity, place: Vec2d) -> Hit | None:
        """Kick or throw a ball in `on_hit`. Return the hit, unless it is too soft to count."""
        at, normal = self._viewport.to_field(place), point(self._world.hit_normal)
        speed = self._world.hit_speed / self._viewport.zoom
        if isinstance(other, Flipper) and (thrown := other.throw(at, normal, ball.motion)):
            ball.motion, self._struck = thrown, True
        elif isinstance(other, Flipper) and speed > _SOFT:
            ball.motion = other.grip(at, normal, ball.motion, speed)
            return Hit(ball, other, at, speed)
        elif isinstance(other, SteelBall) and speed > _SOFT and ball.id < other.id:
            return Hit(ball, other, at, speed)
        elif isinstance(other, _Rails) and _counts(other.rail, normal, speed):
            if other.rail.kick:
                ball.motion += normal * max(other.rail.kick - dot(ball.motion, normal), 0)
            return Hit(ball, other.rail, at, speed)
        return None

    def _move_target(self, target: _Rails) -> None:
        """Drop a lit target. Raise an unlit one, when no ball is over it."""
        rail, (shape,) = target.rail, target.shapes
        if rail.lit == (shape.filter == _DOWN):
            return
        reach = rail.radius + BALL_RADIUS
        if rail.lit or all(abs(rail.offset(ball.at)) > reach for ball in self.balls):
            shape.filter = _DOWN if rail.lit else _SOLID

    def _throw_if_resting(self, ball: SteelBall) -> None:
        """Throw a ball that lies on a rising flipper. It causes no new hit."""
        for flipper in self.flippers:
            gap, normal = flipper.gap(ball.at)
            touch = ball.at - normal * gap
            if gap < BALL_RADIUS + _RESTING and (
                thrown := flipper.throw(touch, normal, ball.motion)
            ):
                ball.motion, self._struck = thrown, True

    def _enter_ramp(self, ball: SteelBall) -> list[Hit]:
        """Put a ball on a ramp if it will reach the mouth in the coming tick."""
        at, motion = ball.at, ball.motion
        for ramp in self.ramps:
            along, speed = dot(at - ramp.mouth, ramp.inward), dot(motion, ramp.inward)
            if speed <= 0.6 * abs(motion) or not -1.05 * speed / TICK_RATE <= along < 0:
                continue
            crossing = at - motion * along / speed
            if abs(crossing - ramp.mouth) < RAMP_WIDTH * 0.65 and self._can_reach(ball, crossing):
                ball.enter(ramp, along)
                return [Hit(ball, ramp, ramp.mouth, speed)]
        return []

    def _can_reach(self, ball: SteelBall, place: complex) -> bool:
        world, line = self._world, (ball.position, self._viewport.to_table(place))
        blocked = ball.meets_shields and world.cast(*line, ball.radius)
        return not (blocked or world.space.segment_query_first(*line, 0, _ONLY_RAILS))


def _reach(one: SteelBall, other: SteelBall) -> float:
    """Return the distance from which two balls on a ramp meet in the coming tick."""
    return 2 * BALL_RADIUS + abs(one.speed - other.speed) / TICK_RATE / 2


def _counts(rail: Rail, normal: complex, speed: float) -> bool:
    if rail.kind == "gate" and not _is_behind(rail.start, rail.end, normal):
        return False
    return speed > _SOFT or rail.kind in ("bumper", "drop", "lane", "drain")


def _is_behind(start: complex, end: complex, normal: complex) -> bool:
    """Return whether a ball in that direction from a gate is on the side that it cannot pass."""
    return (normal / (end - start)).imag < 0


def _gate_is_shut(arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
    gate = arbiter.shapes[0]
    assert isinstance(gate, pymunk.Segment)
    return _is_behind(point(gate.a), point(gate.b), point(arbiter.normal))
