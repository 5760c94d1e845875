"""The ground's moisture, and the grass and trees that grow where it is moist."""

import math
from random import Random

import numpy as np

from shieldwall_server.api import Entity, Vec2d, World, compiled
from ._art import TREES
from ._grid import Cells, Grid
from ._landscape import Landscape

GROWTH_TICKS = 8  # between two steps of growth
_SPREAD, _DRYING = 0.24, 0.0035  # of moisture, in a step
_GROWING, _WILTING = 0.035, 0.01  # the share of the way that grass goes in a step
_DAMP_KEPT = 0.95  # in a step
_TRACE = 1e-9  # values fade to this, since arithmetic on subnormal numbers is slow
_TREE_SITES, _MOST_TREES = 400, 48
_TREE_GRASS = 0.72  # a tree grows where the grass is this thick, and wilts below half of it


class Tree(Entity):
    kind = "tree"

    def __init__(self, at: Vec2d, cell_mm: float, random: Random) -> None:
        super().__init__(random.choice(TREES), at, layer=4)
        self.full_size = random.uniform(0.8, 1.3) * cell_mm
        self.size = 0.0  # from 0 to 1


class Plants:
    def __init__(self, world: World, grid: Grid, landscape: Landscape) -> None:
        self._world, self._grid = world, grid
        generator = np.random.default_rng(world.random.getrandbits(64))
        self._sites = generator.uniform(
            0.5, (grid.columns + 0.5, grid.rows + 0.5), (_TREE_SITES, 2)
        )
        self._cells = tuple(np.rint(self._sites).astype(int).T[::-1])  # their rows and columns
        self._trees: dict[int, Tree] = {}  # by site
        self._fertility = landscape.fertility
        self._sand = landscape.heights.copy()  # at the last step
        self._moisture = np.zeros_like(self._sand)
        self.grass = np.zeros_like(self._sand)  # from 0 to 1
        self.damp = np.zeros_like(self._sand)  # 1 under water; it fades when the water has gone

    def grow(self, sand: Cells, water: Cells) -> None:
        _grow(self.grass, self.damp, self._moisture, self._fertility, sand - self._sand, water)
        self._sand[:] = sand
        world, grid, trees, grass = self._world, self._grid, self._trees, self.grass[self._cells]
        for site in np.flatnonzero(grass > _TREE_GRASS).tolist():
            if site not in trees and len(trees) < _MOST_TREES:
                at = grid.to_mm(self._sites[site].tolist())
                trees[site] = world.add(Tree(at, grid.cell_mm, world.random))
        for site, tree in list(trees.items()):
            growth = 0.04 if grass.item(site) > _TREE_GRASS / 2 else -0.15
            if (size := min(max(tree.size + growth, 0), 1)) != tree.size:
                tree.size, tree.scale = size, (size * tree.full_size,) * 2
            if not size:
                world.remove(trees.pop(site))


@compiled("(" + "float64[:, ::1], " * 6 + ")")
def _grow(
    grass: Cells, damp: Cells, moisture: Cells, fertility: Cells, moved: Cells, water: Cells
) -> None:
    """Diffuse moisture from the water, and grow grass where the sand is moist and lies still."""
    rows, columns = grass.shape
    for row in range(1, rows - 1):
        above, below = max(row - 1, 1), min(row + 1, rows - 2)
        for column in range(1, columns - 1):
            around = moisture[above, column] + moisture[below, column]
            around += (
                moisture[row, max(column - 1, 1)] + moisture[row, min(column + 1, columns - 2)]
            )
            wet = min(water[row, column] * 5, 1.0)
            moist = moisture[row, column] * (1 - 4 * _SPREAD - _DRYING) + around * _SPREAD
            moisture[row, column] = moist = max(moist, wet, _TRACE)
            damp[row, column] = max(damp[row, column] * _DAMP_KEPT, wet, _TRACE)
            wanted = min(max(math.sqrt(moist) * fertility[row, column] * 2.6 - 0.55, 0.0), 1.0)
            gap = wanted * (1 - damp[row, column]) - grass[row, column]
            rate = _GROWING if gap > 0 or wet else _WILTING
            kept = max(1 - max(abs(moved[row, column]) - 0.03, 0.0) * 4, 0.0)
            grass[row, column] = max((grass[row, column] + gap * rate) * kept, _TRACE)
