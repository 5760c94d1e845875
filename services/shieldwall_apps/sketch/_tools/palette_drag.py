"""Dragging a palette to another place at the edge of the table."""

from shieldwall_server.api import Touch
from .._editor import Editor
from .._ui.seats import EDGES, Seats, SeatView
from .gesture import Gesture, position_of


class PaletteDrag(Gesture):
    """A finger that drags a palette. At the lift, the palette docks at the nearest edge."""

    def __init__(self, editor: Editor, seats: Seats, view: SeatView, touch: Touch) -> None:
        super().__init__(editor, view.seat, touch)
        self._seats, self._palette = seats, view.palette
        self._offset = view.palette.at - complex(*touch.pressed_at)

    def sample(self) -> None:
        self._palette.carry(position_of(self.touch) + self._offset)

    def finish(self) -> None:
        at, (width, height) = position_of(self.touch), self.editor.world.size
        edges = dict(zip(EDGES, (height - at.imag, at.imag, at.real, width - at.real), strict=True))
        palette = self._palette
        edges[palette.edge] -= 30  # prefer the current edge, so that it does not jump in a corner
        edge = min(edges, key=edges.__getitem__)
        near = palette.at if (edge / palette.edge).real else at
        palette.dock(near, edge, [view.palette for view in self._seats.views])
