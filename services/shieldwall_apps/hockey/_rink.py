"""The rink's measures, boards and markings. Side 0 is the left or the top, and 1 is the other."""

import math
from itertools import pairwise

import pymunk

from shieldwall_server.api import (
    Circle,
    Entity,
    Look,
    Point,
    Polygon,
    Stroke,
    Vec2d,
    World,
    arc,
    box,
    faded,
    mixed,
)

_BESIDE_BUTTONS = 44.0  # mm at the left and right edges, for the launcher's buttons
_BOARD = 40.0  # mm of thickness, on each side of a board's middle line


class Rink:
    """A rink along the table's longer side.

    A side's own coordinates are x, from its goal line towards the other goal, and y, across the
    rink from its middle.
    """

    def __init__(self, world: World) -> None:
        self._world, (width, height) = world, world.size
        inner = width - 2 * _BESIDE_BUTTONS, height - 0.04 * min(width, height)
        self.length, self.width = inner if width >= height else inner[::-1]
        self.angle = 0.0 if width >= height else math.pi / 2  # of the way from goal 0 to goal 1
        self.scale = min(self.length / 797, self.width / 478)
        self.pace = math.sqrt(self.length / 797)  # a factor for speeds
        self.goal = 0.2 * self.width  # half of a goal's width
        self.corner = 0.14 * self.width  # the radius
        self.puck_radius, self.mallet_radius = 17 * self.scale**0.6, 30 * self.scale**0.8

    def turn(self, side: int) -> float:
        """Return the angle of a side's x axis on the table."""
        return self.angle + side * math.pi

    def to_table(self, side: int, point: Point) -> Vec2d:
        from_middle = Vec2d(point[0] - self.length / 2, point[1])
        return self._world.size / 2 + from_middle.rotated(self.turn(side))

    def to_side(self, side: int, at: Vec2d) -> Vec2d:
        return (at - self._world.size / 2).rotated(-self.turn(side)) + (self.length / 2, 0)

    def side_at(self, at: Vec2d) -> int:
        axis = 1 if self.angle else 0
        return int(at[axis] > self._world.size[axis] / 2)

    def within_half(self, point: Vec2d, margin: float) -> Vec2d:
        """Return the nearest point of a side's half that is `margin` from the boards."""
        across = self.width / 2 - margin
        return Vec2d(min(max(point.x, margin), self.length / 2), min(max(point.y, -across), across))

    def half(self, side: int) -> list[Point]:
        outline = box(self.length / 2, self.width, (self.length / 4, 0))
        return [self.to_table(side, point) for point in outline]

    def crease(self, side: int) -> list[Point]:
        """Return the area in front of a goal, in which hands and objects are hollow."""
        front = [(0.6 * x, y) for x, y in arc(self.goal, -math.pi / 2, math.pi / 2)]
        behind = [(-_BOARD, self.goal), (-_BOARD, -self.goal)]
        return [self.to_table(side, point) for point in (*front, *behind)]

    def build(self) -> None:
        world, theme, k = self._world, self._world.theme, self.scale
        ice = box(self.length, self.width, radius=self.corner)
        line, ends = theme.shade(0.25), [(0, -self.width / 2), (0, self.width / 2)]
        markings = Stroke(ends, 2 * k, colour=line), Circle(65 * k, width=2 * k, colour=line)
        look = Look(Polygon(ice, colour=theme.shade(0.04)), *markings)
        world.add(Entity(look, world.size / 2, angle=self.angle, layer=-2))
        world.add(Entity(theme.logo_within(110 * k, 80 * k, 0.35), world.size / 2, layer=-1))
        for side, colour in enumerate(theme.teams):
            crease = self.crease(side)[:-2]
            parts: list[Polygon | Stroke] = [
                Polygon(crease, colour=mixed(theme.background, colour, 0.2)),
                Stroke(crease, 1.5 * k, colour=faded(colour, 0.6)),
                Stroke([crease[0], crease[-1]], 7 * k, colour=colour, glow=30 * k),
            ]
            body, shapes = pymunk.Body(body_type=pymunk.Body.STATIC), []
            for flank in (-1, 1):
                seen, solid = (self._board(side, flank, out) for out in (2 * k, _BOARD))
                parts.append(
                    Stroke(seen, 4 * k, colour=mixed(colour, theme.text, 0.35), glow=9 * k)
                )
                shapes += [pymunk.Segment(body, a, b, _BOARD) for a, b in pairwise(solid)]
            for shape in shapes:
                shape.elasticity = 0.92
            boards = Entity(Look(*parts), layer=-1)
            boards.kind, boards.reports_hits = "boards", True
            boards.attach(body, *shapes)
            world.add(boards)

    def _board(self, side: int, flank: int, out: float) -> list[Vec2d]:
        """Return a line from a goal post to the centre line, `out` mm outside the ice."""
        centre = Vec2d(self.corner, self.width / 2 - self.corner)
        bend = [centre + Vec2d(-self.corner - out, 0).rotated(-n * math.pi / 18) for n in range(10)]
        # A thick board ends in a round post, which must not narrow the goal by much.
        points = [(-out, self.goal + 0.6 * out), *bend, (self.length / 2, self.width / 2 + out)]
        return [self.to_table(side, (x, y * flank)) for x, y in points]
