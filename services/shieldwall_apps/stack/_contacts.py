"""Finds where bricks touch, and builds the graph of these contacts. Points are x + iy, in mm."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import compiled
from ._brick import UPWARD, Brick, Link
from ._rules import ROUNDING

TOUCHING = 0.12  # mm; a narrower gap can carry load
Complexes = npt.NDArray[np.complex128]
Floats = npt.NDArray[np.float64]
Indices = npt.NDArray[np.intp]
_MAX_NEIGHBOURS = 24
_CORNERS = 1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j


@dataclass(frozen=True)
class Pairs:
    """Arrays with a row for each pair of boxes that are near each other."""

    first: Indices
    second: Indices
    gap: Floats  # negative where they overlap
    normal: Complexes  # the direction in which the second would push the first
    nearest: Complexes
    ends: Complexes  # two columns: the ends of the patch that touches, which may be one point


class Neighbours(NamedTuple):
    """The boxes that are nearest to a load, nearest first."""

    boxes: Indices
    normals: Complexes  # the direction in which each would push the load
    gaps: Floats


def find_pairs(centres: Complexes, turns: Complexes, halves: Complexes, reach: Floats) -> Pairs:
    """Return the pairs of rounded boxes within the sum of their `reach`, and perhaps a few more."""
    first, second = _broad_phase(centres, turns, halves, reach)
    gap, found = _narrow_phase(centres, turns, halves, first, second)
    return Pairs(first, second, gap, found[:, 0], found[:, 1], found[:, 2:])


@compiled("(complex128[::1], complex128[::1], complex128[::1], float64[::1])")
def _broad_phase(
    centres: Complexes, turns: Complexes, halves: Complexes, reach: Floats
) -> tuple[Indices, Indices]:
    count, found = len(centres), 0
    wide, high = np.empty(count), np.empty(count)
    first, second = np.empty(count * count // 2, np.intp), np.empty(count * count // 2, np.intp)
    for a in range(count):
        cos, sin, slack = abs(turns[a].real), abs(turns[a].imag), reach[a] + TOUCHING / 2
        wide[a] = halves[a].real * cos + halves[a].imag * sin + slack
        high[a] = halves[a].real * sin + halves[a].imag * cos + slack
        for b in range(a):
            apart = centres[a] - centres[b]
            if abs(apart.real) <= wide[a] + wide[b] and abs(apart.imag) <= high[a] + high[b]:
                first[found], second[found] = a, b
                found += 1
    return first[:found], second[:found]


@compiled("(complex128[::1], complex128[::1], complex128[::1], intp[::1], intp[::1])")
def _narrow_phase(
    centres: Complexes, turns: Complexes, halves: Complexes, first: Indices, second: Indices
) -> tuple[Floats, Complexes]:
    """Return each pair's gap; and its normal, its nearest point and the two ends of its patch."""
    narrowest, found = np.empty(len(first)), np.empty((len(first), 4), np.complex128)
    gaps, points = np.empty(8), np.empty(8, np.complex128)
    for row in range(len(first)):
        # The closest point is at a corner of one box, so test all eight corners.
        gap, normal = math.inf, 0j
        for n in range(8):
            own, other = (first[row], second[row]) if n < 4 else (second[row], first[row])
            back = turns[other].conjugate()
            shift, twist = (centres[own] - centres[other]) * back, turns[own] * back
            gaps[n], push, point = _corner(shift, twist, halves[own], halves[other], n % 4)
            points[n] = centres[other] + turns[other] * point
            if gaps[n] < gap:
                gap, normal = gaps[n], push * turns[other] * (1 if n < 4 else -1)
                found[row, 1] = points[n]
        narrowest[row], found[row, 0] = gap, normal * (1 / abs(normal))
        low, top = math.inf, -math.inf
        for n in range(8):
            if gaps[n] <= max(gap, TOUCHING):
                along = (points[n] * found[row, 0].conjugate()).imag
                if along < low:
                    low, found[row, 2] = along, points[n]
                if along > top:
                    top, found[row, 3] = along, points[n]
    return narrowest, found


@compiled()
def _corner(
    shift: complex, twist: complex, half: complex, other_half: complex, number: int
) -> tuple[float, complex, complex]:
    """Return a corner's gap, normal and contact point, in the frame of the other box."""
    sign = _CORNERS[number]
    spoke = complex((half.real - ROUNDING) * sign.real, (half.imag - ROUNDING) * sign.imag)
    at = shift + twist * spoke
    x, y = abs(at.real) - other_half.real + ROUNDING, abs(at.imag) - other_half.imag + ROUNDING
    gap = math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2) + min(max(x, y), 0.0) - 2 * ROUNDING
    x, y = max(x, 1e-9 * (x > y)), max(y, 1e-9 * (x <= y))  # from inside: the nearest face
    # The rounding only affects the normal: a brick carries load right up to its edge.
    sharp = at + twist * ROUNDING * sign
    point = complex(
        min(max(sharp.real, -other_half.real), other_half.real),
        min(max(sharp.imag, -other_half.imag), other_half.imag),
    )
    return gap, complex(math.copysign(x, at.real), math.copysign(y, at.imag)), point


@compiled("(intp[::1], int64, intp[::1], intp[::1], complex128[:], float64[::1])")
def _nearest(
    load: Indices, box_count: int, first: Indices, second: Indices, normal: Complexes, gap: Floats
) -> tuple[Indices, Complexes, Floats]:
    """Return the `Neighbours` of the boxes in `load`, by insertion sort."""
    in_load = np.zeros(box_count, np.bool_)
    for box in load:
        in_load[box] = True
    size, count = _MAX_NEIGHBOURS + 1, 0  # the last place takes the one that drops out
    boxes, normals, gaps = np.empty(size, np.intp), np.empty(size, np.complex128), np.empty(size)
    for row in range(len(gap)):
        if in_load[first[row]] == in_load[second[row]]:
            continue
        n, count = count, min(count + 1, _MAX_NEIGHBOURS)
        while n and gaps[n - 1] > gap[row]:
            boxes[n], normals[n], gaps[n] = boxes[n - 1], normals[n - 1], gaps[n - 1]
            n -= 1
        other, sign = (second[row], 1) if in_load[first[row]] else (first[row], -1)
        boxes[n], normals[n], gaps[n] = other, normal[row] * sign, gap[row]
    return boxes[:count], normals[:count], gaps[:count]


@compiled("(intp[::1], int64, int64, intp[::1], intp[::1], complex128[::1])")
def _dependants(
    start: Indices, below: int, box_count: int, first: Indices, second: Indices, normal: Complexes
) -> Indices:
    """Search the pairs that touch breadth first: down for `below` bricks, then up and aside."""
    found, known, count = np.empty(box_count, np.intp), np.zeros(box_count, np.bool_), 0
    known[0] = True  # the ground
    for box in start:
        if not known[box]:
            known[box], found[count], count = True, box, count + 1
    for downward, most in ((True, count + below), (False, box_count)):
        done = 0
        while done < count < most:
            box, done = found[done], done + 1
            for row in range(len(first)):
                if box in (first[row], second[row]):
                    other, sign = (second[row], 1) if box == first[row] else (first[row], -1)
                    supports = normal[row].imag * sign < -UPWARD
                    if supports == downward and count < most and not known[other]:
                        known[other], found[count], count = True, other, count + 1
    return found[:count]


class Graph:
    """The contact graph. It uses dicts as sets, since their order is the same in every run."""

    def __init__(self, boxes: list[Brick | None], pairs: Pairs) -> None:
        """The first of the `boxes` is None, for the ground."""
        self.boxes, self.pairs = boxes, pairs
        self._indices = {brick: index for index, brick in enumerate(boxes)}

    @cached_property
    def links(self) -> dict[Brick, list[Link]]:
        links: dict[Brick, list[Link]] = {brick: [] for brick in self.boxes if brick}
        pairs, rows = self.pairs, np.flatnonzero(self.pairs.gap < TOUCHING)
        columns = pairs.first, pairs.second, pairs.normal, *pairs.ends.T
        touching = zip(*(column[rows].tolist() for column in columns), strict=True)
        for first, second, normal, start, end in touching:
            brick, other = self.boxes[first], self.boxes[second]
            if brick:
                links[brick].append(Link(other, normal, start, end))
            if other:
                links[other].append(Link(brick, -normal, start, end))
        return links

    @cached_property
    def _touching(self) -> tuple[Indices, Indices, Complexes]:
        pairs, rows = self.pairs, self.pairs.gap < TOUCHING
        return pairs.first[rows], pairs.second[rows], pairs.normal[rows]

    def _indices_of(self, bricks: Iterable[Brick]) -> Indices:
        return np.array([self._indices[b] for b in bricks if b in self._indices], np.intp)

    def bricks_at(self, indices: Indices) -> list[Brick]:
        """Return the bricks among these boxes, each once."""
        return [brick for index in dict.fromkeys(indices.tolist()) if (brick := self.boxes[index])]

    def neighbours(self, held: list[Brick]) -> Neighbours:
        pairs, load = self.pairs, self._indices_of(held)
        return Neighbours(
            *_nearest(load, len(self.boxes), pairs.first, pairs.second, pairs.normal, pairs.gap)
        )

    def dependants(self, bricks: Iterable[Brick], below: int = 0) -> list[Brick]:
        """Return these bricks, the nearest `below` under them, and all that lie or lean on any."""
        start = self._indices_of(bricks)
        return self.bricks_at(_dependants(start, below, len(self.boxes), *self._touching))

    def load_of(self, brick: Brick) -> list[Brick]:
        """Return `brick`, and all bricks that are supported only through it."""
        found, known = [brick], {brick}
        for lower in found:
            for link in self.links.get(lower, ()):
                upper = link.other
                if upper and link.loads and upper not in known and upper.carrier is None:
                    under = [support.other for support in self.links[upper] if support.supports]
                    if known.issuperset(under):
                        known.add(upper)
                        found.append(upper)
        return found

    def structures(self, bricks: Iterable[Brick]) -> list[list[Brick]]:
        """Return the connected components of these bricks."""
        left, groups = dict.fromkeys(bricks), []
        while left:
            group = [next(iter(left))]
            del left[group[0]]
            for brick in group:
                for link in self.links.get(brick, ()):
                    if link.other and link.other in left:
                        del left[link.other]
                        group.append(link.other)
            groups.append(sorted(group, key=lambda brick: brick.id))
        return groups
