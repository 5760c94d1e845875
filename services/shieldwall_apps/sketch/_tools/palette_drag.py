"""Dragging a palette to another place at the edge of the table."""

from shieldwall_server.api import Touch

from .._editor import Studio
from .._ui.seats import EDGES, Place, Seats
from .gesture import Gesture, place_of


class Carry(Gesture):
    """A palette taken by its grip. Let go, it settles at the edge nearest to the finger."""

    def __init__(self, studio: Studio, seats: Seats, place: Place, touch: Touch) -> None:
        super().__init__(studio, place.seat, touch)
        self._seats, self._palette = seats, place.palette
        self._offset = place.palette.at - complex(*touch.pressed_at)

    def update(self) -> None:
        self._palette.carry(place_of(self.touch) + self._offset)

    def finish(self) -> None:
        at, (width, height) = place_of(self.touch), self.studio.world.size
        edges = dict(zip(EDGES, (height - at.imag, at.imag, at.real, width - at.real), strict=True))
        palette = self._palette
        edges[palette.edge] -= 30  # slid along its edge into a corner, it does not jump round
        edge = min(edges, key=edges.__getitem__)
        near = palette.at if (edge / palette.edge).real else at
        palette.dock(near, edge, [place.palette for place in self._seats.places])
