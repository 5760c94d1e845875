"""Colours and icons. An icon is about 14 mm across, and white so that it can be tinted."""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from shieldwall_server.api import Circle, Colour, Look, Polygon, Stroke, Theme, box
from .._model.points import Polyline, to_points
from .._model.seat import INKS

PAPER: Colour = (15, 18, 32)
PLATE: Colour = (31, 37, 60)
BRIGHT: Colour = (226, 232, 248)
DIM: Colour = (84, 93, 124)
WARNING: Colour = (255, 130, 100)
_PAPER_SHADE = 0.025  # of the theme; by default that is about `PAPER`, which exports use
_SLANT = cmath.rect(1, -math.pi / 4)


def _line(points: Sequence[complex] | Polyline, closed: bool = False, width: float = 1.4) -> Stroke:
    return Stroke(to_points(np.array(points, complex)), width, closed)


def _solid(points: Sequence[complex] | Polyline) -> Polygon:
    return Polygon(to_points(np.array(points, complex)))


def _arc(centre: complex, radius: float, start: float, end: float, steps: int = 16) -> Polyline:
    """Return the points of an arc. Angles are in degrees, clockwise."""
    return np.asarray(centre + radius * np.exp(1j * np.radians(np.linspace(start, end, steps))))


def _arrowhead(tip: complex, direction: complex, size: float = 2.6) -> Stroke:
    return _line([tip + direction * size * (-1 + 1j), tip, tip + direction * size * (-1 - 1j)])


def rounded_box(half: complex, radius: float, centre: complex = 0) -> Polyline:
    x, y = half.real - radius, half.imag - radius
    corners = complex(x, y), complex(-x, y), complex(-x, -y), complex(x, -y)
    arcs = [_arc(centre + at, radius, 90 * n, 90 * n + 90, 6) for n, at in enumerate(corners)]
    return np.concatenate(arcs)


def _slanted(*points: complex) -> Polyline:
    return np.array([point * _SLANT for point in points])


def _undo_arrow(side: int) -> Look:
    path = np.concatenate([[-5.5 - 2.5j], _arc(1.6 + 1.5j, 4, -90, 90), [-2 + 5.5j]])
    tip = complex(-6 * side, -2.5)
    return Look(_line(path.real * side + 1j * path.imag), _arrowhead(tip, -side, 3))


def _corners(half: float, arm: float) -> list[Stroke]:
    corner = np.array([complex(half - arm, half), complex(half, half), complex(half, half - arm)])
    return [_line(corner * 1j**turn, width=1.1) for turn in range(4)]


PEN = Look(
    _line(_slanted(-8.5, -4 - 2.4j, 7.5 - 2.4j, 7.5 + 2.4j, -4 + 2.4j), True),
    _solid(_slanted(-8.5, -4.6 - 2j, -4.6 + 2j)),
    _line(_slanted(4.4 - 2.4j, 4.4 + 2.4j), width=1.1),
)
ERASER = Look(
    _line(rounded_box(6.8 + 3.6j, 1.4) * _SLANT - 0.8j, True),
    _solid(_slanted(-1.5 - 3.4j, 6.4 - 3.4j, 6.4 + 3.4j, -1.5 + 3.4j) - 0.8j),
    _line([-1.5 + 6.4j, 7 + 6.4j]),
)
_FOUR_HEADS = [_arrowhead(7.4 * 1j**turn, 1j**turn, 2.2) for turn in range(4)]
MOVE = Look(_line([-7, 7]), _line([-7j, 7j]), *_FOUR_HEADS)
UNDO, REDO = _undo_arrow(1), _undo_arrow(-1)
PASTE = Look(
    _line(rounded_box(5 + 6j, 1.5, 0.8j), True),
    _solid(rounded_box(2.6 + 1.5j, 0.8, -5.4j)),
    *(_line([complex(-2, y), complex(2, y)], width=1.1) for y in (0, 3)),
)
PHYSICS = Look(
    _line(rounded_box(4 + 4j, 1) * cmath.rect(1, 0.45) + 3, True),
    *(_line([complex(x, y), complex(x + 3.2, y)]) for x, y in ((-6.5, -3.6), (-8, 0), (-6.5, 3.6))),
)
TILT = Look(_solid([-7.5 - 0.5j, 7.5 + 6.5j, -7.5 + 6.5j]), Circle(3.3, (0.6, -2.6), 1.4))
NEW_PAGE = Look(
    _line([-5.2 - 6.8j, 1.6 - 6.8j, 5.2 - 3.2j, 5.2 + 6.8j, -5.2 + 6.8j], True),
    *(_line([1.2j - arm, 1.2j + arm], width=1.2) for arm in (2.5, 2.5j)),
)
GRIP = Look(*(Circle(0.95, (x, y)) for x in (-1.9, 1.9) for y in (-4.2, 0, 4.2)))
SCREEN = Look(_line(rounded_box(5.4 + 3.8j, 1, -1j), True), _line([-7 + 5.2j, 7 + 5.2j]))
FLIP = Look(
    _solid([-1.8 - 5.5j, -1.8 + 5j, -6.8 + 5j]),
    _line([2.2 - 4.6j, 2.2 + 4.6j, 6.5 + 4.6j], True, 1.1),
)
COPY = Look(
    _line(rounded_box(4 + 4j, 1.3, 1.8 + 1.8j), True),
    _line([-5.6 + 2j, *_arc(-4.2 - 4.2j, 1.4, 180, 270, 5), 2 - 5.6j]),
)
GROUP = Look(
    *_corners(6.2, 2.8), Circle(2.3, (-1.7, -1.7)), _solid(rounded_box(2 + 2j, 0.4, 2 + 2j))
)
UNGROUP = Look(
    Circle(2.8, (-3.8, -3.8)),
    _solid(rounded_box(2.5 + 2.5j, 0.4, 3.8 + 3.8j)),
    *(_line([complex(x, -x), complex(x + 2, -x - 2)], width=1.1) for x in (-5, -1, 3)),
)
DELETE = Look(
    _line([-5.6 - 3.8j, 5.6 - 3.8j]),
    _line([-2 - 4j, -2 - 6.2j, 2 - 6.2j, 2 - 4j], width=1.1),
    _line([-4.2 - 3.8j, -3.4 + 6j, 3.4 + 6j, 4.2 - 3.8j]),
    *(_line([complex(x, -1), complex(x, 3.2)], width=1) for x in (-1.2, 1.2)),
)
ROTATE = Look(_line(_arc(0, 4.8, 20, 310)), _arrowhead(4.4 - 2.2j, cmath.rect(1, 0.7), 2.2))
SCALE = Look(
    _line([-4 - 4j, 4 + 4j]), *(_arrowhead(4.4 * (s + s * 1j), s / _SLANT, 2.6) for s in (-1, 1))
)
LOCK = Look(
    _solid(rounded_box(4 + 3j, 1, 2j)),
    _line([-2.4 - 0.5j, *_arc(-2.6j, 2.4, 180, 360), 2.4 - 0.5j]),
)
DISC = Look(Circle(10))
RING = Look(Circle(10, width=1.3))
KNOB = Look(Circle(10.6), Circle(9.7, colour=(44, 46, 64)))


def _sample_curve() -> Polyline:
    t = np.linspace(-4.4, 3.9, 90)
    curve: Polyline = 7 * t - 17 * np.sin(t) - 1j * (17 * np.cos(t) - 1.2 * t)
    return curve


def _pencil_at(tip: complex, size: float, colour: Colour) -> list[Stroke]:
    outlines = (part for part in PEN.parts if isinstance(part, Stroke))
    shift = to_points(np.array([tip + 8.5 * _SLANT * size]))
    lines = [(np.asarray(p.points) * size + shift, p.width * size, p.closed) for p in outlines]
    return [Stroke(points, width, closed, colour=colour) for points, width, closed in lines]


def empty_hint() -> Look:
    """Return the look that is shown on an empty canvas."""
    curve = _sample_curve() * 1.5 - 20
    pencil = _pencil_at(complex(curve[-1]) + 3 - 3j, 2.6, (74, 86, 130))
    return Look(Stroke(to_points(curve), 3.2, colour=(52, 62, 98)), *pencil)


def launcher_picture() -> Look:
    """Return the picture for the launcher."""
    curve = _sample_curve()
    curve = curve.real * 0.9 + curve.imag * 1.6j + (-13 - 2j)
    bands = zip(INKS[1:], range(0, 90, 18), strict=True)
    return Look(
        *(Stroke(to_points(curve[n : n + 19]), 6.5, colour=c, glow=4) for c, n in bands),
        *_pencil_at(complex(curve[-1]) + 4 - 4j, 2.4, INKS[0]),
    )


@cache
def hand_colours(theme: Theme) -> tuple[Colour, Colour, Colour]:
    """Return the colours of a lone finger, an idle hand and a sweeping hand."""
    return theme.shade(_PAPER_SHADE), theme.shade(0.3), theme.accent


def paper(theme: Theme, width: float, height: float) -> Look:
    return Look(
        Polygon(box(width, height, (width / 2, height / 2)), colour=theme.shade(_PAPER_SHADE))
    )


def chevrons(width: float, height: float, gap: float) -> Look:
    """Return rows of marks that point down, `gap` apart, and fill a box around the origin."""
    xs, ys = (np.arange(-side / 2 + gap / 2, side / 2, gap) for side in (width, height))
    mark = np.array([-1 - 0.4j, 0.4j, 1 - 0.4j]) * gap / 9
    return Look(*(_line(mark + complex(x, y), width=gap / 30) for x in xs - xs.mean() for y in ys))


def dots(width: float, height: float, colour_at: Callable[[complex], Colour]) -> Look:
    gap = max(30.0, math.sqrt(width * height / 600))
    xs, ys = (np.arange((side - gap) / 2 % gap, side, gap).tolist() for side in (width, height))
    places = [complex(x, y) for x in xs for y in ys]
    return Look(*(Circle(0.85, (p.real, p.imag), colour=(*colour_at(p)[:3], 70)) for p in places))
