"""The outlines and holes of many shields in one array, since numpy's cost for them is per call."""

from collections.abc import Sequence
from itertools import accumulate, chain, compress, pairwise

import numpy as np
import numpy.typing as npt

_Points = npt.NDArray[np.float64]
_NO_POINTS = np.empty((0, 2))


class PackedRings:
    """The rings of each shield are its outline, then its holes. Nothing here may be changed."""

    __slots__ = "flows", "lengths", "points"

    def __init__(
        self, points: _Points, lengths: list[list[int]], flows: _Points | None = None
    ) -> None:
        self.points = points
        self.lengths = lengths  # of each shield's rings
        self.flows = flows  # a velocity for each point, if any shield has them

    @staticmethod
    def of(
        shields: Sequence[Sequence[_Points]], flows: Sequence[_Points | None] = ()
    ) -> "PackedRings":
        """Pack each shield's rings, and the flow of its outline."""
        lengths = [[*map(len, rings)] for rings in shields]
        points = np.empty((sum(map(sum, lengths)), 2))
        np.concatenate([_NO_POINTS, *chain.from_iterable(shields)], out=points)
        packed = PackedRings(points, lengths)
        if any(flow is not None for flow in flows):
            packed.flows = np.zeros_like(points)
            for flow, start in zip(flows, accumulate(map(sum, lengths), initial=0), strict=False):
                if flow is not None:
                    packed.flows[start : start + len(flow)] = flow
        return packed

    def ring_lengths(self) -> npt.NDArray[np.intp]:
        return np.fromiter(chain.from_iterable(self.lengths), np.intp)

    def select(self, kept: list[bool]) -> "PackedRings":
        """Return the rings of those shields for which `kept` is true."""
        rows = np.array(kept, bool).repeat([*map(sum, self.lengths)])
        flows = None if self.flows is None else self.flows.compress(rows, axis=0)
        return PackedRings(
            self.points.compress(rows, axis=0), [*compress(self.lengths, kept)], flows
        )

    def split(self, values: _Points) -> list[tuple[_Points, ...]]:
        """Cut an array with a row for each point into the rings of each shield."""
        shields, end = [], 0
        for lengths in self.lengths:
            bounds = [*accumulate(lengths, initial=end)]
            shields.append(tuple([values[start:stop] for start, stop in pairwise(bounds)]))
            end = bounds[-1]
        return shields


NO_RINGS = PackedRings(_NO_POINTS, [])
