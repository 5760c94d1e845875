"""The move tool on bare paper: a loop that selects each drawing that it mostly surrounds."""

import numpy as np
import shapely

from shieldwall_server.api import Entity, Look, Stroke, Touch

from .._editor import Studio
from .._model import boxes as _boxes
from .._model import run_length as _runs
from .._model.drawing import INK_LAYER
from .._model.points import Polyline, to_points
from .._model.seat import Seat
from .gesture import Gesture, place_of


class Lasso(Gesture):
    """A straight drag stands for its rectangle."""

    def __init__(self, studio: Studio, seat: Seat, touch: Touch) -> None:
        super().__init__(studio, seat, touch)
        self._path = [complex(*touch.pressed_at)]
        self._loop = studio.world.add(Entity(layer=INK_LAYER + 3))
        self._loop.live = True

    def update(self) -> None:
        if abs((at := place_of(self.touch)) - self._path[-1]) > 3:
            self._path = [*(self._path if len(self._path) < 400 else self._path[::2]), at]
            colour = (*self.seat.accent[:3], 200)
            self._loop.look = Look(Stroke(to_points(self._outline()), 1.0, True, colour=colour))

    def finish(self) -> None:
        self.studio.world.remove(self._loop)
        if len(self._path) < 2 or self.touch.cancelled or self.seat.tool != "move":
            return
        box = _boxes.around(*self._path, margin=0)
        self.studio.halt(box)
        area = shapely.polygons(to_points(self._outline()))
        shapely.prepare(area)
        for drawing in self.studio.canvas.near(box):
            # Its runs stand for its ink evenly, however few points its strands have.
            rows, columns = (_runs.middles(drawing.runs(axis)) for axis in (0, 1))
            cells = np.concatenate([rows, 1j * columns.conj()]) + drawing.at
            if shapely.contains_xy(area, cells.real, cells.imag).mean() > 0.6:
                self.seat.selection.append(drawing)

    def _outline(self) -> Polyline:
        path, a, b = np.array(self._path), self._path[0], self._path[-1]
        if len(path) < 4 or np.abs(np.diff(path)).sum() < 1.25 * abs(b - a):
            return np.array([a, complex(b.real, a.imag), b, complex(a.real, b.imag)])
        return path
