"""The game's looks. Sizes are those of the default table; entities scale them to others."""

import math
from functools import cache

import numpy as np

from shieldwall_server.api import (
    Circle,
    Colour,
    Look,
    Polygon,
    Stroke,
    Text,
    Theme,
    Vec2d,
    box,
    faded,
    mixed,
)

RED: Colour = (255, 70, 84)
BLUE: Colour = (56, 160, 255)
GOLD: Colour = (255, 208, 80)
GREEN: Colour = (70, 235, 120)
VIOLET: Colour = (205, 130, 255)
WHITE: Colour = (255, 255, 255)
INK: Colour = (10, 12, 22)

CANNON_RADIUS = 27.0
BARREL = 40.0
BASE_DEPTH = 20.0
POWERUP_RADIUS = 21.0
BAR_LENGTH = 130.0
GUARD_LENGTH = 84.0
GUARD_RADIUS = 9.0

_Part = Circle | Polygon | Stroke | Text


@cache
def half(theme: Theme, colour: Colour, width: float, height: float) -> Look:
    """Return one side of the field, with its centre line at the bottom."""
    line = [(-width / 2, height / 2 - 6), (width / 2, height / 2 - 6)]
    return Look(
        Polygon(box(width, height), colour=mixed(theme.background, colour, 0.07)),
        Polygon(box(width, height), stripes=22, colour=mixed(theme.background, colour, 0.15)),
        Stroke(line, 2.2, colour=colour, glow=9),
    )


@cache
def cannon(colour: Colour) -> Look:
    return Look(
        Stroke([(0, 0), (BARREL - 7, 0)], 17, colour=colour, glow=8),
        Stroke([(0, 0), (BARREL - 7, 0)], 11, colour=INK),
        Circle(CANNON_RADIUS, colour=colour, glow=18),
        Circle(CANNON_RADIUS - 4, colour=mixed(INK, colour, 0.12)),
        Circle(17, width=1.2, colour=faded(colour, 0.7)),
    )


@cache
def shot(colour: Colour, turned: bool = False) -> Look:
    """Return a shot of radius 10. One that has been deflected has a gold ring."""
    ring = [Circle(10, width=3, colour=GOLD)] if turned else []
    core = Circle(5.5, colour=mixed(colour, WHITE, 0.85))
    return Look(Circle(10, colour=colour, glow=18), core, *ring, trail=17)


def base(length: float, hits: int, full: int) -> Look:
    """Return a white base for tinting. Its lit cells show the hits that it can still take."""
    cells = min(full, 20, math.ceil(length / 10))  # so that none is much under 10 mm wide
    return _base(length, math.ceil(hits * cells / full), cells)


@cache
def _base(length: float, lit: int, cells: int) -> Look:
    pitch = (length - 8) / cells
    parts: list[_Part] = [Polygon(box(length, BASE_DEPTH), colour=(30, 30, 30))]
    for cell in range(cells):
        middle = (cell - (cells - 1) / 2) * pitch
        points = box(pitch - 3, BASE_DEPTH - 9, (middle, 0))
        parts.append(Polygon(points, colour=faded(WHITE, 0.99 if cell < lit else 0.16)))
    return Look(*parts)


@cache
def base_frame(colour: Colour, length: float, protected: bool) -> Look:
    """Return the frame that shows whose a base is, with a second line during the countdown."""
    frame = Stroke(box(length + 2, BASE_DEPTH + 2, radius=3), 5, True, colour=colour, glow=16)
    cover = Stroke(box(length + 20, BASE_DEPTH + 20, radius=14), 2, True, glow=8)
    return Look(frame, cover) if protected else Look(frame)


@cache
def ruin(length: float) -> Look:
    steps = np.linspace(-length / 2, length / 2, round(length / 11))
    crack = [(x, 5 * math.sin(i * i * 1.7)) for i, x in enumerate(steps.tolist())]
    return Look(
        Polygon(box(length, BASE_DEPTH), colour=(0, 0, 0, 130)),
        Stroke(box(length, BASE_DEPTH), 1, closed=True, colour=(90, 80, 80, 150)),
        Stroke(crack, 1.2, colour=(200, 80, 30, 130), glow=4),
    )


@cache
def bar_track(colour: Colour) -> Look:
    """Return the empty power bar, with an arrowhead and dots that show the aim."""
    end = BARREL + 8 + BAR_LENGTH
    dots = [Circle(2, (end + 22 * n, 0), colour=faded(colour, 1 - n / 8)) for n in range(2, 8)]
    return Look(
        Stroke([(BARREL + 8, 0), (end, 0)], 13, colour=faded(colour, 0.8), glow=6),
        Stroke([(BARREL + 8, 0), (end, 0)], 10, colour=INK),
        Stroke([(end + 12, -10), (end + 23, 0), (end + 12, 10)], 3.5, colour=colour, glow=6),
        *dots,
    )


BAR_FILL = Look(Polygon([(0, -3.5), (BAR_LENGTH, -3.5), (BAR_LENGTH, 3.5), (0, 3.5)], glow=7))
RIPPLE = Look(Circle(50, width=2.5, glow=8))


@cache
def badge(colour: Colour, icon: Look) -> Look:
    rim = Circle(POWERUP_RADIUS - 1, width=2.5, colour=colour, glow=20)
    return Look(Circle(POWERUP_RADIUS, colour=mixed(INK, colour, 0.18)), rim, *icon.parts)


SCATTER_BOMB = Look(
    Circle(4, colour=WHITE),
    *(Circle(3.3, Vec2d(11.5, 0).rotated(n * math.tau / 7), colour=GOLD) for n in range(7)),
)
REPAIR = Look(*(Stroke([-end, end], 7, colour=GREEN) for end in (Vec2d(9, 0), Vec2d(0, 9))))
OVERDRIVE = Look(
    Polygon([(4, -14), (-8, 2), (-1, 2), (-4, 14), (8, -3), (1, -3)], colour=WHITE, glow=4)
)


def _robot(colour: Colour, k: float) -> list[_Part]:
    return [
        Stroke([(0, -9 * k), (0, -15 * k)], 1.6 * k, colour=colour),
        Circle(2.2 * k, (0, -16 * k), colour=colour),
        Polygon(box(24 * k, 18 * k), colour=INK),
        Stroke(box(24 * k, 18 * k), 2 * k, closed=True, colour=colour, glow=5),
        *(Circle(2.7 * k, (x * k, -2 * k), colour=WHITE) for x in (-5.5, 5.5)),
        Stroke([(-5 * k, 4.5 * k), (5 * k, 4.5 * k)], 1.5 * k, colour=WHITE),
    ]


@cache
def robot(colour: Colour) -> Look:
    return Look(*_robot(colour, 1.7), upright=True)


@cache
def level_icon(colour: Colour, rank: int) -> Look:
    """Return a robot over one, two or three dots."""
    dots = [Circle(2.6, (8 * n - 4 * (rank - 1), 16), colour=GOLD) for n in range(rank)]
    return Look(*_robot(colour, 0.9), *dots, upright=True)


@cache
def guard(colour: Colour) -> Look:
    ends = [(-GUARD_LENGTH / 2, 0), (GUARD_LENGTH / 2, 0)]
    return Look(
        Stroke(ends, 2 * GUARD_RADIUS, colour=colour, glow=12),
        Stroke(ends, 2 * GUARD_RADIUS - 5, colour=mixed(INK, colour, 0.3)),
        *_robot(colour, 1.0),
        upright=True,
    )


@cache
def touch_icon(colour: Colour) -> Look:
    """Return a button with a pointing hand."""
    fingers = [((-6, -26), (-6, 12)), ((5, -4), (5, 12)), ((15, -1), (15, 12)), ((24, 4), (24, 14))]
    bones = [*fingers, ((-23, 8), (-8, 27))]
    palm = [(-8, 10), (25, 10), (25, 24), (19, 34), (-2, 34), (-8, 26)]
    return Look(
        Circle(56, colour=mixed(INK, colour, 0.25)),
        Circle(56, width=4, colour=colour, glow=26),
        Circle(13, (-6, -27), width=2.2, colour=colour, glow=5),
        *(Stroke(bone, 9) for bone in bones),
        Polygon(palm),
        Stroke(palm, 7, closed=True),
        upright=True,
    )


@cache
def ready(colour: Colour) -> Look:
    check_mark = Stroke([(-24, 2), (-7, 20), (26, -19)], 11)
    return Look(Circle(56, colour=colour, glow=34), check_mark, upright=True)


@cache
def result(won: bool, word: str, colour: Colour) -> Look:
    """Return a crown or a broken shield, with the word for the result."""
    if won:
        crown = [(-38, -18), (-46, -72), (-21, -48), (0, -82), (21, -48), (46, -72), (38, -18)]
        jewels = [Circle(5.5, crown[n], colour=WHITE) for n in (1, 3, 5)]
        emblem: list[_Part] = [Polygon(crown, colour=GOLD, glow=22), *jewels]
    else:
        crack = [(0, -80), (-7, -62), (6, -48), (-4, -34), (0, -14)]
        rim = [(-20, -28), (-29, -48), (-29, -72)]
        left = [(x - 4, y) for x, y in crack + rim]
        right = [(x + 4, y + 3) for x, y in crack + [(-x, y) for x, y in rim]]
        emblem = [Polygon(left, colour=(150, 156, 175)), Polygon(right, colour=(110, 116, 135))]
    text = Text(word, 74, (0, 34), colour=colour, glow=12 if won else 0)
    return Look(*emblem, text, upright=True)


PICTURE = Look(
    Stroke([(-26, -38), (26, -38)], 8, colour=RED, glow=8),
    Stroke([(-26, 38), (26, 38)], 8, colour=BLUE, glow=8),
    Stroke([(-34, -16), (0, 10), (24, -10)], 3, colour=faded(RED, 0.55)),
    Circle(7, (28, -14), colour=RED, glow=12),
    Circle(3.5, (28, -14)),
    Stroke([(-22, 19), (22, 19)], 5, colour=(150, 255, 235), glow=8),
)
