"""The looks of the bricks and their surroundings."""

import cmath
import math
from collections.abc import Iterable
from functools import cache

from shieldwall_server.api import (
    Circle,
    Colour,
    Look,
    Point,
    Polygon,
    Stroke,
    Theme,
    arc,
    faded,
    mixed,
)
from ._arena import WATERLINE
from ._brick import Brick, Weight
from ._scenes import LEVELS, SCENES, Pose, extent, yard

PAINTS: tuple[Colour, ...] = (
    (240, 98, 88),
    (247, 152, 72),
    (246, 206, 96),
    (126, 204, 124),
    (76, 190, 204),
    (104, 148, 240),
    (180, 132, 232),
)
GOLD: Colour = (255, 214, 90)
PALE: Colour = (206, 214, 232)
INK: Colour = (12, 15, 28)
IRON: Colour = (150, 160, 182)
Part = Circle | Polygon | Stroke


def pairs(points: Iterable[complex]) -> list[Point]:
    return [(at.real, at.imag) for at in points]


def star(radius: float, at: complex = 0j) -> list[Point]:
    """Return the outline of a five-pointed star that points up."""
    rays = (cmath.rect(radius * (0.45 if n % 2 else 1), math.pi * n / 5) for n in range(10))
    return pairs(at - 1j * ray for ray in rays)


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def outline(half: complex, at: complex = 0j, angle: float = 0.0) -> list[Point]:
    spokes = half, -half.conjugate(), -half, half.conjugate()
    return pairs(at + spoke * cmath.rect(1, angle) for spoke in spokes)


@cache
def piece(paint: Colour | None, half: complex, halo: Colour | None = None) -> Look:
    """Return a brick's look. With no paint it is grey with a central dot, for the overlay."""
    colour = paint or (74, 82, 110)
    light, dark = mixed(colour, (255, 255, 255), 0.3), mixed(colour, INK, 0.35)
    parts: list[Part] = [Polygon(outline(half), colour=halo, glow=7)] if halo else []
    parts.append(Polygon(outline(half - 0.1 - 0.1j), colour=light if halo else dark))
    parts.append(Polygon(outline(half - 0.9 - 0.9j), colour=colour))
    if half == Weight.half:
        parts += [Circle(1.6, at, colour=dark) for at in outline(half * 0.62)]
    elif paint:
        grain = [[(-31 * side, -1.2 * side), (4 * side, -1.2 * side)] for side in (1, -1)]
        parts += [Stroke(line, 0.7, colour=light) for line in grain]
    if paint is None:
        parts.append(Circle(1.1, colour=PALE))
    return Look(*parts)


def all_pieces(halo: Colour) -> list[Look]:
    kinds = [(paint, Brick.half) for paint in (*PAINTS, None)]
    kinds += [(paint, Weight.half) for paint in (IRON, None)]
    return [piece(paint, half, lit) for paint, half in kinds for lit in (None, halo)]


def miniature(poses: list[Pose], size: float, at: complex = 0j) -> list[Part]:
    """Return the parts of a structure, scaled to fit a square around `at`."""
    xs = [x + side * extent(angle)[0] for x, _, angle in poses for side in (-1, 1)]
    ys = [y + side * extent(angle)[1] for _, y, angle in poses for side in (-1, 1)]
    middle = complex(min(xs) + max(xs), min(ys) + max(ys)) / 2
    scale = size / max(max(xs) - min(xs), max(ys) - min(ys))
    half = Brick.half * scale
    half = complex(half.real * 0.96, max(half.imag * 0.85, 0.2))
    outlines = [outline(half, at + (complex(x, y) - middle) * scale, a) for x, y, a in poses]
    return [Polygon(points, colour=paint_for(number)) for number, points in enumerate(outlines)]


def centre_of_mass(radius: float) -> list[Part]:
    """Return the chequered disc that is the symbol for a centre of mass."""
    quarters = [arc(radius * 0.84, start, start + math.pi / 2) for start in (0, math.pi)]
    return [Circle(radius), *(Polygon([(0, 0), *points], colour=INK) for points in quarters)]


def paint_for(number: int) -> Colour:
    return PAINTS[number % len(PAINTS)]


@cache
def picture(scene: str, size: float) -> Look:
    if scene == LEVELS:
        steps = [(x, 38.0 - 9 * level, 0.0) for level, x in enumerate((-6.0, 4, -4, 8, 0, -7))]
        prize = star(size * 0.22, size * -0.3j)
        return Look(*miniature(steps, size * 0.85, size * 0.19j), Polygon(prize, colour=GOLD))
    if scene == "yard":  # the whole scene is too wide to recognise in a small picture
        return Look(*miniature(yard(250), size))
    poses = SCENES[scene]()
    return Look(*miniature(poses[:22] if scene == "tower" else poses, size))


def sky(theme: Theme, width: float, floor: float, height: float) -> Look:
    """Return a gradient with a faint line for every ten centimetres above the floor."""
    bands = 24
    parts: list[Part] = []
    for band in range(bands):
        strip = rectangle(0, height * band / bands, width, height * (band + 1) / bands)
        colour = mixed(theme.background, (110, 100, 185), 0.34 * (band / bands) ** 1.6)
        parts.append(Polygon(strip, colour=colour))
    levels = range(round(floor) - 100, 0, -100)
    parts += [Stroke([(0, y), (width, y)], 0.6, colour=faded(theme.text, 0.08)) for y in levels]
    return Look(*parts)


def ground(
    theme: Theme, left: float, right: float, floor: float, width: float, height: float
) -> Look:
    """Return the ground and the water. They are drawn over the bricks, to hide those that sink."""
    waves = [(x, floor + WATERLINE + 1.8 * math.sin(x / 7)) for x in range(-4, round(width) + 8, 4)]
    return Look(
        Polygon([*waves, (width + 8, height), (-4, height)], colour=(24, 62, 116)),
        Stroke(waves, 1.2, colour=(96, 170, 236)),
        Polygon(rectangle(left, floor, right, height), colour=theme.shade(0.09)),
        Polygon(rectangle(left, floor, right, floor + 4), colour=theme.shade(0.54)),
    )
