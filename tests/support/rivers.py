"""Rivers for tests, and ways to measure their water and sand."""

import numpy as np

from shieldwall_server.testing import Table


def river(seconds=0.0, rules=None, **arguments):
    """Return a river with coarse cells, which is quick, after it has run for `seconds`."""
    table = Table("river", rules={"cells": 10_000} | (rules or {}), **arguments)
    table.wait(seconds)
    return table


def places(table):
    """Return the x and y of every cell, in millimetres, as one complex number."""
    grid = table.app._grid
    rows, columns = np.indices(grid.shape) - 0.5
    return (columns + 1j * rows) * grid.cell_mm


def bed_at(table, x):
    """Return the y of the middle of the river's bed."""
    column = table.app._grid.index((x, 0))[1]
    return float(places(table)[:, column].imag[table.app._landscape.bed[:, column]].mean())


def raised(table):
    """Return how far each cell's sand lies above the untouched landscape, in millimetres."""
    return (table.app._sand.heights - table.app._landscape.heights) * table.app._grid.cell_mm


def depths(table):
    return table.app._water.depths * table.app._grid.cell_mm


def at(table, cells, x, y):
    return cells[table.app._grid.index((x, y))]


def put_ruler(table, x, y, length=1400, angle=0.0):
    """Put down a ruler that is 4 mm wide, and lies down the table at an angle of 0."""
    half = length / 2
    return table.put([(-2, -half), (2, -half), (2, half), (-2, half)], x, y, angle)


def assert_conserved(table):
    status = table.app.status()
    kept = status["inflow_ml"] - status["outflow_ml"]
    assert abs(status["water_ml"] - kept) < 1e-9 * status["inflow_ml"]
    assert depths(table).min() > -1e-9
