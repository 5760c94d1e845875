"""Colours, outlines and the looks that several scenes share."""

import math
from collections.abc import Sequence
from functools import lru_cache

from shieldwall_server.api import Circle, Colour, Look, Point, Polygon, Stroke, box, mixed

Outline = tuple[Point, ...]
_CACHE_SIZE = 64  # cached looks of each kind; some scenes choose their sizes at random

RED: Colour = (255, 92, 104)
ORANGE: Colour = (255, 156, 66)
GOLD: Colour = (255, 212, 84)
GREEN: Colour = (86, 222, 132)
TEAL: Colour = (64, 214, 214)
BLUE: Colour = (78, 158, 255)
VIOLET: Colour = (184, 128, 255)
PINK: Colour = (255, 128, 198)
WHITE: Colour = (245, 247, 255)
GREY: Colour = (150, 162, 190)
INK: Colour = (14, 17, 32)
RAINBOW = (RED, ORANGE, GOLD, GREEN, TEAL, BLUE, VIOLET, PINK)


def regular(sides: int, radius: float, x: float = 0, y: float = 0) -> Outline:
    angles = (math.tau * n / sides for n in range(sides))
    return tuple((x + radius * math.sin(a), y - radius * math.cos(a)) for a in angles)


def shrunk(outline: Outline, by: float) -> Outline:
    """Return a convex, clockwise outline with each side moved inwards."""
    points, moved = [complex(*point) for point in outline], []
    for last, point, after in zip(points[-1:] + points, points, points[1:] + points, strict=False):
        a, b = (side / abs(side) for side in (point - last, after - point))
        moved.append(point + 1j * by * (a + b) / (1 + (a / b).real))
    return tuple((point.real, point.imag) for point in moved)


def rounded(
    outline: Sequence[Point], radius: float, colour: Colour, glow: float = 0
) -> list[Polygon | Stroke]:
    inner = shrunk(tuple(outline), radius)
    rim = Stroke(inner, 2 * radius, True, colour=colour, glow=glow)
    return [rim, Polygon(inner, colour=colour)]


@lru_cache(_CACHE_SIZE)
def block(outline: Outline) -> Look:
    """Return a white look, for an entity to tint."""
    if max(math.hypot(*point) for point in outline) < 12:
        return Look(Polygon(outline))
    face = rounded(shrunk(outline, 3.5), 1.5, (205, 205, 205))
    return Look(*rounded(outline, 3, (255, 255, 255), 5), *face)


@lru_cache(_CACHE_SIZE)
def counter(radius: float) -> Look:
    """Return a white look, for an entity to tint."""
    if radius < 9:
        return Look(Circle(radius))
    face = Circle(radius - 3.5, colour=(205, 205, 205))
    return Look(Circle(radius, glow=5), face, Circle(radius / 7, (radius / 2, 0)))


def floor(width: float, height: float, colour: Colour) -> Look:
    edge = box(width, height, (width / 2, height / 2))
    rim = Stroke(edge, 3, True, colour=mixed(colour, WHITE, 0.2), glow=14)
    return Look(Polygon(edge, colour=colour), rim)
