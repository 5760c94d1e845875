"""The goals: a star to reach, a height gauge, and an animated hint that shows how to play."""

import math
from functools import lru_cache

from shieldwall_server.api import (
    TICK_RATE,
    Circle,
    Entity,
    Event,
    Look,
    Polygon,
    Stroke,
    Text,
    Vec2d,
    World,
    faded,
)

from . import _art as art
from ._art import GOLD, PALE
from ._brick import Brick
from ._brick_world import Site
from ._scenes import extent

_RADIUS = 15.0
_PAUSE = TICK_RATE
# In turn: so many mm up, and so many beyond the edge of the quay, or 0 for anywhere over it.
_GOALS = ((52, 0), (105, 0), (22, 58), (175, 0), (250, 0), (70, 80), (330, 0), (110, 100), (400, 0))
_STAR = Look(Polygon(art.star(_RADIUS), colour=GOLD, glow=12))
_FINGER = Look(Circle(9, colour=(255, 255, 255, 90)), Circle(9, width=1.4, glow=6))


@lru_cache(64)
def _tally(won: int) -> Look:
    places = [(n - (len(_GOALS) - 1) / 2) * 20 for n in range(len(_GOALS))]
    lit = (won - 1) % len(_GOALS) + 1 if won else 0
    return Look(
        *(
            Polygon(art.star(7.5, place), colour=GOLD if n < lit else (40, 45, 72))
            for n, place in enumerate(places)
        )
    )


@lru_cache(256)
def _gauge(centimetres: int) -> Look:
    return Look(Stroke([(0, 0), (20, 0)], 1.2), Text(f"{centimetres} cm", 11, (24, 0), 0))


class Stars:
    """Only a brick that statics holds still wins a star or sets a height: a throw does not."""

    def __init__(self, site: Site, enabled: bool) -> None:
        self._site, self._enabled, world = site, enabled, site.world
        self.won = 0
        self.height = 0.0  # mm, of all that stands
        self.star = world.add(Entity(layer=-1))
        self.star.kind = "star"
        self._tally = world.add(Entity(None, (world.size.x / 2, 16), layer=-2))
        self._gauge = world.add(Entity(layer=-2))
        self._gauge.tint = faded(PALE, 0.75)
        self._next = self._revision = 0

    def move_on(self, ticks: int = 0) -> None:
        self.star.look, self._next = None, self._site.world.tick + ticks

    def update(self) -> None:
        site, world, star = self._site, self._site.world, self.star
        if self._revision != site.surveyor.revision:
            self._revision = site.surveyor.revision
            self._judge([brick for brick in site.bricks if brick.still])
        if not self._enabled:
            return
        if star.look is None and world.tick >= self._next:
            self._place()
        size = min((world.tick - self._next) / 15, 1) * (1 + 0.08 * math.sin(world.tick / 14))
        star.scale, star.angle = (size, size), 0.15 * math.sin(world.tick / 37)
        self._tally.look = _tally(self.won)
        world.score = ((f"STARS {self.won}", GOLD), (f"   {self.height / 10:.0f} cm", PALE))

    def _judge(self, standing: list[Brick]) -> None:
        site, star = self._site, self.star
        tops = [b.at.imag - min(extent(b.angle)[1], abs(b.half)) for b in standing]
        self.height = site.floor - min(tops, default=site.floor)
        self._gauge.look = _gauge(round(self.height / 10)) if self.height > 20 else None
        self._gauge.position = 44, max(site.floor - self.height, 8)
        at = complex(*star.position)
        if star.look and any(brick.distance_to(at) < _RADIUS for brick in standing):
            self.won += 1
            last = self.won % len(_GOALS) == 0
            site.world.emit(
                Event(
                    "star",
                    star.position,
                    effect="fireworks",
                    sound="fanfare" if last else "chime",
                    colour=GOLD,
                    size=260 if last else 90,
                )
            )
            self.move_on(_PAUSE)

    def _place(self) -> None:
        """Out of reach of all that is built. If there is no such place, it tries again later."""
        site, world = self._site, self._site.world
        rise, beyond = _GOALS[self.won % len(_GOALS)]
        y = max(site.floor - rise, 45)
        xs = [site.left + (site.right - site.left) * share / 20 for share in range(2, 19)]
        world.random.shuffle(xs)
        if not self.won:
            xs.sort(key=lambda x: abs(x - (site.left + site.right) / 2))
        if beyond:
            xs = [min(site.right + beyond, world.size.x - 20), max(site.left - beyond, 20)]
        for at in (complex(x, y - lift) for lift in (0, 60, 120) for x in xs if y - lift > 30):
            if all(brick.distance_to(at) > _RADIUS + 4 for brick in site.bricks):
                self.star.look, self.star.position = _STAR, (at.real, at.imag)
                self._next = world.tick
                return
        self.move_on(_PAUSE)


class Hint:
    def __init__(self, world: World, start: Vec2d) -> None:
        self._start = start
        self._parts = [world.add(Entity(layer=30)) for _ in range(2)]

    def update(self, tick: int, goal: Vec2d | None) -> None:
        brick, finger = self._parts
        if goal is None:
            brick.look = finger.look = None
            return
        phase = tick % 210 / 150
        way = min(max(phase * 1.4 - 0.2, 0), 1)
        way = way * way * (3 - 2 * way)
        at = self._start + (goal - self._start) * way - (0, 70 * math.sin(math.pi * way))
        brick.look, finger.look = art.piece(art.PALE, Brick.half, False), _FINGER
        for part in self._parts:
            part.position = at
            part.tint = faded((255, 255, 255), min(phase * 6, (1.15 - phase) * 6, 0.7))
