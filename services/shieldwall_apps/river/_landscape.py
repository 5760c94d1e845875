"""Makes the untouched landscape: a tilted plain with a winding bed, a lake and hills."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np
import numpy.typing as npt
import shapely

from shieldwall_server.api import Vec2d, compiled
from ._grid import Cells, Grid

_FALL = 5.0  # of the plain, from the left edge to the right one
_BED_DEPTH, _BED_WIDTH = 2.75, 11.5  # the width is from the middle to the top of a bank
_COURSE_WIDTH = 0.3  # to each side
_BEND_LENGTH = 125.0
_HILL_HEIGHT = 17.0
_REACH = 3  # of a blur, in standard deviations


@dataclass(frozen=True)
class Landscape:
    heights: Cells
    plain: Cells  # the heights without the hills and the bed
    bed: npt.NDArray[np.bool_]  # the cells of the river and its lake
    fertility: Cells  # from 0 to 1
    spring: Vec2d


def make_landscape(grid: Grid, random: Random) -> Landscape:
    generator = np.random.default_rng(random.getrandbits(64))

    def noise(length: float) -> Cells:
        """Return smooth noise with a standard deviation of 1."""
        # Random numbers on a coarser grid are much faster to blur than one for each cell.
        coarse = generator.normal(size=[int(n / length) + 2 * _REACH for n in grid.shape])
        values = _blurred(coarse, 1, grid.shape, length, _REACH - 1)
        sample = values[::3, ::3]
        values -= sample.mean()
        values *= 1 / sample.std()
        return values

    course = _course(grid, random)
    y, x = np.indices(grid.shape, sparse=True)
    to_river = _distances(course, grid)
    lake = course[round(len(course) * random.uniform(0.42, 0.66))]
    to_lake = _length((x - lake[0]) * 0.8, y - lake[1]) + 2.4 * noise(6) + 0.7 * noise(2.5)
    island = lake + (0, 13 if lake[1] < grid.rows / 2 else -13)
    to_island = _length((x - island[0]) * 0.75, y - island[1]) + noise(3)
    to_spring = _length(x - course[0, 0], y - course[0, 1]) + 1.2 * noise(3)
    dug = np.maximum.reduce(
        [
            _BED_DEPTH * _bump(to_river / (_BED_WIDTH + 1.3 * noise(8) + 0.5 * noise(2.5))),
            4.6 * _bump(to_lake / 32) - 6.5 * _bump(to_island / 11),
            4.4 * _bump(to_spring / 17),
        ]
    )
    to_water = _blurred(np.minimum(to_river, to_lake - 14), 4, grid.shape)
    upland = 1 - _bump((to_water - 12) / 56)
    mass = np.tanh(np.log1p(np.exp(1.7 * noise(14) + 1.0)) / 2.6)
    crests = np.exp(-0.75 * np.abs(noise(9) + 0.15 * noise(3.5)))
    hills = _HILL_HEIGHT * mass * (0.55 + 0.45 * crests) * upland
    island_height = 1.3 * _bump(to_island / 8)
    plain = _FALL * (1 - x / grid.columns) + 0.12 * noise(6)
    heights = _blurred(plain + hills + island_height - dug, 1.1, grid.shape)
    fertility = (0.62 + 0.24 * noise(6) + 0.14 * noise(2)).clip(0, 1)
    return Landscape(heights, plain, dug > 0.3, fertility, Vec2d(*course[0].tolist()))


def _blurred(
    values: Cells, sigma: float, shape: tuple[int, int], zoom: float = 1, margin: float = 0
) -> Cells:
    """Return a Gaussian blur, enlarged by `zoom`, without a `margin` at the top and the left."""
    for side in shape[::-1]:
        source, values = values.T.copy(), np.zeros((side, len(values)))
        _blur_columns(source, sigma, zoom, margin, values)
    return values


@compiled("(float64[:, ::1], float64, float64, float64, float64[:, ::1])")
def _blur_columns(source: Cells, sigma: float, zoom: float, margin: float, result: Cells) -> None:
    for row in range(len(result)):
        middle, total = row / zoom + margin, 0.0
        for tap in range(math.ceil(middle - _REACH * sigma), int(middle + _REACH * sigma) + 1):
            weight = math.exp(-(((tap - middle) / sigma) ** 2) / 2) - math.exp(-(_REACH**2) / 2)
            total, nearest = total + weight, min(max(tap, 0), len(source) - 1)
            for column in range(result.shape[1]):
                result[row, column] += source[nearest, column] * weight
        for column in range(result.shape[1]):
            result[row, column] *= 1 / total


def _length(x: Cells, y: Cells) -> Cells:
    """As `np.hypot`, but several times as fast."""
    return np.asarray(np.sqrt(x * x + y * y))


def _course(grid: Grid, random: Random) -> Cells:
    """Return the middle of the river, as evenly spaced points from the spring to the right edge."""
    x = np.arange(min(22, grid.columns // 4), grid.columns + 2.0)
    phase = (x - x[0]) * math.tau / (_BEND_LENGTH * random.uniform(0.8, 1.25))
    bends = np.sin(phase - random.uniform(0.3, 1.5)) + 0.25 * np.sin(phase * random.uniform(0.4, 2))
    side = random.choice((-1, 1))
    descent = np.linspace(-1, 1, len(x)) * max(grid.rows - 130, 0) * 0.3
    y = grid.rows / 2 + side * (bends * min(grid.rows * 0.15, 24) + descent)
    line = shapely.LineString(np.column_stack([x, y]))
    return shapely.get_coordinates(line.segmentize(0.7))


def _distances(course: Cells, grid: Grid) -> Cells:
    """Return each cell's distance from the course."""
    squares = np.full(grid.shape, np.inf)
    _lower_to_distances(course[::3].copy(), squares)
    return _blurred(np.sqrt(squares) - _COURSE_WIDTH, 1.5, grid.shape)


@compiled("(float64[:, ::1], float64[:, ::1])")
def _lower_to_distances(points: Cells, squares: Cells) -> None:
    """Lower each cell to its squared distance from the nearest point."""
    across = np.empty(squares.shape[1])
    for n in range(len(points)):
        for column in range(len(across)):
            across[column] = (column - points[n, 0]) ** 2
        for row in range(len(squares)):
            down = (row - points[n, 1]) ** 2
            for column in range(len(across)):
                squares[row, column] = min(squares[row, column], across[column] + down)


def _bump(distance: Cells) -> Cells:
    """Fall smoothly from 1, at a distance of 0 or less, to 0 at a distance of 1 or more."""
    return np.asarray((1 - distance.clip(0, 1) ** 2) ** 2)
