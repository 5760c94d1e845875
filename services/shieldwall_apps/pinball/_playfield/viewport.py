"""Where the playfield lies on the table."""

from shieldwall_server.api import Vec2d

from .entries import Playfield
from .geometry import pair, point


class Fit:
    """As large as fits, in the middle."""

    def __init__(self, playfield: Playfield, table: Vec2d) -> None:
        size = point(playfield.header.size)
        self.zoom = min(table.x / size.real, table.y / size.imag)  # mm to a playfield's length
        self._corner = (point(table) - size * self.zoom) / 2

    def to_table(self, at: complex) -> tuple[float, float]:
        return pair(self._corner + at * self.zoom)

    def to_field(self, at: tuple[float, float]) -> complex:
        return (point(at) - self._corner) / self.zoom
