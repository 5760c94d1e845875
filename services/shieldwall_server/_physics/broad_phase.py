"""The broad phase: finds the edges of shields that each ball comes near in a tick.

A ball's path is cut into straight *legs* wherever a substep changed its velocity. Each leg is
transformed into each shield's moving frame. A scalar and a vectorised version give the same result:
one numpy call costs as much as testing thirty edges in Python.
"""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall_server._input.shield import ShieldMotion
from shieldwall_server._physics.bodies import Indices, Numbers

_MAX_SCALAR_WORK = 8000  # balls times vertices, up to which the scalar version is faster
_PADDING = complex(math.nan, math.nan)  # it fails every comparison


class Approach(NamedTuple):
    """A leg that begins inside a shield's outline, or comes near it."""

    ball: int
    shield: int
    first: int  # the substeps between which it runs
    last: int
    start: complex  # in the shield's frame
    end: complex
    inside: bool
    edges: list[int]  # the edges that it may touch; a superset


def approaches(
    samples: Ring, radii: list[float], shields: list[ShieldMotion]
) -> Iterator[Approach]:
    """Find the approaches. `samples` is (position, velocity) by substep (from 0) and ball."""
    vertices = sum([len(shield.contour.ring) for shield in shields])
    find = one_by_one if len(radii) * vertices <= _MAX_SCALAR_WORK else all_at_once
    return find(samples, radii, shields)


def one_by_one(
    samples: Ring, radii: list[float], shields: list[ShieldMotion]
) -> Iterator[Approach]:
    steps, starts = len(samples) - 1, samples[0, :, 0].tolist()
    distances = np.abs(samples[1:, :, 0] - samples[0, :, 0])
    reach = distances.item(distances.argmax()) + max(radii)
    for number, shield in enumerate(shields):
        before, shift = shield.centre_before, shield.centre - shield.centre_before
        angle, turn = shield.angle_before, shield.angle - shield.angle_before
        limit = reach + shield.contour.radius + abs(shift)
        for ball in [n for n, start in enumerate(starts) if abs(start - before) < limit]:
            places, velocities = samples[:, ball].T.tolist()
            first, start = 0, (places[0] - before) * cmath.rect(1, -angle)
            for last in range(1, steps + 1):
                if last < steps and velocities[last] == velocities[last - 1]:
                    continue
                time = last / steps
                end = (places[last] - before - shift * time) * cmath.rect(1, -angle - turn * time)
                inside, edges = _edges_near(start, end, radii[ball], shield.contour.vertices)
                if inside or edges:
                    yield Approach(ball, number, first, last, start, end, inside, edges)
                first, start = last, end


def _edges_near(
    start: complex, end: complex, radius: float, vertices: tuple[list[float], list[float]]
) -> tuple[bool, list[int]]:
    """Return whether a leg begins inside a ring, and the edges in the leg's bounding box."""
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


def all_at_once(
    samples: Ring, radii: list[float], shields: list[ShieldMotion]
) -> Iterator[Approach]:
    steps, positions, velocities = len(samples) - 1, samples[:, :, 0], samples[:, :, 1]
    bends = np.ones(positions.shape, bool)
    bends[1:-1] = velocities[1:-1] != velocities[:-2]
    balls, firsts = bends[:-1].T.nonzero()
    substeps = np.array([firsts, bends[1:].T.nonzero()[1] + 1])
    widths = np.array(radii)[balls]
    leg, shield, local = _close_pairs(positions[substeps, balls], substeps / steps, widths, shields)
    inside, pairs, numbers = _edges_near_legs(
        local, widths[leg], _closed_rings(shields).take(shield, 0)
    )
    edges: dict[int, list[int]] = {pair: [] for pair in inside.nonzero()[0].tolist()}
    for pair, number in zip(pairs.tolist(), numbers.tolist(), strict=True):
        edges.setdefault(pair, []).append(number)
    rows = np.array(list(edges), np.intp)
    legs = leg[rows]
    columns = balls[legs], shield[rows], *substeps[:, legs], *local[:, rows], inside[rows]
    return map(Approach, *(column.tolist() for column in columns), edges.values())


def _close_pairs(
    legs: Ring, times: Numbers, radii: Numbers, shields: list[ShieldMotion]
) -> tuple[Indices, Indices, Ring]:
    """Return the indices of the legs and shields that are close, and each leg in that frame.

    `legs` and `times` have two rows: the starts and the ends.
    """
    before = np.array([s.centre_before for s in shields])
    shifts = np.array([s.centre for s in shields]) - before
    extents = np.abs(shifts) + [s.contour.radius for s in shields]
    reach = np.abs(legs[1] - legs[0]) + radii
    leg, shield = (np.abs(legs[0, :, None] - before) < reach[:, None] + extents).nonzero()
    times = times.take(leg, 1)
    local = legs.take(leg, 1) - (before[shield] + shifts[shield] * times)
    if any(s.angle_before or s.angle for s in shields):
        first, last = np.array([(s.angle_before, s.angle) for s in shields])[shield].T
        local *= np.exp(-1j * (first + (last - first) * times))
    return leg, shield, local


def _closed_rings(shields: list[ShieldMotion]) -> Ring:
    """Return each shield's closed ring as a row, padded to a common length."""
    rings = [shield.contour.ring for shield in shields]
    closed = np.full((len(rings), max(map(len, rings)) + 2), _PADDING)
    for row, ring in enumerate(rings):
        closed[row, : len(ring)], closed[row, len(ring)] = ring, ring[0]
    return closed


def _edges_near_legs(legs: Ring, radii: Numbers, rings: Ring) -> tuple[Indices, Indices, Indices]:
    """Return which legs begin inside their rings, and the leg and edge of each close pair."""
    # Transform so that each ball has radius 1, starts at 0 and moves along +x.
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
    # Drop an edge if both ends of the leg are clear of its line, on the same side.
    width = np.abs(side) + 1e-9
    near &= np.trunc(area / width) * np.trunc((area - length * side.imag) / width) <= 0
    return np.bincount(leg[ahead], minlength=len(radii)) & 1, leg[near], edge[near]
