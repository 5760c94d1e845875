"""The `Field` part of a look: a grid of values, drawn through a palette, with lighting."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, InitVar, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire
from shieldwall._protocol.grid import MAX_CELLS, MAX_SIDE, MAX_STEPS, Grid, pack_grid, read_grid

MAX_FIELDS = 8  # on the table at once
MAX_DETAIL = 50_000
MAX_STOPS = 64
_MAX_NUMBER = 1e9
_MAX_LENGTH = 1e5  # mm
_MAX_SPEED = 5000.0  # mm/s
_FLOW_STEP = 8.0  # mm/s
_FLOW_DETAIL = 10  # each component of the flow gets `detail` divided by this
_STYLES = ("width", "relief", "contours", "grain", "ripples")


@dataclass(frozen=True, eq=False)
class Field:
    """Rows of square cells, `width` across and centred on `at`, under the rest of their layer.

    `palette` is pairs of a value and its colour, in rising order; values beyond its ends count as
    the ends. The values are compressed at once, so the array may be changed afterwards, and
    `np.asarray(field.values)` is what displays draw.
    """

    values: npt.ArrayLike
    width: float
    palette: Sequence[tuple[float, Sequence[int]]] = ((0, (0, 0, 0)), (1, (255, 255, 255)))
    _: KW_ONLY
    at: tuple[float, float] = (0.0, 0.0)
    relief: float = 0.0  # mm of height for a value of 1, for light and shadows
    contours: float = 0.0  # the difference in value between contour lines
    grain: float = 0.0  # from 0 to 1: how much it looks like sand
    ripples: float = 0.0  # their length in mm. With ripples, values above 0 look like liquid
    flow: Sequence[npt.ArrayLike] = ()  # two grids of any size: the ripples' x and y speed in mm/s
    precision: InitVar[float] = 0.0  # about the largest error; 0 for the palette's range / 500
    detail: InitVar[int] = 20_000  # the most wavelet coefficients, of about a byte each

    def __post_init__(self, precision: float, detail: int) -> None:
        for name in _STYLES:
            if not 0 <= getattr(self, name) <= _MAX_LENGTH:
                raise ValueError(f"a field's {name} must be from 0 to {_MAX_LENGTH:g}")
        if len(self.at) != 2 or not all(abs(number) <= _MAX_LENGTH for number in self.at):
            raise ValueError(f"a field's `at` must be x and y, within {_MAX_LENGTH:g} mm")
        if not (precision >= 0 and 1 <= detail <= MAX_DETAIL):
            raise ValueError(f"a field needs a precision from 0, and a detail of 1 to {MAX_DETAIL}")
        if len(self.flow) not in (0, 2):
            raise ValueError("a field's flow must be two grids: the speeds along x and along y")
        try:
            palette = _known_palette(self.palette)
        except TypeError:  # it holds a list, which cannot be a key
            palette = _checked_palette(self.palette)
        low, high = palette[0][0], palette[-1][0]
        step = min(max(precision or (high - low) / 500, (high - low) / MAX_STEPS), high - low)
        values = _packed(self.values, "values", low, high, step, int(detail))
        most = max(int(detail) // _FLOW_DETAIL, 1)
        flow = [_packed(v, "flow", -_MAX_SPEED, _MAX_SPEED, _FLOW_STEP, most) for v in self.flow]
        if len({(grid.rows, grid.columns) for grid in flow}) > 1:
            raise ValueError("the two grids of a field's flow must have the same shape")
        for name, value in (("palette", palette), ("values", values), ("flow", tuple(flow))):
            object.__setattr__(self, name, value)


def _checked_palette(palette: Sequence[Any]) -> tuple[tuple[float, tuple[int, ...]], ...]:
    """Return the palette as tuples, with an alpha in every colour."""
    try:
        stops = [(float(value), bytes(map(int, colour))) for value, colour in palette]
    except (TypeError, ValueError, OverflowError):
        stops = []
    if not 2 <= len(stops) <= MAX_STOPS or any(len(colour) not in (3, 4) for _, colour in stops):
        raise ValueError(f"a field's palette must be 2 to {MAX_STOPS} pairs of value and colour")
    values = np.array([value for value, _ in stops])
    if not ((np.abs(values) <= _MAX_NUMBER).all() and (np.diff(values) >= 1e-9).all()):
        raise ValueError(f"the values of a field's palette must rise, within ±{_MAX_NUMBER:g}")
    return tuple((value, (*colour, 255)[:4]) for value, colour in stops)


_known_palette = lru_cache(2 * MAX_FIELDS)(_checked_palette)  # a live field repeats its palette


def _packed(
    values: npt.ArrayLike, name: str, low: float, high: float, step: float, most: int
) -> Grid:
    if isinstance(values, Grid):
        return values
    grid = np.asarray(values, float)
    if grid.ndim != 2 or min(grid.shape) < 2 or max(grid.shape) > MAX_SIDE or grid.size > MAX_CELLS:
        raise ValueError(
            f"a field's {name} must have 2 to {MAX_SIDE} rows and columns and at most "
            f"{MAX_CELLS} cells, not the shape {grid.shape}"
        )
    if not np.isfinite(grid).all():
        raise ValueError(f"a field's {name} must be finite numbers")
    return pack_grid(grid.clip(low, high), min(max(low, 0), high), step, most)


def field_message(field: Field) -> dict[str, Any]:
    return {
        "values": vars(field.values),
        "flow": [vars(grid) for grid in field.flow],
        "palette": [[value, bytes(colour)] for value, colour in field.palette],
        "at": [float(number) for number in field.at],
        **{name: float(getattr(field, name)) for name in _STYLES},
    }


def read_field(part: wire.Fields) -> Field:
    stops = [wire.items(s, "a stop", 2, 2) for s in wire.items(part.get("palette"), "palette", 256)]
    x, y = (wire.number(number, "at") for number in wire.items(part.get("at"), "at", 2, 2))
    styles: dict[str, Any] = {name: wire.number(part.get(name, 0), name) for name in _STYLES}
    try:
        return Field(
            read_grid(part.get("values")),
            palette=[(wire.number(v, "a stop"), wire.blob(c, "a colour")) for v, c in stops],
            at=(x, y),
            flow=[read_grid(grid) for grid in wire.items(part.get("flow", []), "flow", 2)],
            **styles,
        )
    except ValueError as error:
        raise BadMessage(str(error)) from None
