"""Narrows a tick down to the few edges of shields that each ball comes near.

A ball's path is cut into straight *legs*, wherever a substep changed its velocity, and each leg is
seen in each shield's own moving, turning frame. There are two ways to the same result, because one
call of numpy costs as much as looking at thirty edges in Python.
"""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.bodies import Indices, Numbers

_FEW = 8000  # balls times vertices, up to which Python is the quicker
_NOWHERE = complex(math.nan, math.nan)  # it fails every comparison


class Approach(NamedTuple):
    """A leg that begins inside a shield's outline, or comes near it."""

    ball: int
    shield: int
    first: int  # the substeps between which it runs
    last: int
    start: complex  # in the shield's frame
    end: complex
    inside: bool
    edges: list[int]  # all that it may touch, and perhaps more


def approaches(courses: Ring, radii: list[float], shields: list[Shield]) -> Iterator[Approach]:
    """`courses` has each ball's position and velocity, before the first substep and after each."""
    vertices = sum([len(shield._contour.ring) for shield in shields])
    find = one_by_one if len(radii) * vertices <= _FEW else all_at_once
    return find(courses, radii, shields)


def one_by_one(courses: Ring, radii: list[float], shields: list[Shield]) -> Iterator[Approach]:
    steps, starts = len(courses) - 1, courses[0, :, 0].tolist()
    strides = np.abs(courses[1:, :, 0] - courses[0, :, 0])
    reach = strides.item(strides.argmax()) + max(radii)
    for number, shield in enumerate(shields):
        before, shift = shield._centre_before, shield._centre - shield._centre_before
        angle, turn = shield._angle_before, shield._angle - shield._angle_before
        limit = reach + shield._contour.radius + abs(shift)
        for ball in [n for n, start in enumerate(starts) if abs(start - before) < limit]:
            places, velocities = courses[:, ball].T.tolist()
            first, start = 0, (places[0] - before) * cmath.rect(1, -angle)
            for last in range(1, steps + 1):
                if last < steps and velocities[last] == velocities[last - 1]:
                    continue
                time = last / steps
                end = (places[last] - before - shift * time) * cmath.rect(1, -angle - turn * time)
                inside, edges = _beside(start, end, radii[ball], shield._contour.vertices)
                if inside or edges:
                    yield Approach(ball, number, first, last, start, end, inside, edges)
                first, start = last, end


def _beside(
    start: complex, end: complex, radius: float, vertices: tuple[list[float], list[float]]
) -> tuple[bool, list[int]]:
    """Whether a leg begins inside a closed ring, and the edges that meet the box around it."""
    (xs, ys), x, y = vertices, start.real, start.imag
    left, right = (
        (x - radius, end.real + radius) if x < end.real else (end.real - radius, x + radius)
    )
    top, bottom = (
        (y - radius, end.imag + radius) if y < end.imag else (end.imag - radius, y + radius)
    )
    inside, edges, was = False, [], ys[0]
    for number, now in enumerate(ys, -1):
        if (now > top or was > top) and (now < bottom or was < bottom) and number >= 0:
            a, b = xs[number], xs[number + 1]
            if (was < y) != (now < y) and a + (b - a) * (y - was) / (now - was) > x:
                inside = not inside
            if (a > left or b > left) and (a < right or b < right):
                edges.append(number)
        was = now
    return inside, edges


def all_at_once(courses: Ring, radii: list[float], shields: list[Shield]) -> Iterator[Approach]:
    steps, positions, velocities = len(courses) - 1, courses[:, :, 0], courses[:, :, 1]
    bends = np.ones(positions.shape, bool)
    bends[1:-1] = velocities[1:-1] != velocities[:-2]
    balls, firsts = bends[:-1].T.nonzero()
    substeps = np.array([firsts, bends[1:].T.nonzero()[1] + 1])
    widths = np.array(radii)[balls]
    leg, shield, seen = _passing(positions[substeps, balls], substeps / steps, widths, shields)
    inside, pairs, numbers = _along(seen, widths[leg], _closed_rings(shields).take(shield, 0))
    edges: dict[int, list[int]] = {pair: [] for pair in inside.nonzero()[0].tolist()}
    for pair, number in zip(pairs.tolist(), numbers.tolist(), strict=True):
        edges.setdefault(pair, []).append(number)
    rows = np.array(list(edges), np.intp)
    legs = leg[rows]
    columns = balls[legs], shield[rows], *substeps[:, legs], *seen[:, rows], inside[rows]
    return map(Approach, *(column.tolist() for column in columns), edges.values())


def _passing(
    legs: Ring, times: Numbers, radii: Numbers, shields: list[Shield]
) -> tuple[Indices, Indices, Ring]:
    """Each leg and shield that come near each other, and the leg as that shield sees it.

    Legs and their times are a row of starts over a row of ends.
    """
    before = np.array([s._centre_before for s in shields])
    shifts = np.array([s._centre for s in shields]) - before
    extents = np.abs(shifts) + [s._contour.radius for s in shields]
    reach = np.abs(legs[1] - legs[0]) + radii
    leg, shield = (np.abs(legs[0, :, None] - before) < reach[:, None] + extents).nonzero()
    times = times.take(leg, 1)
    seen = legs.take(leg, 1) - (before[shield] + shifts[shield] * times)
    if any(s._angle_before or s._angle for s in shields):
        first, last = np.array([(s._angle_before, s._angle) for s in shields])[shield].T
        seen *= np.exp(-1j * (first + (last - first) * times))
    return leg, shield, seen


def _closed_rings(shields: list[Shield]) -> Ring:
    """A row for each, padded to one length."""
    rings = [shield._contour.ring for shield in shields]
    closed = np.full((len(rings), max(map(len, rings)) + 2), _NOWHERE)
    for row, ring in enumerate(rings):
        closed[row, : len(ring)], closed[row, len(ring)] = ring, ring[0]
    return closed


def _along(legs: Ring, radii: Numbers, rings: Ring) -> tuple[Indices, Indices, Indices]:
    """Which legs begin inside their rings; and for each edge near one, that leg and its number."""
    # Each ball gets a radius of 1, starts at 0 and goes along +x.
    paths = legs[1] - legs[0] + 1e-9
    lengths = np.abs(paths) / radii
    rings -= legs[0, :, None]
    rings *= (lengths / paths)[:, None]
    points = rings.ravel()
    sides = np.trunc(points.imag)
    found = (sides[:-1] * sides[1:] <= 0).nonzero()[0]
    (leg, edge), a, b = np.divmod(found, rings.shape[1]), points[found], points[1:][found]
    area, length, side = (a.conj() * b).imag, lengths[leg], b - a
    ahead = ((a.imag < 0) != (b.imag < 0)) & ((area > 0) == (side.imag > 0))
    near = (np.maximum(a.real, b.real) > -1) & (np.minimum(a.real, b.real) - 1 < length)
    # Nor may both of the leg's ends keep clear of the edge's line, on one side of it.
    width = np.abs(side) + 1e-9
    near &= np.trunc(area / width) * np.trunc((area - length * side.imag) / width) <= 0
    return np.bincount(leg[ahead], minlength=len(radii)) & 1, leg[near], edge[near]
