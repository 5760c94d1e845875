"""Casts of a disc against the solid shields."""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass

from pymunk import Vec2d

from shieldwall._protocol.looks import Point
from shieldwall_server._input import rings
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.vectors import vector
from shieldwall_server._internals import internals


@dataclass(frozen=True)
class CastHit:
    """Where a disc that moves along a line first touches a shield."""

    shield: Shield
    share: float  # of the way from the start to the end
    position: Vec2d  # of the disc's centre
    normal: Vec2d  # of length 1, pointing out of the shield


def checked_line(start: Point, end: Point, radius: float) -> tuple[complex, complex]:
    """Return a line's ends as complex numbers. Raise if it, or a distance from it, is invalid."""
    try:
        (x, y), (end_x, end_y) = start, end
        is_valid = radius >= 0 and math.isfinite(x + y + end_x + end_y)
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise ValueError(
            "this needs two finite points (x, y), and a radius or distance that is 0 or more, "
            f"not {start!r:.40}, {end!r:.40} and {radius!r:.40}"
        )
    return complex(x, y), complex(end_x, end_y)


def cast(shields: Iterable[Shield], start: Point, end: Point, radius: float) -> CastHit | None:
    origin, goal = checked_line(start, end, radius)
    move = goal - origin
    first: CastHit | None = None
    for shield in (shield for shield in shields if shield.solid):
        motion = internals(shield)
        centre, turn, parts = motion.centre, cmath.rect(1, motion.angle), motion.solid_parts(False)
        for ring in [motion.contour.ring] if parts is None else parts:
            share, normal = rings.cast(ring, (origin - centre) / turn, move / turn, radius)
            if share <= 1 and (first is None or share < first.share):
                position = vector(origin + move * share)
                first = CastHit(shield, share, position, vector(normal * turn))
    return first
