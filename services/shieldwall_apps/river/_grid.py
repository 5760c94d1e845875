"""The grid of cells that covers the table.

The simulation measures lengths, heights and depths in cells, so it behaves alike on every table.
Each array has a border of one cell outside the table, so that every cell has four neighbours.
"""

import math

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import Point, Vec2d

Cells = npt.NDArray[np.float64]
_LONGEST = 2000  # cells along a side, within the limit of a `Field`
INSIDE = np.s_[1:-1, 1:-1]


class Grid:
    def __init__(self, size: Vec2d, cells: int) -> None:
        columns = math.ceil(math.sqrt(cells * size.x / size.y))
        self.columns = min(columns, int(_LONGEST * size.x / max(size)))
        self.cell_mm = size.x / self.columns
        self.rows = math.ceil(size.y / self.cell_mm)
        self.shape = self.rows + 2, self.columns + 2

    def to_cells(self, at: Point) -> Vec2d:
        """Return the column and row of a place on the table. Cells' centres are whole numbers."""
        return Vec2d(at[0] / self.cell_mm + 0.5, at[1] / self.cell_mm + 0.5)

    def to_mm(self, at: Point) -> Vec2d:
        return Vec2d(at[0] - 0.5, at[1] - 0.5) * self.cell_mm

    def is_at_outlet(self, at: Point) -> bool:
        """Return whether a boat or a ball at this place has reached the right edge."""
        return at[0] > (self.columns - 6) * self.cell_mm

    def index(self, at: Point) -> tuple[int, int]:
        """Return the row and column of the cell that is nearest to a place on the table."""
        return self.nearest(self.to_cells(at))

    def nearest(self, cells: Point) -> tuple[int, int]:
        """As `index`, for a result of `to_cells`."""
        x, y = cells
        return min(max(round(y), 1), self.rows), min(max(round(x), 1), self.columns)


def slope(cells: Cells, row: int, column: int) -> Vec2d:
    """Return the gradient at a cell, by central differences."""
    across = cells.item(row, column + 1) - cells.item(row, column - 1)
    down = cells.item(row + 1, column) - cells.item(row - 1, column)
    return Vec2d(across, down) / 2
