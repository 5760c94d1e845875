"""Finds the time of impact of balls with shields within a tick.

pymunk has no continuous collision detection and no concave shapes, so shields are not in its space.
After it has stepped, each ball's path is swept against the outlines that it came near.

Only outer outlines count. A ball in a hole is moved out like one under a palm, so that neither a
mug nor two hands that merge can trap it.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shieldwall_server._input.outline import Contour, offsets_from_edges
from shieldwall_server._input.shield import ShieldMotion
from shieldwall_server._physics.broad_phase import Approach

PENETRATION_DEPTH = 0.5  # in radii; a ball whose centre is nearer an outline is under it


class Impact(NamedTuple):
    """A ball's first contact with a shield. Positions and directions are in the shield's frame."""

    substeps: float  # into the tick
    overlap: float  # 0 or less; of two impacts at one time, the deeper comes first
    shield: int
    edge: int
    leg: Approach
    place: complex  # of the ball's centre
    normal: complex


class Penetration(NamedTuple):
    """A ball that began the tick under an outline."""

    shield: int
    exit_point: complex  # in the shield's frame


def sweep(
    legs: Iterable[Approach], radii: list[float], shields: list[ShieldMotion]
) -> tuple[dict[int, Impact], dict[int, Penetration]]:
    """Return the first impacts and the penetrations, by ball. No ball is in both."""
    impacts: dict[int, Impact] = {}
    penetrations: dict[int, Penetration] = {}
    for leg in legs:
        contour, radius = shields[leg.shield].contour, radii[leg.ball]
        penetrates, impact = _first_impact(leg, radius, contour)
        if leg.first == 0 and (penetrates or leg.inside):
            known = penetrations.get(leg.ball)
            if known is None or leg.shield < known.shield:
                penetrations[leg.ball] = Penetration(leg.shield, _exit_point(leg, radius, contour))
        elif impact and (leg.ball not in impacts or impact[:3] < impacts[leg.ball][:3]):
            impacts[leg.ball] = impact
    return {
        ball: impact for ball, impact in impacts.items() if ball not in penetrations
    }, penetrations


def _first_impact(leg: Approach, radius: float, contour: Contour) -> tuple[bool, Impact | None]:
    """Return whether the ball begins too deep in an edge, and the leg's first impact."""
    start, corner, following = leg.start, contour.ring.item, 1 - len(contour.ring)
    path = leg.end - start + 1e-9  # a ball at rest heads along +x
    nearest = length = abs(path) / radius
    unit, penetrates, found = path / length, False, None
    for edge in leg.edges:
        a, b = corner(edge) - start, corner(edge + following) - start
        gap, distance, normal = _edge_impact(a / unit, b / unit)
        penetrates |= gap < PENETRATION_DEPTH
        if distance < nearest:
            nearest, found = distance, (edge, normal)
    if found is None:
        return penetrates, None
    (edge, normal), travel = found, max(nearest, 0)
    substeps = leg.first + (leg.last - leg.first) * travel / length
    place, normal = start + unit * travel, normal * unit / radius
    return penetrates, Impact(substeps, min(nearest, 0), leg.shield, edge, leg, place, normal)


def _edge_impact(a: complex, b: complex) -> tuple[float, float, complex]:
    """Sweep a ball of radius 1 from 0 along +x against the edge ab and its corner a.

    Return its centre's distance from the edge, its travel until the impact, and the normal there.
    The travel is negative if it already overlaps and is moving deeper, and infinite for a miss.
    """
    gap, distance, normal = abs(a), math.inf, 0j
    if length := abs(b - a):
        along = (b - a) / length
        local = -a * along.conjugate()  # the ball, with the edge along +x
        if 0 <= local.real <= length:
            gap = abs(local.imag)
        normal = along * (1j if local.imag >= 0 else -1j)
        if normal.real < -1e-9:
            to_edge = (1 - abs(local.imag)) / normal.real
            if 0 <= local.real + (to_edge * along.real if to_edge > 0 else 0) <= length:
                distance = to_edge
    if a.real > 0 and -1 < a.imag < 1 and distance > 0:
        to_corner = a.real - math.sqrt(1 - a.imag**2)
        if to_corner < distance:
            away = max(to_corner, 0) - a
            return gap, to_corner, away / abs(away)
    return gap, distance, normal


def _exit_point(leg: Approach, radius: float, contour: Contour) -> complex:
    """Return the nearest position at which the ball just clears the nearest edge."""
    offsets = offsets_from_edges(leg.start - contour.ring, contour.edges)
    nearest: complex = offsets.item(np.abs(offsets).argmin())
    return leg.start - nearest + cmath.rect(-radius if leg.inside else radius, cmath.phase(nearest))
