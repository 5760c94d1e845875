"""Life-size outlines of a hand, a ruler and a mug, for the mouse, the demo and the benchmarks.

Points are complex numbers in millimetres. Each shape lies at the origin and points along +x.
"""

import cmath
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely

from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.frame import Shield

FINGER_RADIUS = 8.5
# The knuckle, direction and length of each finger of a right hand, from thumb to little finger.
_FINGERS = (
    (-28 - 26j, -1.00, 62),
    (24 - 27j, -0.30, 70),
    (28 - 7j, -0.04, 78),
    (25 + 12j, 0.22, 72),
    (16 + 28j, 0.55, 57),
)


@dataclass(frozen=True, eq=False)
class Silhouette:
    outline: Ring
    holes: tuple[Ring, ...] = ()
    tips: tuple[tuple[complex, float], ...] = ()  # each fingertip's centre and direction

    def placed(self, at: complex, angle: float) -> "Silhouette":
        turn = cmath.rect(1, angle)
        return Silhouette(
            self.outline * turn + at,
            tuple(hole * turn + at for hole in self.holes),
            tuple((tip * turn + at, direction + angle) for tip, direction in self.tips),
        )

    def shield(self, number: int, size: tuple[float, float]) -> Shield:
        """Return the shield that a source would report for this shape on a table of `size`."""
        rings = [(to_points(ring) / size).clip(-1, 2) for ring in (self.outline, *self.holes)]
        return Shield(number, rings[0], tuple(rings[1:]))


def _hand(fingers: tuple[tuple[complex, float, int], ...], extended: tuple[int, ...]) -> Silhouette:
    palm = shapely.Polygon([(-48, -10), (-48, 12), (8, 22), (18, 0), (14, -20), (-26, -22)])
    parts, tips = [palm.buffer(16)], []
    for index, (knuckle, direction, length) in enumerate(fingers):
        tip = knuckle + cmath.rect(length if index in extended else 10, direction)
        bone = shapely.LineString([(knuckle.real, knuckle.imag), (tip.real, tip.imag)])
        parts.append(bone.buffer(FINGER_RADIUS))
        if index in extended:
            tips.append((tip, direction))
    whole = shapely.union_all(parts).simplify(1.0)
    outline = shapely.get_coordinates(shapely.get_exterior_ring(whole))[:-1]
    return Silhouette(to_complex(outline), (), tuple(tips))


@cache
def open_hand() -> Silhouette:
    return _hand(_FINGERS, (0, 1, 2, 3, 4))


@cache
def pointing_hand() -> Silhouette:
    """Return a fist with its index finger out; the fingertip is the origin."""
    hand = _hand(_FINGERS, (1,))
    tip, direction = hand.tips[0]
    return hand.placed(-tip, 0).placed(0, -direction)


def ruler(length: float = 220.0, width: float = 22.0) -> Silhouette:
    corner = complex(length, width) / 2
    return Silhouette(np.array([corner, -corner.conjugate(), -corner, corner.conjugate()]))


def disc(radius: float, vertices: int = 24) -> Silhouette:
    return Silhouette(np.asarray(radius * np.exp(2j * np.pi * np.arange(vertices) / vertices)))


@cache
def mug() -> Silhouette:
    """Return the rim and the handle of a mug."""
    body = (
        shapely.Point(0, 0).buffer(41, 7).union(shapely.LineString([(36, 0), (62, 0)]).buffer(7, 3))
    )
    outline = shapely.get_coordinates(shapely.get_exterior_ring(body))[:-1]
    return Silhouette(to_complex(outline), (disc(31).outline,))
