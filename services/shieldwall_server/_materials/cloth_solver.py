"""A cloth's mesh: points (complex numbers) joined by distance constraints, called threads."""

import math
from dataclasses import dataclass

import numpy as np

from shieldwall._geometry.motion import Ring, to_complex
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.geometry import box_of, is_in_box, is_inside, square
from shieldwall_server._physics.bodies import Indices, Mask, Numbers

_ITERATIONS = 7
_COMPRESSION_STIFFNESS = 0.22  # a stretched thread's stiffness is 1
_STRETCH, _SLACK = 1.12, 25.0  # it tears when pulled to so many times its length, plus so many mm


@dataclass(frozen=True)
class ShortestPaths:
    """The shortest paths through the cloth from some points to all the others."""

    lengths: Numbers
    starts: Indices  # the point at which each path begins
    previous: Indices  # the point before each one on its path


class ClothMesh:
    def __init__(self, size: complex, gap: float) -> None:
        self.columns, rows = (max(round(side / gap), 1) + 1 for side in (size.real, size.imag))
        xs, ys = np.meshgrid(np.linspace(-0.5, 0.5, self.columns), np.linspace(-0.5, 0.5, rows))
        self.flat: Ring = to_complex(np.stack([xs, ys], -1), (size.real, size.imag))
        self.gap = gap
        grid = np.arange(len(self.flat)).reshape(rows, self.columns)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
        ends = [(grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:]), (a, d), (b, c)]
        self._from, self._to = (np.concatenate([e[n].ravel() for e in ends]) for n in (0, 1))
        # Diagonals alternate, or the cloth would fold more readily one way than the other.
        odd = (np.indices(a.shape).sum(axis=0) % 2 == 1)[..., None]
        halves = [((a, b, d), (a, b, c)), ((a, d, c), (b, d, c))]
        self.triangles: Indices = np.concatenate(
            [np.where(odd, np.stack(p, -1), np.stack(q, -1)).reshape(-1, 3) for p, q in halves]
        )
        self._rebuild()

    def relax(self, points: Ring, free: Mask) -> None:
        """Move the free points towards every thread's rest length, by Jacobi iteration."""
        _relax(points, free * self._shares, self._from, self._to, self._lengths)

    def reach(self, points: Indices) -> ShortestPaths:
        return ShortestPaths(*_shortest_paths(points, *self._graph))

    def parts(self) -> Indices:
        """Return, for each point, the number of the connected part of the cloth that it is in."""
        parts, number = np.full(len(self.flat), -1), 0
        while len(left := np.flatnonzero(parts < 0)):
            parts[np.isfinite(self.reach(left[:1]).lengths)], number = number, number + 1
        return parts

    def rip(self, reach: ShortestPaths, end: int) -> int:
        """Cut a few threads half way along the path to `end`. Return a point beside the cut.

        The next shortest path then leads round the tip of the cut, so a steady pull extends it.
        """
        ragged = np.sin(np.arange(len(self.flat)) ** 2.0) * self.gap * 0.45
        nearer = np.abs(self.flat - self.flat[reach.starts[end]]) - abs(self.flat - self.flat[end])
        beyond = nearer + ragged > 0
        point = end
        while reach.previous[point] >= 0 and beyond[reach.previous[point]]:
            point = int(reach.previous[point])
        near = np.abs(self.flat - self.flat[point]) < self.gap * 1.6
        cut = (beyond[self._from] != beyond[self._to]) & (near[self._from] | near[self._to])
        self._from, self._to = self._from[~cut], self._to[~cut]
        sides = beyond[self.triangles].sum(axis=1) % 3
        self.triangles = self.triangles[(sides == 0) | ~near[self.triangles].any(axis=1)]
        self._rebuild()
        return point

    def _rebuild(self) -> None:
        row, column = np.divmod(self.triangles, self.columns)
        # How many of the pattern's pale bands cross each triangle
        self.bands: Indices = row.min(axis=1) // 2 % 2 + column.min(axis=1) // 2 % 2
        self._lengths = np.abs(self.flat[self._to] - self.flat[self._from])
        ends, others = np.append(self._from, self._to), np.append(self._to, self._from)
        threads, order = np.bincount(ends, minlength=len(self.flat)), ends.argsort(kind="stable")
        self._shares = 1.5 / threads.clip(4)
        # Each point's first thread, and the threads' other ends and lengths (compressed rows).
        self._graph = (
            np.append(0, threads.cumsum()),
            others[order],
            np.tile(self._lengths, 2)[order],
        )


@compiled("(complex128[::1], float64[::1], intp[::1], intp[::1], float64[::1])")
def _relax(points: Ring, shares: Numbers, starts: Indices, ends: Indices, lengths: Numbers) -> None:
    for _ in range(_ITERATIONS):
        pulls = np.zeros(len(points), np.complex128)
        for i, length in enumerate(lengths):
            thread = points[ends[i]] - points[starts[i]]
            strain = 1 - length / (math.sqrt(square(thread)) + 1e-9)
            pull = thread * (strain if strain > 0 else max(strain, -2.0) * _COMPRESSION_STIFFNESS)
            pulls[starts[i]] += pull
            pulls[ends[i]] -= pull
        for i, share in enumerate(shares):
            points[i] += pulls[i] * share


@compiled("(intp[::1], intp[::1], intp[::1], float64[::1])")
def _shortest_paths(
    sources: Indices, firsts: Indices, neighbours: Indices, threads: Numbers
) -> tuple[Numbers, Indices, Indices]:
    """Return the fields of `ShortestPaths`, by the Bellman-Ford method with a queue."""
    count = len(firsts) - 1
    lengths, starts, previous = np.full(count, np.inf), np.full(count, 0), np.full(count, -1)
    queue, queued, head, tail = np.full(count, 0), np.zeros(count, np.bool_), 0, 0
    for point in sources:
        lengths[point], starts[point] = 0, point
        queue[tail], queued[point], tail = point, True, tail + 1
    while head < tail:
        point, head = queue[head % count], head + 1
        queued[point] = False
        for thread in range(firsts[point], firsts[point + 1]):
            other, length = neighbours[thread], lengths[point] + threads[thread]
            if length < lengths[other] - 1e-9:
                lengths[other], starts[other], previous[other] = length, starts[point], point
                if not queued[other]:
                    queue[tail % count], queued[other], tail = other, True, tail + 1
    return lengths, starts, previous


@compiled("(complex128[::1], complex128[:, ::1], complex128, complex128, float64)")
def covered(points: Ring, sides: Ring, turn: complex, shift: complex, reach: float) -> Indices:
    """Return the points that an outline covers, once they are turned and shifted.

    A thin rim may pass between points, so four places at `reach` from each are tested too.
    """
    found, count, box = np.empty(len(points), np.intp), 0, box_of(sides)
    for i, point in enumerate(points):
        for way in (0j, 1 + 0j, 1j, -1 + 0j, -1j):
            at = (point + way * reach) * turn + shift
            if is_in_box(box, at) and is_inside(sides, at):
                found[count], count = i, count + 1
                break
    return found[:count]


@compiled("(complex128[::1], complex128[::1], float64[::1], complex128, float64)")
def pinched(points: Ring, flat: Ring, heights: Numbers, at: complex, gap: float) -> Indices:
    """Return the points that a finger takes hold of, from the topmost layer only."""
    found, count, reach = np.empty(len(points), np.intp), 0, (gap * 0.9) ** 2
    top, highest = -1, -math.inf
    for i, point in enumerate(points):
        if square(point - at) < reach and heights[i] - abs(point - at) > highest:
            top, highest = i, heights[i] - abs(point - at)
    for i in range(len(points) if top >= 0 else 0):
        if square(points[i] - at) < reach and abs(flat[i] - flat[top]) < gap * 1.1:
            found[count], count = i, count + 1
    return found[:count]


@compiled("(complex128[::1], complex128[::1], intp[:, ::1])")
def shading(points: Ring, flat: Ring, triangles: Indices) -> tuple[Indices, Numbers]:
    """Return 1 for each triangle that shows its back and else 0, and each point's brightness.

    A crease is dark: where the cloth is squeezed, or faces both ways at one point.
    """
    turned_over = np.empty(len(triangles), np.intp)
    shades, counts = np.zeros(len(points)), np.zeros(len(points))
    for i in range(len(triangles)):
        a, b, c = triangles[i, 0], triangles[i, 1], triangles[i, 2]
        area = _area(points[a], points[b], points[c]) / _area(flat[a], flat[b], flat[c])
        turned_over[i] = area < -0.05
        for corner in (a, b, c):
            shades[corner] += min(max(area, -1.0), 1.0)
            counts[corner] += 1
    for i, count in enumerate(counts):
        shades[i] = 0.4 + 0.6 * abs(shades[i]) / max(count, 1.0)
    return turned_over, shades


@compiled()
def _area(a: complex, b: complex, c: complex) -> float:
    """Return twice the signed area of a triangle."""
    return ((b - a).conjugate() * (c - a)).imag


@compiled("(complex128[::1], boolean[::1], intp[::1], float64[::1])")
def tether(points: Ring, free: Mask, starts: Indices, lengths: Numbers) -> None:
    """Pull each free point to within its length of cloth from the start of its path."""
    before = points.copy()
    for i, length in enumerate(lengths):
        span = before[i] - before[starts[i]]
        if free[i] and square(span) > length * length:
            points[i] -= span * (1 - length / (math.sqrt(square(span)) + 1e-9))


@compiled(
    "(complex128[::1], complex128[::1], intp[::1], intp[::1], float64[::1], float64, boolean)"
)
def overstretch(
    points: Ring,
    flat: Ring,
    held: Indices,
    starts: Indices,
    lengths: Numbers,
    gap: float,
    tearing: bool,
) -> int:
    """Return the held point that is pulled furthest beyond what its path bears, or else -1."""
    worst, most = -1, 0.0
    for point in held:
        if 2 * gap <= lengths[point] < math.inf:  # neither adjacent nor disconnected
            length = abs(flat[point] - flat[starts[point]]) if tearing else lengths[point]
            excess = abs(points[point] - points[starts[point]]) - length * _STRETCH - _SLACK
            if excess > most:
                worst, most = point, excess
    return worst
