"""The looks of the parts that move or light up. A white one is coloured by its entity's tint."""

import cmath
import math
from functools import lru_cache

from shieldwall_server.api import Circle, Colour, Image, Look, Point, Polygon, Stroke, Text, mixed
from .._physics.parts import PIVOT_RADIUS, TARGET_LENGTH, TIP_RADIUS
from .._playfield.entries import BALL_RADIUS
from .._playfield.geometry import pair, pairs

WHITE: Colour = (255, 255, 255)
GOLD: Colour = (255, 208, 80)
GREEN: Colour = (70, 235, 140)
RED: Colour = (255, 70, 100)
CYAN: Colour = (40, 230, 255)
PINK: Colour = (255, 80, 200)
STEEL: Colour = (190, 205, 230)
INK: Colour = (8, 8, 22)
BUTTON_RADIUS = 44.0

Part = Circle | Image | Polygon | Stroke | Text


def arc(radius: float, first: float, last: float, at: complex = 0j) -> list[Point]:
    """Return the points of an arc. Its angles are in turns, clockwise from +x."""
    turns = (first + (last - first) * step / 24 for step in range(25))
    return pairs(at + cmath.rect(radius, math.tau * turn) for turn in turns)


def star(radius: float, at: complex = 0j) -> list[Point]:
    """Return the outline of a five-pointed star that points up."""
    rays = (cmath.rect(radius * (0.45 if n % 2 else 1), math.pi * n / 5) for n in range(10))
    return pairs(at - 1j * ray for ray in rays)


def shield(size: float, at: complex = 0j) -> list[tuple[float, float]]:
    half = [-1j, 0.4 - 0.84j, 0.82 - 0.8j, 0.82 + 0j, 0.7 + 0.38j, 0.42 + 0.74j]
    ring = [*half, 1.05j, *(-corner.conjugate() for corner in half[:0:-1])]
    return pairs([at + corner * size for corner in ring])


def _ball(at: complex, radius: float) -> list[Part]:
    shades: list[tuple[float, complex, Colour]] = [
        (0.9, 0j, (150, 166, 205)),
        (0.76, -0.1 - 0.14j, (208, 220, 245)),
        (0.52, -0.2 - 0.26j, (240, 245, 255)),
        (0.24, -0.3 - 0.38j, WHITE),
    ]
    return [
        Circle(radius, pair(at), colour=(225, 240, 255), glow=radius * 1.6),
        *(Circle(radius * r, pair(at + radius * shift), colour=c) for r, shift, c in shades),
    ]


def _flipper(length: float, colour: Colour, at: complex = 0j, way: complex = 1) -> list[Part]:
    def body(inset: float) -> list[tuple[float, float]]:
        ends = arc(PIVOT_RADIUS - inset, 0.24, 0.76) + arc(TIP_RADIUS - inset, -0.24, 0.24, length)
        return pairs([at + complex(*corner) * way for corner in ends])

    return [
        Polygon(body(0), colour=colour, glow=9),
        Polygon(body(2.2), colour=(245, 245, 255)),
        Circle(3 * abs(way), pair(at), colour=(110, 120, 150)),
    ]


def flipper(length: float, colour: Colour) -> Look:
    return Look(*_flipper(length, colour))


def _bumper(radius: float, colour: Colour, at: complex = 0j) -> list[Part]:
    return [
        Circle(radius, pair(at), colour=colour, glow=radius * 0.8),
        Circle(radius * 0.86, pair(at), colour=mixed(INK, colour, 0.25)),
        Circle(radius * 0.68, pair(at), colour=mixed(colour, WHITE, 0.15)),
        Polygon(star(radius * 0.55, at), colour=WHITE),
    ]


def bumper(radius: float, colour: Colour) -> Look:
    return Look(*_bumper(radius, colour))


def button(colour: Colour, side: str) -> Look:
    """Return a button that shows its flipper and its key."""
    way = 1 if side == "left" else -1
    arrow = [(way * x, 24 + y) for x, y in ((4, -6), (-6, 0), (4, 6))]
    return Look(
        Circle(BUTTON_RADIUS, colour=mixed(INK, colour, 0.4)),
        Circle(BUTTON_RADIUS, width=3.5, colour=colour, glow=16),
        Circle(BUTTON_RADIUS - 7, colour=mixed(INK, colour, 0.62)),
        *_flipper(56, colour, complex(-19 * way, 3), complex(0.68 * way, -0.3)),
        Polygon(arrow, colour=WHITE),
    )


def field_lines(reach: float) -> Look:
    arcs = [(reach * share, (share * 2 + n) / 3) for share in (0.5, 0.7, 0.9) for n in range(3)]
    return Look(*(Stroke(arc(radius, start, start + 0.2), 1.6, glow=5) for radius, start in arcs))


@lru_cache(256)
def words(text: str, size: float, width: float | None = None) -> Look:
    return Look(Text(text, size, glow=4, width=width, lines=1))


@lru_cache(16)
def spare_balls(count: int) -> Look:
    """Return the spare balls as rings, so that they do not look like balls in play."""
    places = ((min(16, 80 / count) * (n - (count - 1) / 2), 0) for n in range(count))
    return Look(*(Circle(4.5, at, 2, colour=GOLD, glow=4) for at in places))


_TARGET = [(-TARGET_LENGTH / 2, 0), (TARGET_LENGTH / 2, 0)]
BALL = Look(*_ball(0j, BALL_RADIUS), trail=BALL_RADIUS)
TARGET = Look(Stroke(_TARGET, 7, glow=9), Stroke(_TARGET, 2, colour=(90, 90, 90)))
LAMP = Look(Polygon(star(8), glow=10))
CHEVRON = Look(Stroke([(-4, -9), (4, 0), (-4, 9)], 4, glow=9))
HALO = Look(Circle(10, width=0.8, glow=4))
BLAZE = Look(Circle(10, glow=16))
SAVER = Look(Polygon(shield(11), glow=12), Polygon(shield(7), colour=(90, 90, 90)))
MAGNET = Look(
    Polygon([(-13, -5), *arc(13, 0.5, 0, 2j), (13, -5), (6, -5), *arc(6, 0, 0.5, 2j), (-6, -5)]),
    *(Polygon([(x, -13), (x + 7, -13), (x + 7, -7), (x, -7)], glow=6) for x in (-13, 6)),
)
CROWN = Look(Polygon([(-11, 7), (-13, -7), (-6, -1), (0, -10), (6, -1), (13, -7), (11, 7)], glow=6))
SPRING = Look(Stroke([(7 * (-1) ** n, n * 4.0) for n in range(13)], 1.6, colour=STEEL))
KNOB = Look(
    Stroke([(-9, 0), (9, 0)], 4, colour=STEEL),
    Stroke([(0, 0), (0, 18)], 4, colour=STEEL),
    Circle(13, (0, 24), colour=GOLD, glow=12),
    Polygon([(-6, 20), (6, 20), (0, 30)], colour=INK),
)
_RIGHT_RAIL = [(50, 18), (50, -14), *arc(38, 1, 0.75, 12 - 14j), (-12, -52)]
PICTURE = Look(
    Stroke([(-50, 18), (-50, -14), *arc(38, 0.5, 0.75, -12 - 14j)], 2.5, colour=CYAN, glow=7),
    Stroke(_RIGHT_RAIL, 2.5, colour=PINK, glow=7),
    *_bumper(12, GOLD, -22 - 20j),
    *_bumper(12, GREEN, 21 - 25j),
    *_flipper(54, RED, -44 + 28j, cmath.rect(0.62, 0.45)),
    *_flipper(54, RED, 44 + 28j, cmath.rect(0.62, math.pi + 0.35)),
    *_ball(3 + 3j, 8),
)
