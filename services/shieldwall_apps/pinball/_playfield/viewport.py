"""Converts between playfield and table coordinates."""

from shieldwall_server.api import Vec2d
from .entries import Playfield
from .geometry import pair, point

_MENU_MARGIN = 41.0  # mm at the left and right edges, for the launcher's buttons


class Viewport:
    """A transform that centres the playfield on the table, as large as it fits.

    The outline stays between the launcher's buttons.
    """

    def __init__(self, playfield: Playfield, table: Vec2d) -> None:
        size = point(playfield.header.size)
        reach = max(abs(x - size.real / 2) for x, *_ in playfield.outline.points)
        between = (table.x / 2 - _MENU_MARGIN) / reach
        self.zoom = min(table.x / size.real, table.y / size.imag, between)  # mm per playfield unit
        self._corner = (point(table) - size * self.zoom) / 2

    def to_table(self, at: complex) -> tuple[float, float]:
        return pair(self._corner + at * self.zoom)

    def to_field(self, at: tuple[float, float]) -> complex:
        return (point(at) - self._corner) / self.zoom
