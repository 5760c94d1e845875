"""The graph of contacts: who bears whom, and what hangs together."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from shieldwall_apps.stack._brick import Brick, Link
from shieldwall_apps.stack._contacts import TOUCHING, Pairs


class Graph:
    """Dicts stand in for sets throughout, since their order is the same in every run."""

    def __init__(self, boxes: list[Brick | None], pairs: Pairs) -> None:
        self.boxes, self.pairs = boxes, pairs

    @cached_property
    def links(self) -> dict[Brick, list[Link]]:
        links: dict[Brick, list[Link]] = {brick: [] for brick in self.boxes if brick}
        pairs, rows = self.pairs, np.flatnonzero(self.pairs.gap < TOUCHING)
        columns = pairs.first, pairs.second, pairs.normal, *pairs.ends.T
        for first, second, normal, start, end in zip(
            *(column[rows].tolist() for column in columns), strict=True
        ):
            brick, other = self.boxes[first], self.boxes[second]
            if brick:
                links[brick].append(Link(other, normal, start, end))
            if other:
                links[other].append(Link(brick, -normal, start, end))
        return links

    def dependants(self, bricks: Iterable[Brick], below: int = 0) -> list[Brick]:
        """These, the `below` bricks nearest under them, and all that lie or lean on any."""
        found = list(bricks)
        seen = dict.fromkeys(found)
        enough = len(found) + below
        for brick in found:
            for link in self.links.get(brick, ()):
                if len(found) < enough and link.bears and link.other and link.other not in seen:
                    seen[link.other] = None
                    found.append(link.other)
        for brick in found:
            for link in self.links.get(brick, ()):
                if link.other and link.other not in seen and not link.bears:
                    seen[link.other] = None
                    found.append(link.other)
        return found

    def load_of(self, brick: Brick) -> list[Brick]:
        """It, and all that have nothing else under them."""
        found = [brick]
        for lower in found:
            for link in self.links.get(lower, ()):
                upper = link.other
                if upper and link.burdens and upper not in found and upper.carrier is None:
                    under = [support.other for support in self.links[upper] if support.bears]
                    if all(other in found for other in under):
                        found.append(upper)
        return found

    def structures(self, bricks: Iterable[Brick]) -> list[list[Brick]]:
        """These bricks, in groups that touch."""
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
