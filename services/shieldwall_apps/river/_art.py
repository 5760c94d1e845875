"""The looks of the launcher's picture, and of the things in the landscape, in cells."""

import cmath
import math

import numpy as np

from shieldwall_server.api import Circle, Colour, Dots, Look, Point, Polygon, Stroke, mixed

BALL_RADIUS = 4.0
_SHADOW = (40, 30, 30, 60)
_HULL = [(5.4, 0), (3.8, 1.4), (1, 2.3), (-2.4, 2.2), (-4.4, 1.5)]
_SAIL = [(1.6, 0), (0.9, 1.9), (-0.7, 3.3), (-3.2, 3.9), (-1.2, 1.6)]
_JIB = [(5.2, 0), (4.2, 1.5), (2.2, 2.4), (3.2, 1.0)]


def _points(points: list[complex]) -> list[Point]:
    return [(point.real, point.imag) for point in points]


def _boat(colour: Colour) -> Look:
    hull = np.array([*_HULL, *((x, -y) for x, y in _HULL[:0:-1])])
    return Look(
        Stroke(hull * 1.1, 0.9, closed=True, colour=(255, 255, 255, 70)),
        Polygon(hull, colour=colour),
        Polygon(hull * (0.7, 0.52) - (0.2, 0), colour=(150, 98, 58)),
        Polygon(np.array(_SAIL) * (1, 0.6) - (0.7, 0.5), colour=_SHADOW),
        Polygon(_SAIL, colour=(255, 252, 242)),
        Polygon(_JIB, colour=(244, 238, 224)),
        Stroke([_SAIL[0], _SAIL[4], _SAIL[3]], 0.3, colour=(112, 72, 44)),
        Circle(0.45, _SAIL[0], colour=(92, 58, 36)),
    )


def _palm(fronds: int, turn: float) -> Look:
    """Return a palm from above, lit from the top left."""
    outline = [0, 1.5 + 0.8j, 3.2 + 0.9j, 5 + 0.5j, 3.2 - 0.25j, 1.5 - 0.45j]
    shadows, leaves = [], []
    for n in range(fronds):
        angle = turn + n * math.tau / fronds + 0.2 * math.sin(n * 5)
        way = cmath.rect(1 + 0.14 * math.sin(n * 7), angle)
        lit = (1 - math.cos(angle - math.pi / 4)) / 2
        frond = [point * way for point in outline]
        shadows.append(Polygon(_points([p + 1.7 + 1.7j for p in frond]), colour=_SHADOW))
        leaves += [
            Polygon(_points(frond), colour=mixed((22, 84, 50), (64, 138, 58), lit)),
            Polygon(_points(frond[:4]), colour=mixed((44, 116, 58), (146, 194, 78), lit)),
        ]
    return Look(*shadows, *leaves, Circle(0.5, colour=(120, 84, 44)))


def _bush(crowns: int) -> Look:
    centres = [cmath.rect(0.85 * math.sqrt(n), 2.4 * n + crowns) for n in range(crowns)]
    layers: list[tuple[complex, float, Colour]] = [
        (0.7 + 0.7j, 1.25, (40, 30, 30, 40)),
        (0, 1.25, (30, 92, 54)),
        (-0.2 - 0.2j, 0.9, (62, 132, 62)),
        (-0.4 - 0.4j, 0.45, (122, 176, 78)),
    ]
    return Look(
        *(
            Dots(_points([centre + shift for centre in centres]), radius, colour=colour)
            for shift, radius, colour in layers
        )
    )


def _beach_ball() -> Look:
    colours = (238, 66, 58), (255, 252, 244), (255, 200, 40), (255, 252, 244)
    arc = BALL_RADIUS * np.exp(1j * np.linspace(0, math.tau / 8, 6))
    return Look(
        Circle(BALL_RADIUS + 0.6, colour=_SHADOW),
        *(
            Polygon(_points([0, *(arc * 1j ** (n / 2)).tolist()]), colour=colours[n % 4])
            for n in range(8)
        ),
        Circle(BALL_RADIUS - 0.3, width=0.6, colour=_SHADOW),
        Circle(0.9),
    )


def _picture() -> Look:
    x = np.linspace(-43, 43, 30)
    river = np.column_stack([x, -13 * np.sin(x / 13.7)])
    hills = [((-16, -22), 17), ((18, 24), 16)]
    return Look(
        Circle(52, colour=(228, 190, 134)),
        *(
            Circle(radius * share, at, colour=mixed((206, 132, 84), (228, 186, 128), share * 0.75))
            for at, radius in hills
            for share in (1, 0.66, 0.33)
        ),
        Stroke(river[2:-2], 25, colour=(112, 156, 68)),
        Stroke(river, 17, colour=(120, 216, 210)),
        Stroke(river, 11, colour=(22, 144, 192)),
        Polygon([(8, -6), (3, 2), (-5, 6), (-8, 1), (-2, -5)], colour=(226, 62, 52)),
        Polygon([(3, -3), (3, 5), (-3, 9), (-1, 2)]),
    )


BOATS = [_boat(c) for c in ((226, 62, 52), (250, 196, 48), (255, 130, 40), (200, 70, 170))]
BALL = _beach_ball()
TREES = [_palm(7, 0), _palm(8, 1), _palm(9, 2), _bush(3), _bush(5), _bush(7)]
BUBBLES = Look(Circle(10, width=0.9, colour=(235, 252, 255)))
PICTURE = _picture()
