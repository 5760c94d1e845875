"""Draws the sand, the grass and the water, each as a `Field`."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import Entity, Field, Look, World, compiled
from ._grid import INSIDE, Cells, Grid
from ._plants import GROWTH_TICKS, Plants
from ._sand import HIGHEST, LOWEST, Sand
from ._water import SUBSTEP_RATE, Water

_SAND = (
    (LOWEST, (112, 82, 60)),
    (-3, (176, 138, 96)),
    (1, (218, 184, 132)),
    (5, (234, 202, 148)),
    (9, (230, 178, 118)),
    (14, (210, 138, 88)),
    (18, (222, 160, 116)),
    (HIGHEST, (250, 228, 200)),
)
_GRASS = (
    (0, (150, 160, 70, 0)),
    (0.12, (150, 160, 70, 0)),
    (0.4, (138, 164, 66, 150)),
    (0.7, (92, 146, 62, 205)),
    (1, (54, 118, 62, 225)),
)
_WATER = (  # below 0 is damp sand
    (-0.7, (96, 66, 36, 0)),
    (-0.55, (96, 66, 36, 0)),
    (-0.05, (96, 70, 40, 85)),
    (0.06, (225, 245, 235, 150)),
    (0.2, (110, 215, 205, 115)),
    (0.8, (44, 184, 200, 175)),
    (1.8, (18, 140, 188, 215)),
    (3.5, (12, 92, 160, 236)),
    (8, (8, 42, 104, 250)),
)
_DRY, _UNSEEN = 0.6, 0.08  # how far dry sand lies below 0 in the palette; the thinnest water drawn
_FLOW_CELLS = 4  # the side of a cell of the drawn flow


class Scenery:
    """The `detail` of the three fields together bounds the size of a snapshot."""

    def __init__(self, world: World, grid: Grid, sand: Sand, plants: Plants, water: Water) -> None:
        self._sand, self._plants, self._water = sand, plants, water
        self._cell_mm, self._width = grid.cell_mm, world.size.x
        middle = self._width / 2, grid.rows * grid.cell_mm / 2
        self._layers = [world.add(Entity(at=middle, layer=layer)) for layer in (-3, -2, -1)]
        for entity in self._layers:
            entity.live = True
        self._drawn_sand, self._drawn_grass = np.full((2, *grid.shape), np.inf)
        self._flow: Sequence[npt.ArrayLike] = ()
        self._draw_sand()  # there is no water or grass yet

    def draw(self, tick: int) -> None:
        """Draw the water in odd ticks and the sand in even ones, to spread their cost."""
        if tick % GROWTH_TICKS == 1:
            self._measure_flow()
        if tick % 2:
            self._draw_water()
        else:
            self._draw_sand()
        if tick % GROWTH_TICKS == 2:
            self._draw_grass()

    def _draw_sand(self) -> None:
        if _update(self._drawn_sand, self._sand.heights, 0.02):
            field = Field(
                self._drawn_sand[INSIDE],
                self._width,
                _SAND,
                relief=self._cell_mm,
                contours=1,
                grain=0.7,
                precision=0.08,
                detail=3900,
            )
            self._layers[0].look = Look(field)

    def _draw_grass(self) -> None:
        if _update(self._drawn_grass, self._plants.grass, 0.06):
            grass = self._drawn_grass[1:-1:2, 1:-1:2]
            field = Field(grass, self._width, _GRASS, grain=1, precision=0.1, detail=600)
            self._layers[1].look = Look(field)

    def _measure_flow(self) -> None:
        water, cells = self._water, np.s_[2:-1:_FLOW_CELLS, 2:-1:_FLOW_CELLS]
        scale = np.minimum(water.depths[cells] * 2, 1) * (SUBSTEP_RATE * self._cell_mm)
        self._flow = water.across[cells] * scale, water.down[cells] * scale

    def _draw_water(self) -> None:
        field = Field(
            _wetness(self._water.depths, self._plants.damp),
            self._width,
            _WATER,
            ripples=3.2 * self._cell_mm,
            flow=self._flow,
            precision=0.08,
            detail=2300,
        )
        self._layers[2].look, self._flow = Look(field), field.flow


@compiled("(float64[:, ::1], float64[:, ::1], float64)")
def _update(drawn: Cells, values: Cells, least: float) -> bool:
    """Copy the values to `drawn` if any differs by over `least`, and return whether one did."""
    old, new = drawn.ravel(), values.ravel()
    changed = False
    for cell in range(len(new)):
        changed |= abs(new[cell] - old[cell]) > least
    for cell in range(len(new) if changed else 0):
        old[cell] = new[cell]
    return changed


@compiled("(float64[:, ::1], float64[:, ::1])")
def _wetness(depths: Cells, damp: Cells) -> Cells:
    """Return the depth, or less than 0 for damp and dry sand, blurred so that shores are smooth."""
    rows, columns = depths.shape[0] - 2, depths.shape[1] - 2
    result, line = np.empty((rows, columns)), np.empty(columns + 2)
    for row in range(1, rows + 1):
        above, below = max(row - 1, 1), min(row + 1, rows)
        for x in range(1, columns + 1):
            line[x] = depths[above, x] + 2 * depths[row, x] + depths[below, x]
            line[x] += (damp[above, x] + 2 * damp[row, x] + damp[below, x]) * _DRY
        line[0], line[-1] = line[1], line[-2]
        for x in range(columns):
            result[row - 1, x] = (line[x] + 2 * line[x + 1] + line[x + 2]) / 16 - _DRY - _UNSEEN
    return result
