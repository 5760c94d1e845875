"""The puck and the mallets."""

from functools import cache

import pymunk

from shieldwall_server.api import (
    TICK_RATE,
    Ball,
    Circle,
    Colour,
    Entity,
    Look,
    Point,
    Stroke,
    Vec2d,
    mixed,
)
from ._rink import Rink

GOLD: Colour = (255, 208, 80)


@cache
def _puck_look(radius: float) -> Look:
    rim = Circle(radius, colour=GOLD, glow=radius)
    return Look(rim, Circle(0.6 * radius), trail=1.5 * radius)


def _mallet_circles(colour: Colour, r: float, at: Point) -> list[Circle]:
    return [
        Circle(r, at, colour=colour, glow=0.6 * r),
        Circle(0.82 * r, at, colour=mixed(colour, (0, 0, 0), 0.67)),
        Circle(0.42 * r, at, colour=colour),
    ]


@cache
def mallet_look(colour: Colour, r: float, robot: bool) -> Look:
    *parts, knob = _mallet_circles(colour, r, (0, 0))
    if not robot:
        return Look(*parts, knob)
    eyes = [Circle(0.13 * r, (x * r, -0.15 * r)) for x in (-0.3, 0.3)]
    mouth = Stroke([(-0.28 * r, 0.3 * r), (0.28 * r, 0.3 * r)], 0.09 * r)
    return Look(*parts, *eyes, mouth, upright=True)


PICTURE = Look(
    Stroke([(-26, -42), (26, -42)], 7, colour=(255, 70, 84), glow=8),
    Circle(10, (10, -12), colour=GOLD, glow=12),
    Circle(6, (10, -12)),
    *_mallet_circles((56, 160, 255), 21, (-10, 22)),
)


class Puck(Ball):
    kind = "puck"

    def __init__(self, at: Vec2d, radius: float) -> None:
        super().__init__(_puck_look(radius), at, radius, bounce=0.9, layer=12)


class Mallet(Entity):
    """A disc that a lone finger or the computer moves within one half."""

    kind = "mallet"
    reports_hits = True
    body: pymunk.Body

    def __init__(
        self, rink: Rink, side: int, colour: Colour, at: Vec2d, robot: bool = False
    ) -> None:
        """`at` is in the side's coordinates."""
        radius = rink.mallet_radius
        at = rink.to_table(side, rink.within_half(at, radius))
        super().__init__(mallet_look(colour, radius, robot), at, layer=11)
        self.rink, self.side = rink, side
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.attach(body, pymunk.Circle(body, radius))
        self.shapes[0].elasticity = 0.9

    def move_towards(self, goal: Vec2d, top_speed: float) -> None:
        """Move for one tick towards a point in the side's coordinates."""
        rink = self.rink
        way = rink.to_table(self.side, rink.within_half(goal, rink.mallet_radius)) - self.position
        self.body.velocity = way.normalized() * min(way.length * TICK_RATE, top_speed)
