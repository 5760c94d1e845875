"""Finds where bricks touch, and builds the graph of these contacts. Points are x + iy, in mm."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt

from ._brick import Brick, Link
from ._rules import ROUNDING

TOUCHING = 0.12  # mm; a narrower gap can carry load
Complexes = npt.NDArray[np.complex128]
Floats = npt.NDArray[np.float64]
Indices = npt.NDArray[np.intp]
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])


@dataclass(frozen=True)
class Pairs:
    """Arrays with a row for each pair of boxes that are near each other."""

    first: Indices
    second: Indices
    gap: Floats  # negative where they overlap
    normal: Complexes  # the direction in which the second would push the first
    nearest: Complexes
    ends: Complexes  # two columns: the ends of the patch that touches, which may be one point


def find_pairs(centres: Complexes, turns: Complexes, halves: Complexes, reach: Floats) -> Pairs:
    """Return the pairs of rounded boxes within the sum of their `reach`, and perhaps a few more."""
    cos, sin, slack = np.abs(turns.real), np.abs(turns.imag), reach + TOUCHING / 2
    wide = halves.real * cos + halves.imag * sin + slack
    high = halves.real * sin + halves.imag * cos + slack
    near = np.abs(centres.real[:, None] - centres.real) <= wide[:, None] + wide
    near &= np.abs(centres.imag[:, None] - centres.imag) <= high[:, None] + high
    first, second = np.nonzero(near)
    first, second = first[first > second], second[first > second]

    # The closest point is at a corner of one box, so test all eight corners of each pair.
    own = np.column_stack([first, second])[:, :, None]
    other = own[:, ::-1]
    cores = halves - ROUNDING * (1 + 1j)
    spokes = cores[own].real * _CORNERS.real + 1j * cores[own].imag * _CORNERS.imag
    back = turns[other].conj()
    shift, twist = (centres[own] - centres[other]) * back, turns[own] * back
    local = (shift + twist * spokes).reshape(-1, 8)  # in the other box's frame
    other = other.repeat(4, axis=2).reshape(-1, 8)
    out_x, out_y = np.abs(local.real) - cores.real[other], np.abs(local.imag) - cores.imag[other]
    beyond_x, beyond_y = np.maximum(out_x, 0), np.maximum(out_y, 0)
    depth = np.minimum(np.maximum(out_x, out_y), 0)
    gaps = np.sqrt(beyond_x**2 + beyond_y**2) + depth - 2 * ROUNDING

    rows, closest = np.arange(len(first)), gaps.argmin(axis=1)
    best = rows, closest
    gap, x, y = gaps[best], out_x[best], out_y[best]
    x, y = np.maximum(x, 1e-9 * (x > y)), np.maximum(y, 1e-9 * (x <= y))  # from inside: the face
    normal = np.copysign(x, local[best].real) + 1j * np.copysign(y, local[best].imag)
    normal *= turns[other[best]] * np.where(closest < 4, 1, -1) / np.abs(normal)
    # The rounding only affects the normal: a brick carries load right up to its edge.
    sharp = _clamped(local + (twist * (ROUNDING * _CORNERS)).reshape(-1, 8), halves[other])
    points = centres[other] + turns[other] * sharp
    along = (points * normal.conj()[:, None]).imag
    supports = gaps <= np.maximum(gap, TOUCHING)[:, None]
    low = np.where(supports, along, np.inf).argmin(axis=1)
    top = np.where(supports, along, -np.inf).argmax(axis=1)
    ends = np.column_stack([points[rows, low], points[rows, top]])
    return Pairs(first, second, gap, normal, points[rows, closest], ends)


def _clamped(points: Complexes, halves: Complexes) -> Complexes:
    x = np.minimum(np.maximum(points.real, -halves.real), halves.real)
    y = np.minimum(np.maximum(points.imag, -halves.imag), halves.imag)
    return np.asarray(x + 1j * y)


class Graph:
    """The contact graph. It uses dicts as sets, since their order is the same in every run."""

    def __init__(self, boxes: list[Brick | None], pairs: Pairs) -> None:
        self.boxes, self.pairs = boxes, pairs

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

    def dependants(self, bricks: Iterable[Brick], below: int = 0) -> list[Brick]:
        """Return these bricks, the nearest `below` under them, and all that lie or lean on any."""
        found = list(bricks)
        known = dict.fromkeys(found)
        enough = len(found) + below
        for brick in found:
            for link in self.links.get(brick, ()):
                if len(found) < enough and link.supports and link.other and link.other not in known:
                    known[link.other] = None
                    found.append(link.other)
        for brick in found:
            for link in self.links.get(brick, ()):
                if link.other and link.other not in known and not link.supports:
                    known[link.other] = None
                    found.append(link.other)
        return found

    def load_of(self, brick: Brick) -> list[Brick]:
        """Return `brick`, and all bricks that are supported only through it."""
        found = [brick]
        for lower in found:
            for link in self.links.get(lower, ()):
                upper = link.other
                if upper and link.loads and upper not in found and upper.carrier is None:
                    under = [support.other for support in self.links[upper] if support.supports]
                    if all(other in found for other in under):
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
