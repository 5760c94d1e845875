"""The goals: a star to reach, a height gauge, and an animated hint that shows how to play."""

import math
from functools import lru_cache

from shieldwall_server.api import (
    TICK_RATE,
    Circle,
    Colour,
    Entity,
    Event,
    Look,
    Polygon,
    Sound,
    Stroke,
    Text,
    Vec2d,
    World,
    ease,
    faded,
)
from . import _art as art
from ._arena import Arena
from ._art import GOLD, PALE
from ._brick import Brick
from ._scenes import extent

_RADIUS = 15.0
_PAUSE = TICK_RATE
# Each goal's height in mm, and its distance beyond the ground's edge (0 for anywhere above it).
_GOALS = ((52, 0), (105, 0), (22, 58), (175, 0), (250, 0), (70, 80), (330, 0), (110, 100), (400, 0))
_STAR = Look(Polygon(art.star(_RADIUS), colour=GOLD, glow=12))
_FINGER = Look(Circle(9, colour=(255, 255, 255, 90)), Circle(9, width=1.4, glow=6))


@lru_cache(64)
def _tally(won: int, unlit: Colour) -> Look:
    places = [(n - (len(_GOALS) - 1) / 2) * 20 for n in range(len(_GOALS))]
    lit = (won - 1) % len(_GOALS) + 1 if won else 0
    colours = [GOLD if n < lit else unlit for n in range(len(_GOALS))]
    return Look(
        *(Polygon(art.star(7.5, x), colour=c) for x, c in zip(places, colours, strict=True))
    )


@lru_cache(256)
def _gauge(centimetres: int) -> Look:
    return Look(Stroke([(0, 0), (20, 0)], 1.2), Text(f"{centimetres} cm", 11, (24, 0), 0))


class Stars:
    """The star and the height gauge. Only still bricks count, so a throw wins nothing."""

    def __init__(self, arena: Arena, enabled: bool) -> None:
        self._arena, self._enabled, world = arena, enabled, arena.world
        self.won = 0
        self.height = 0.0  # mm; the top of the highest still brick
        self.star = world.add(Entity(layer=-1))
        self.star.kind = "star"
        self._tally = world.add(Entity(None, (world.size.x / 2, 16), layer=-2))
        self._gauge = world.add(Entity(layer=-2))
        self._gauge.tint = world.theme.shade(0.65)
        self._next = self._revision = 0

    def hide_star(self, ticks: int = 0) -> None:
        self.star.look, self._next = None, self._arena.world.tick + ticks

    def update(self) -> None:
        arena, world, star = self._arena, self._arena.world, self.star
        if self._revision != arena.stability.revision:
            self._revision = arena.stability.revision
            self._measure([brick for brick in arena.bricks if brick.still])
        if not self._enabled:
            return
        if star.look is None and world.tick >= self._next:
            self._place()
        size = min((world.tick - self._next) / 15, 1) * (1 + 0.08 * math.sin(world.tick / 14))
        star.scale, star.angle = (size, size), 0.15 * math.sin(world.tick / 37)
        self._tally.look = _tally(self.won, world.theme.shade(0.16))
        stars = world.translate("STARS {count}", count=self.won)
        world.score = ((stars, GOLD), (f"   {self.height / 10:.0f} cm", PALE))

    def _measure(self, standing: list[Brick]) -> None:
        arena, star = self._arena, self.star
        tops = [b.at.imag - min(extent(b.angle)[1], abs(b.half)) for b in standing]
        self.height = arena.floor - min(tops, default=arena.floor)
        self._gauge.look = _gauge(round(self.height / 10)) if self.height > 20 else None
        self._gauge.position = 44, max(arena.floor - self.height, 8)
        centre = complex(*star.position)
        if star.look and any(brick.distance_to(centre) < _RADIUS for brick in standing):
            self.won += 1
            last = self.won % len(_GOALS) == 0
            sound: Sound = "fanfare" if last else "chime"
            at, size = star.position, 260 if last else 90
            arena.world.emit(
                Event("star", at, effect="fireworks", sound=sound, colour=GOLD, size=size)
            )
            self.hide_star(_PAUSE)

    def _place(self) -> None:
        """Place the star away from all bricks. If there is no such place, try again later."""
        arena, world = self._arena, self._arena.world
        rise, beyond = _GOALS[self.won % len(_GOALS)]
        y = max(arena.floor - rise, 45)
        xs = [arena.left + (arena.right - arena.left) * share / 20 for share in range(2, 19)]
        world.random.shuffle(xs)
        if not self.won:
            xs.sort(key=lambda x: abs(x - (arena.left + arena.right) / 2))
        if beyond:
            xs = [min(arena.right + beyond, world.size.x - 20), max(arena.left - beyond, 20)]
        for at in (complex(x, y - lift) for lift in (0, 60, 120) for x in xs if y - lift > 30):
            if all(brick.distance_to(at) > _RADIUS + 4 for brick in arena.bricks):
                self.star.look, self.star.position = _STAR, (at.real, at.imag)
                self._next = world.tick
                return
        self.hide_star(_PAUSE)


class Hint:
    """An animated finger that drags a brick from the tray to the star, shown on an idle table."""

    def __init__(self, world: World, start: Vec2d) -> None:
        self._start = start
        self._parts = [world.add(Entity(layer=30)) for _ in range(2)]

    def update(self, tick: int, goal: Vec2d | None) -> None:
        brick, finger = self._parts
        if goal is None:
            brick.look = finger.look = None
            return
        phase = tick % 210 / 150
        way = ease(phase * 1.4 - 0.2)
        at = self._start + (goal - self._start) * way - (0, 70 * math.sin(math.pi * way))
        brick.look, finger.look = art.piece(art.PALE, Brick.half), _FINGER
        for part in self._parts:
            part.position, part.players_only = at, True
            part.tint = faded((255, 255, 255), min(phase * 6, (1.15 - phase) * 6, 0.7))
