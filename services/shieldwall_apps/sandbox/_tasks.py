"""The three tasks of Wilson and others' study: placing, sorting and steering."""

import math
from dataclasses import dataclass
from typing import Any

import shapely

from shieldwall_server.api import (
    Circle,
    Entity,
    Event,
    Look,
    Marble,
    Polygon,
    Stroke,
    Vec2d,
    box,
    faded,
    mixed,
    translatable,
)
from . import _art as art
from ._scene import FLOOR_LAYER, Block
from ._timed_task import Task

_NEAR_MM, _NEAR_ANGLE, _SLOW = 7.0, math.radians(12), 45.0  # mm/s
_SETTLE_TICKS = 8
_BOX = 84, 44
_BALL = 21


class Target(Entity):
    kind = "target"


@dataclass
class _Placement:
    """A piece and the target that it must reach."""

    piece: Block | Marble
    target: Target
    settled: int = 0
    arrived: bool = False


class Place(Task):
    """Put each piece on its target. It is a mistake if one arrives and then moves 20 mm off."""

    name = "place"
    goal = translatable("Put each piece on the outline of its colour")
    picture = Look(
        Stroke(box(40, 40, (24, -20)), 3, True, colour=art.BLUE, glow=5),
        *art.rounded(box(40, 40, (-24, -20)), 4, art.BLUE),
        Circle(18, (24, 26), 3, colour=art.RED, glow=5),
        Circle(19, (-24, 26), colour=art.RED),
    )

    def set_up(self) -> None:
        zoom, self._placements = self.zoom, []
        edge, radius = box(_BOX[0] * zoom + 8, _BOX[1] * zoom + 8), _BALL * zoom + 4
        slot = Look(Polygon(edge, colour=(255, 255, 255, 36)), Stroke(edge, 2, True, glow=7))
        hole = Look(Circle(radius, colour=(255, 255, 255, 36)), Circle(radius, width=2, glow=7))
        for row, turn in enumerate((0.0, 0.5, -0.35, 0.0)):
            y, colours = 0.215 + row * 0.19, art.RAINBOW[2 * row : 2 * row + 2]
            ball = self.ball(self.spot(0.36, y), _BALL, colours[0])
            block = self.box(self.spot(0.16, y), *_BOX, colours[1], (0.3, 0, 0, -0.4)[row])
            for piece, look, x, angle in ((ball, hole, 0.85, 0), (block, slot, 0.64, turn)):
                target = Target(look, self.spot(x, y), angle=angle + self.turn, layer=FLOOR_LAYER)
                target.tint = piece.tint
                self._placements.append(_Placement(piece, self.add(target)))

    def check(self) -> bool:
        for placement in list(self._placements):
            piece, target = placement.piece, placement.target
            off = piece.position.get_distance(target.position)
            twist = math.remainder(piece.angle - target.angle, math.pi)
            angle_error = abs(twist) if piece.kind == "box" else 0
            if placement.arrived and off > 20:
                self.mistakes += 1
            placement.arrived = off < (20 if placement.arrived else _NEAR_MM * 2)
            fits = off < _NEAR_MM and angle_error < _NEAR_ANGLE
            target.tint = art.WHITE if fits else piece.tint
            at_rest = fits and piece.body.velocity.length < _SLOW
            placement.settled = placement.settled + 1 if at_rest else 0
            if placement.settled >= _SETTLE_TICKS:
                self.note_error(off)
                self._placements.remove(placement)
                for gone in (piece, target):
                    self.world.remove(gone)
                at, colour = target.position, piece.tint
                event = Event("placed", at, effect="ring", sound="chime", colour=colour, size=80)
                self.world.emit(event)
        return not self._placements

    def status(self) -> dict[str, Any]:
        return super().status() | {"left": len(self._placements)}


class Sort(Task):
    """Sort the pieces by colour. It is a mistake if one enters the other colour's side."""

    name = "sort"
    goal = translatable("Move each piece to the side of its colour")
    picture = Look(
        *art.rounded(box(20, 80, (-38, 0)), 4, mixed(art.INK, art.ORANGE, 0.6)),
        *art.rounded(box(20, 80, (38, 0)), 4, mixed(art.INK, art.BLUE, 0.6)),
        Circle(11, (-10, -22), colour=art.ORANGE),
        Polygon(art.regular(3, 14, 9, 2), colour=art.BLUE),
        Polygon(box(19, 19, (-10, 26)), colour=art.ORANGE),
    )
    _COLOURS = art.ORANGE, art.BLUE
    _DEPTH = 0.22  # of each side, as a share of the table's long side

    def set_up(self) -> None:
        zoom, random, (width, height) = self.zoom, self.world.random, self.size
        for colour, way in zip(self._COLOURS, (-1, 1), strict=True):
            half = width * self._DEPTH / 2
            ys = -height / 4, height / 4
            arrows = [[(-16 * way, y - 28), (12 * way, y), (-16 * way, y + 28)] for y in ys]
            border = [(-way * half, -height / 2), (-way * half, height / 2)]
            zone = Look(
                Polygon(box(2 * half, height), colour=mixed(self.floor, colour, 0.16)),
                Stroke(border, 2, colour=colour, glow=9),
                *(Stroke(arrow, 9, colour=faded(colour, 0.25)) for arrow in arrows),
            )
            at = self.spot(0.5 + way * (1 - self._DEPTH) / 2, 0.5)
            self.add(Entity(zone, at, angle=self.turn, layer=FLOOR_LAYER))
        sides = [0, 1] * 10
        random.shuffle(sides)
        self._pieces: list[tuple[Entity, int]] = []
        for number, side in enumerate(sides):
            at = self.spot(0.33 + number % 5 * 0.085, 0.24 + number // 5 * 0.173)
            size, colour = random.uniform(17, 28), self._COLOURS[side]
            piece: Entity
            if number % 6 == 0:
                piece = self.ball(at, size * 0.8, colour)
            else:
                size *= zoom
                forms = (
                    box(size * 1.9, size * 1.2),
                    art.regular(3, size * 1.15),
                    art.regular(6, size),
                    size * 0.9,
                )
                angle, density = random.uniform(0, 6), random.choice((0.5, 1, 4))
                piece = self.add(Block(at, forms[number % 4], colour, angle, density))
            self._pieces.append((piece, side))
        self._strayed = [False] * len(sides)
        self._left = len(sides)

    def check(self) -> bool:
        self._left = 0
        for number, (piece, side) in enumerate(self._pieces):
            share = (piece.position.y if self.turn else piece.position.x) / self.size.x
            from_home = 1 - share if side else share
            strayed = from_home > 1 - self._DEPTH
            self.mistakes += strayed and not self._strayed[number]
            self._strayed[number] = strayed
            self._left += from_home > self._DEPTH
            tint = mixed(self._COLOURS[side], art.WHITE, 0.35 * (from_home <= self._DEPTH))
            if tint != piece.tint and from_home <= self._DEPTH:
                event = Event("sorted", piece.position, effect="sparks", sound="blip", colour=tint)
                self.world.emit(event)
            piece.tint = tint
        return not self._left

    def status(self) -> dict[str, Any]:
        return super().status() | {"left": self._left}


class Waypoint(Entity):
    kind = "waypoint"


class Steer(Task):
    """Steer a ball along a path. A fall is a mistake; the error is its mean distance off centre."""

    name = "steer"
    goal = translatable("Take the ball along the path to the red ring")
    _ZIGZAG = (34, -30), (-30, -30), (-30, 0), (30, 0), (30, 30), (-34, 30)
    picture = Look(
        Stroke(_ZIGZAG, 17, colour=(74, 88, 136)),
        Circle(9, (34, -30), colour=art.GOLD, glow=5),
        *(Circle(5, at, colour=art.BLUE) for at in ((-30, -15), (30, 15))),
        Circle(8, (-34, 30), colour=art.RED, glow=5),
    )
    floor_tint = (0, 0, 0), 0.4
    _PATH = (
        (0.87, 0.2),
        (0.56, 0.2),
        (0.8, 0.76),
        (0.5, 0.76),
        (0.34, 0.24),
        (0.14, 0.3),
        (0.17, 0.76),
    )
    _FALL_TICKS = 24
    _passed = _falling = 0

    def set_up(self) -> None:
        self._path = way = [self.spot(*share) for share in self._PATH]
        self._line, self._width = shapely.LineString(way), 64 * self.zoom
        platform = Look(
            Stroke([at + (0, 9) for at in way], self._width, colour=(22, 27, 48)),
            Stroke(way, self._width, colour=(110, 128, 184), glow=6),
            Stroke(way, self._width - 4, colour=(48, 58, 96)),
        )
        self.add(Entity(platform, layer=FLOOR_LAYER))
        ring = Look(Circle(19, width=3, glow=9), Circle(7))
        self._waypoints = [self.add(Waypoint(ring, at, layer=FLOOR_LAYER + 1)) for at in way[1:]]
        self._start()

    def update(self) -> None:
        super().update()
        for number, waypoint in enumerate(self._waypoints):
            colour = art.RED if waypoint is self._waypoints[-1] else art.BLUE
            size = 1 + 0.14 * math.sin(self.world.tick / 7) * (number == self._passed)
            waypoint.tint = art.GREEN if number < self._passed else colour
            waypoint.scale = size * self.zoom, size * self.zoom

    def check(self) -> bool:
        ball = self._ball
        if self._falling:
            self._falling -= 1
            ball.scale = (ball.radius / 10 * self._falling / self._FALL_TICKS,) * 2
            if not self._falling:
                self.world.remove(ball)
                self._start()
            return False
        off = self._line.distance(shapely.Point(ball.position))
        self.note_error(off)
        if off > self._width / 2:
            self.mistakes += 1
            self._falling, ball.pushable, ball.draggable = self._FALL_TICKS, False, False
            ball.table_friction = 0.6
            self.world.emit(Event("fall", ball.position, sound="loss"))
        elif ball.position.get_distance(at := self._path[self._passed + 1]) < self._width * 0.42:
            self._passed += 1
            event = Event("waypoint", at, effect="ring", sound="chime", colour=art.GREEN, size=60)
            self.world.emit(event)
        return self._passed == len(self._waypoints)

    def status(self) -> dict[str, Any]:
        return super().status() | {"left": len(self._waypoints) - self._passed}

    def _start(self) -> None:
        self._ball = self.ball(Vec2d(*self._path[0]), 20, art.GOLD)
        self._passed = self._falling = 0
