"""Converts between playfield and table coordinates."""

from shieldwall_server.api import Vec2d
from .entries import Playfield
from .geometry import pair, point


class Viewport:
    """A transform that centres the playfield on the table, as large as it fits."""

    def __init__(self, playfield: Playfield, table: Vec2d) -> None:
        size = point(playfield.header.size)
        self.zoom = min(table.x / size.real, table.y / size.imag)  # mm per playfield unit
        self._corner = (point(table) - size * self.zoom) / 2

    def to_table(self, at: complex) -> tuple[float, float]:
        return pair(self._corner + at * self.zoom)

    def to_field(self, at: tuple[float, float]) -> complex:
        return (point(at) - self._corner) / self.zoom
