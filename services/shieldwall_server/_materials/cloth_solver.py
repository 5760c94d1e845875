"""A cloth's mesh: points (complex numbers) joined by distance constraints, called threads."""

from dataclasses import dataclass

import numpy as np

from shieldwall._geometry.motion import Ring, sums_by, to_complex
from shieldwall_server._physics.bodies import Indices, Mask, Numbers

_ITERATIONS = 7
_COMPRESSION_STIFFNESS = 0.22  # a stretched thread's stiffness is 1


@dataclass(frozen=True)
class ShortestPaths:
    """The shortest paths through the cloth from some points to all the others."""

    lengths: Numbers
    starts: Indices  # the point at which each path begins
    previous: Indices  # the point before each one on its path


class ClothMesh:
    def __init__(self, size: complex, gap: float) -> None:
        from scipy.sparse import csgraph  # slow to import, and most apps have no cloth

        self._graphs = csgraph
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
        count, ends = len(points), self._ends
        shares = free * self._shares
        for _ in range(_ITERATIONS):
            threads = points[self._to] - points[self._from]
            strain = 1 - self._lengths / (np.abs(threads) + 1e-9)
            pulls = threads * np.maximum(strain, strain.clip(-2, 0) * _COMPRESSION_STIFFNESS)
            points += sums_by(ends, np.concatenate([pulls, -pulls]), count) * shares

    def reach(self, points: Indices) -> ShortestPaths:
        lengths, previous, starts = self._graphs.dijkstra(
            self._graph, indices=points, return_predecessors=True, min_only=True
        )
        return ShortestPaths(lengths, starts.clip(0).astype(np.intp), previous.astype(np.intp))

    def parts(self) -> Indices:
        """Return, for each point, the number of the connected part of the cloth that it is in."""
        return self._graphs.connected_components(self._graph, directed=False)[1].astype(np.intp)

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
        from scipy.sparse import csr_array

        count = len(self.flat)
        self._lengths = np.abs(self.flat[self._to] - self.flat[self._from])
        self._ends = np.concatenate([self._from, self._to])
        self._shares = 1.5 / np.bincount(self._ends, minlength=count).clip(4)
        others = np.concatenate([self._to, self._from])
        self._graph = csr_array((np.tile(self._lengths, 2), (self._ends, others)), (count, count))
