"""Finds where balls first meet shields during a tick.

pymunk has no continuous collision detection and no concave shapes, so balls do not meet shields in
its space. After it has stepped, each ball's path is swept against the outlines that it came near.

A ball knows only a shield's outer outline. It is let out of a hole as it is out of a palm, so that
neither a mug nor two hands that merge can trap it.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shieldwall_server._input.outline import Contour, offsets_from_edges
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.broad_phase import Approach

SUNK = 0.5  # a ball whose centre is nearer an outline than this share of its radius is buried


class Impact(NamedTuple):
    """Places and directions are in the shield's frame."""

    substeps: float  # into the tick
    overlap: float  # 0 or less; of two impacts at one time, the deeper comes first
    shield: int
    edge: int
    leg: Approach
    place: complex  # of the ball's centre
    normal: complex


class Burial(NamedTuple):
    """Of a ball that began the tick under an outline."""

    shield: int
    way_out: complex  # a place in the shield's frame


def sweep(
    legs: Iterable[Approach], radii: list[float], shields: list[Shield]
) -> tuple[dict[int, Impact], dict[int, Burial]]:
    """By ball: the first impact of each that has one, unless it was buried to begin with."""
    impacts: dict[int, Impact] = {}
    burials: dict[int, Burial] = {}
    for leg in legs:
        contour, radius = shields[leg.shield]._contour, radii[leg.ball]
        sunk, impact = _first_impact(leg, radius, contour)
        if leg.first == 0 and (sunk or leg.inside):
            known = burials.get(leg.ball)
            if known is None or leg.shield < known.shield:
                burials[leg.ball] = Burial(leg.shield, _way_out(leg, radius, contour))
        elif impact and (leg.ball not in impacts or impact[:3] < impacts[leg.ball][:3]):
            impacts[leg.ball] = impact
    return {ball: impact for ball, impact in impacts.items() if ball not in burials}, burials


def _first_impact(leg: Approach, radius: float, contour: Contour) -> tuple[bool, Impact | None]:
    """And whether the ball begins sunk in an edge."""
    start, corner, following = leg.start, contour.ring.item, 1 - len(contour.ring)
    path = leg.end - start + 1e-9  # a ball at rest heads along +x
    nearest = length = abs(path) / radius
    unit, sunk, found = path / length, False, None
    for edge in leg.edges:
        a, b = corner(edge) - start, corner(edge + following) - start
        gap, distance, normal = _meeting(a / unit, b / unit)
        sunk |= gap < SUNK
        if distance < nearest:
            nearest, found = distance, (edge, normal)
    if found is None:
        return sunk, None
    (edge, normal), travel = found, max(nearest, 0)
    substeps = leg.first + (leg.last - leg.first) * travel / length
    place, normal = start + unit * travel, normal * unit / radius
    return sunk, Impact(substeps, min(nearest, 0), leg.shield, edge, leg, place, normal)


def _meeting(a: complex, b: complex) -> tuple[float, float, complex]:
    """For a ball of radius 1 at 0: its centre's distance from the edge ab, how far it goes along
    +x to meet that edge or its corner a, and the normal there.

    How far it goes is negative if it overlaps already and is going deeper, and infinite for a miss.
    """
    gap, distance, normal = abs(a), math.inf, 0j
    if length := abs(b - a):
        along = (b - a) / length
        seen = -a * along.conjugate()  # the ball, with the edge along +x
        if 0 <= seen.real <= length:
            gap = abs(seen.imag)
        normal = along * (1j if seen.imag >= 0 else -1j)
        if normal.real < -1e-9:
            to_edge = (1 - abs(seen.imag)) / normal.real
            if 0 <= seen.real + (to_edge * along.real if to_edge > 0 else 0) <= length:
                distance = to_edge
    if a.real > 0 and -1 < a.imag < 1 and distance > 0:
        to_corner = a.real - math.sqrt(1 - a.imag**2)
        if to_corner < distance:
            away = max(to_corner, 0) - a
            return gap, to_corner, away / abs(away)
    return gap, distance, normal


def _way_out(leg: Approach, radius: float, contour: Contour) -> complex:
    """The nearest place that just clears the nearest edge."""
    offsets = offsets_from_edges(leg.start - contour.ring, contour.edges)
    nearest: complex = offsets.item(np.abs(offsets).argmin())
    return leg.start - nearest + cmath.rect(-radius if leg.inside else radius, cmath.phase(nearest))
