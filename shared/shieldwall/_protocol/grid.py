"""Lossy compression of a grid of numbers, by the CDF 9/7 wavelet transform of JPEG 2000.

A grid is packed whole, with no reference to an earlier one, and the number of coefficients that are
kept bounds its size. docs/formats.md has the layout.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire

MAX_SIDE = 2048
MAX_CELLS = 512 * 512
MAX_STEPS = 100_000  # from zero to any value, so that every coefficient fits in 32 bits
_LIFTS = (-1.586134342, -0.052980118, 0.882911075, 0.443506852)
_GAIN = 1.149604398
_SMALLEST = 8  # the transform ends when a side of the low band is shorter
_DEAD_ZONE = 0.7  # steps; a smaller coefficient is left out
_ESCAPE = 255  # in `codes`: the number is the next one of `large`

Floats = npt.NDArray[np.float32]


@dataclass(frozen=True)
class Grid:
    """A packed grid. `np.asarray` unpacks it."""

    rows: int
    columns: int
    base: float  # added to every value
    step: float  # the unit of the coefficients
    codes: bytes
    large: bytes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        places, terms = self.terms()
        bands = np.zeros((self.rows, self.columns), np.float32)
        bands.ravel()[places] = terms
        for rows, columns in reversed(_levels(self.rows, self.columns)):
            bands[:rows, :columns] = _merge(_merge(bands[:rows, :columns].T).T)
        return np.asarray(bands * np.float64(self.step) + self.base, dtype)

    def terms(self) -> tuple[npt.NDArray[np.int64], npt.NDArray[np.int64]]:
        """Return the place and the value of each coefficient that is not zero."""
        numbers = np.frombuffer(self.codes, np.uint8).astype(np.int64)
        numbers[numbers == _ESCAPE] = np.frombuffer(self.large, "<u4")
        gaps, coded = numbers.reshape(2, -1)
        return (gaps + 1).cumsum() - 1, (coded // 2 + 1) * (1 - coded % 2 * 2)


def pack_grid(values: npt.NDArray[Any], base: float, step: float, most: int) -> Grid:
    """Pack values that lie within MAX_STEPS steps of `base`, in at most `most` coefficients."""
    bands = (values - base).astype(np.float32, order="C")
    bands *= 1 / step
    for rows, columns in _levels(*bands.shape):
        bands[:rows, :columns] = _split(_split(bands[:rows, :columns]).T).T
    sizes = np.abs(bands.ravel())
    places = np.flatnonzero(sizes > _DEAD_ZONE)
    coarser = 1.0
    if len(places) > most:
        places = np.sort(places[np.argpartition(sizes[places], -most)[-most:]])
        # Steps much finer than the coefficients that are left out would waste bytes.
        coarser = 2.0 ** math.floor(math.log2(sizes[places].min() / _DEAD_ZONE))
    terms = np.rint(bands.ravel()[places] / coarser).astype(np.int64)
    gaps = np.diff(places, prepend=-1) - 1
    numbers = np.concatenate([gaps, (np.abs(terms) - 1) * 2 + (terms < 0)])
    codes = np.minimum(numbers, _ESCAPE).astype(np.uint8).tobytes()
    large = numbers[numbers >= _ESCAPE].astype("<u4").tobytes()
    return Grid(len(bands), bands.shape[1], float(base), float(step) * coarser, codes, large)


def read_grid(value: object) -> Grid:
    fields = wire.mapping(value, "a grid")
    grid = Grid(
        rows=wire.integer(fields.get("rows"), "rows", 2, MAX_SIDE),
        columns=wire.integer(fields.get("columns"), "columns", 2, MAX_SIDE),
        base=wire.number(fields.get("base"), "base"),
        step=wire.number(fields.get("step"), "step", 0),
        codes=wire.blob(fields.get("codes"), "codes"),
        large=wire.blob(fields.get("large"), "large"),
    )
    cells = wire.integer(grid.rows * grid.columns, "a grid's number of cells", 0, MAX_CELLS)
    if len(grid.codes) % 2 or grid.codes.count(_ESCAPE) * 4 != len(grid.large):
        raise BadMessage("a grid's codes are cut short")
    if grid.codes and grid.terms()[0][-1] >= cells:
        raise BadMessage("a grid's coefficients lie outside it")
    return grid


def _levels(rows: int, columns: int) -> list[tuple[int, int]]:
    """Return the size of the band that each level of the transform splits, the finest first."""
    if min(rows, columns) < _SMALLEST:
        return []
    return [(rows, columns), *_levels((rows + 1) // 2, (columns + 1) // 2)]


def _split(band: Floats) -> Floats:
    """Transform each column into its low half, followed by its high half."""
    result = np.empty(band.shape, np.float32)
    even, odd = result[: (len(band) + 1) // 2], result[(len(band) + 1) // 2 :]
    even[:], odd[:] = band[::2], band[1::2]
    for number, weight in enumerate(_LIFTS):
        _lift(even, odd, number, weight)
    even *= _GAIN
    odd /= _GAIN
    return result


def _merge(band: Floats) -> Floats:
    """Undo `_split`."""
    even, odd = band[: (len(band) + 1) // 2].copy(), band[(len(band) + 1) // 2 :].copy()
    even /= _GAIN
    odd *= _GAIN
    for number, weight in reversed(list(enumerate(_LIFTS))):
        _lift(even, odd, number, -weight)
    result = np.empty(band.shape, np.float32)
    result[::2], result[1::2] = even, odd
    return result


def _lift(even: Floats, odd: Floats, number: int, weight: float) -> None:
    """Add to each odd row (or even one, if `number` is odd) its two neighbours times `weight`."""
    if number % 2:
        changed, around = even, np.concatenate([odd[:1], odd, odd[-1:]])
    else:
        changed, around = odd, np.concatenate([even, even[-1:]])
    neighbours = around[: len(changed)] + around[1 : len(changed) + 1]
    neighbours *= weight
    changed += neighbours
