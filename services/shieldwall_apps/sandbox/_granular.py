"""Scenes of many small things: sweets to gather, and sand."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pymunk

from shieldwall_server.api import (
    TICK_RATE,
    Circle,
    Dots,
    Entity,
    Event,
    Look,
    Stroke,
    Vec2d,
    box,
    mixed,
    ring,
    translatable,
)
from . import _art as art
from ._scene import FLOOR_LAYER, Block, Scene

_SWEETS = 200
_COUNT_TICKS = 6  # over which one count of the sweets is spread
_SAND = art.WHITE, art.GOLD, art.ORANGE, art.RED, art.PINK, art.VIOLET, art.BLUE, art.TEAL
_GOLDEN_ANGLE = math.pi * (3 - 5**0.5)


def _vogel_spiral(count: int, gap: float) -> list[Vec2d]:
    """Return points about `gap` apart on a Vogel spiral, from the middle outwards."""
    radii = (gap * 0.62 * (n + 0.6) ** 0.5 for n in range(count))
    return [Vec2d(radius, 0).rotated(n * _GOLDEN_ANGLE) for n, radius in enumerate(radii)]


class Gather(Scene):
    """Sweets to sweep into a ring. When all are inside, the ring throws them out again."""

    goal = translatable("Sweep all the sweets into the ring")
    picture = Look(
        Circle(30, (16, 0), 3, colour=art.WHITE, glow=5),
        *(
            Circle(5.5, at + (12, 0), colour=art.RAINBOW[n % 8])
            for n, at in enumerate(_vogel_spiral(11, 13))
        ),
        Stroke([(-40, -38), (-28, 38)], 11, colour=art.ORANGE, glow=4),
    )

    def lay_out(self) -> None:
        zoom, random, size = self.zoom, self.world.random, self.size
        self._middle, self._radius = self.world.size / 2, 135 * zoom
        rim = Circle(self._radius, width=2, colour=art.GREY)
        bowl = Look(Circle(self._radius, colour=mixed(self.floor, art.BLUE, 0.14)), rim)
        self.add(Entity(bowl, self._middle, layer=FLOOR_LAYER))
        self._progress = self.add(Entity(None, self._middle, layer=FLOOR_LAYER))
        self._progress.live = True
        self._add_scoop(self.spot(0.085, 0.5))
        gap = 23 * zoom
        columns = range(int(size.x * 0.17 / gap), int(size.x * 0.92 / gap))
        rows = range(int(size.y * 0.19 / gap), int(size.y * 0.9 / gap))
        grid = [
            self.spot(0, 0) + self.along(column, row) * gap for column in columns for row in rows
        ]
        free = [at for at in grid if at.get_distance(self._middle) > self._radius + gap]
        self._sweets: list[Block] = []
        self._total = min(_SWEETS, len(free))
        self.pour(self._make_sweets(random.sample(free, self._total)))
        self._gathered = self._counted = self._full_ticks = 0

    def _make_sweets(self, places: list[Vec2d]) -> Iterator[Block]:
        zoom, random = self.zoom, self.world.random
        forms = (6.5 * zoom, box(11.5 * zoom, 11.5 * zoom), art.regular(5, 7.5 * zoom))
        for at in places:
            at += Vec2d(random.uniform(-4, 4), random.uniform(-4, 4)) * zoom
            form, colour = random.choice(forms), random.choice(art.RAINBOW)
            self._sweets.append(Block(at, form, colour, random.uniform(0, 6)))
            yield self._sweets[-1]

    def update(self) -> None:
        super().update()
        self._steer_scoop()
        turn, reach = self.world.tick % _COUNT_TICKS, self._radius**2
        sweets = self._sweets[turn::_COUNT_TICKS]
        self._counted += sum(s.position.get_dist_sqrd(self._middle) < reach for s in sweets)
        if turn:
            return
        count, self._counted = self._counted, 0
        if count > self._gathered:
            self.world.emit(Event("gathered", self._middle, sound="click"))
        if count != self._gathered:
            self._gathered, share = count, count / self._total
            progress = ring(self._radius, share, 6, colour=art.GOLD, glow=14)
            self._progress.look = Look(progress) if count else None
        self._full_ticks = self._full_ticks + _COUNT_TICKS if count == self._total else 0
        if self._full_ticks == TICK_RATE // 2:
            at, gold = self._middle, art.GOLD
            event = Event("done", at, effect="fireworks", sound="fanfare", size=240, colour=gold)
            self.world.emit(event)
        elif self._full_ticks >= 2 * TICK_RATE:
            for sweet in self._sweets:
                away = (sweet.position - self._middle).normalized()
                sweet.body.velocity = away * self.world.random.uniform(800, 1400) * self.zoom**0.5

    def status(self) -> dict[str, Any]:
        return {"gathered": self._gathered, "pieces": self._total}

    def _add_scoop(self, at: Vec2d) -> None:
        """Add a scoop, so that one finger or a mouse can sweep. It turns to face its motion."""
        curve = [Vec2d(52 * (n / 4) ** 2 - 14, n * 22) * self.zoom for n in range(-4, 5)]
        look = Look(
            Stroke(curve, 22 * self.zoom, colour=art.ORANGE, glow=6),
            Stroke(curve, 13 * self.zoom, colour=(205, 120, 48)),
        )
        scoop, body = Entity(look, at, angle=self.turn, layer=1), pymunk.Body()
        shapes = [pymunk.Segment(body, a, b, 11 * self.zoom) for a, b in pairwise(curve)]
        for shape in shapes:
            shape.mass, shape.friction = 0.8, 0.3
        scoop.attach(body, *shapes)
        scoop.kind, scoop.table_friction = "scoop", 0.4
        scoop.pushable = scoop.draggable = True
        self._scoop = self.add(scoop)

    def _steer_scoop(self) -> None:
        body = self._scoop.body
        assert body is not None
        if self._scoop.gripped and len(self.world.shields) == 1 and self.world.shields[0].is_finger:
            speed, heading = body.velocity.length, body.velocity.angle
            error = math.remainder(heading - body.angle, math.tau)
            body.angular_velocity = error * min(speed / 30, 9)


class Grain(Entity):
    kind = "grain"
    pushable = True
    table_friction = 1.3


class Sand(Scene):
    """A heap of small grains."""

    goal = translatable("Plough the sand with your hands")
    picture = Look(
        *(
            Dots(_vogel_spiral(130, 7)[band * 26 : band * 26 + 26], 2.9, colour=colour)
            for band, colour in enumerate((art.WHITE, art.GOLD, art.ORANGE, art.PINK, art.VIOLET))
        )
    )
    floor_tint = art.PINK, 0.05
    substeps, iterations = 1, 6  # a fast hand raises the substeps

    def lay_out(self) -> None:
        count, size = self.rules.grains, self.world.size
        half = Vec2d(size.x * 0.36, size.y * 0.35)  # clear of the line that says what to do
        gap = math.sqrt(math.pi * half.x * half.y / count / 0.866)
        self.world.space.use_spatial_hash(max(gap * 2.5, 24), 2000)  # three times as fast here
        rows, columns = int(half.y / gap * 1.4), int(half.x / gap * 1.3)
        lattice = [
            Vec2d((column + row % 2 / 2) * gap, row * gap * 0.866)
            for row in range(-rows, rows + 1)
            for column in range(-columns, columns + 1)
        ]
        lattice.sort(key=lambda at: math.hypot(at.x / half.x, at.y / half.y))
        self.pour(self._grains(lattice[:count], gap))

    def _grains(self, places: list[Vec2d], gap: float) -> Iterator[Grain]:
        count, size, random = len(places), self.world.size, self.world.random
        look, radius = Look(Circle(gap * 0.5)), gap * 0.42
        for number, at in enumerate(places):
            at += Vec2d(gap * 0.07, 0).rotated(random.uniform(0, math.tau))
            grain, body = Grain(look, size / 2 + at), pymunk.Body(0.1, math.inf)
            grain.attach(body, pymunk.Circle(body, radius))
            band, share = divmod(math.sqrt(number / count) * (len(_SAND) - 1), 1)
            colour = mixed(_SAND[int(band)], _SAND[int(band) + 1], share)
            grain.tint = mixed(colour, art.INK, random.uniform(0, 0.25))
            yield grain
