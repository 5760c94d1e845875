"""Lasso selection: the move tool's gesture on an empty part of the canvas."""

import numpy as np
import shapely

from shieldwall_server.api import Entity, Look, Stroke, Touch
from .._editor import Editor
from .._model import aabb, run_length
from .._model.drawing import INK_LAYER
from .._model.pacing import spend
from .._model.points import Polyline, to_points
from .._model.seat import Seat
from .gesture import Gesture, position_of

_MAX_SAMPLES = 2000  # of one drawing


class Lasso(Gesture):
    """Selects the drawings that are mostly inside a loop, or inside a straight drag's rectangle."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        super().__init__(editor, seat, touch)
        self._path = [complex(*touch.pressed_at)]
        self._loop = editor.world.add(Entity(layer=INK_LAYER + 3))
        self._loop.live = True

    def sample(self) -> None:
        if abs((at := position_of(self.touch)) - self._path[-1]) > 3:
            self._path = [*(self._path if len(self._path) < 400 else self._path[::2]), at]
            colour = (*self.seat.accent[:3], 200)
            self._loop.look = Look(Stroke(to_points(self._outline()), 1.0, True, colour=colour))

    def finish(self) -> None:
        self.editor.world.remove(self._loop)
        if len(self._path) < 2 or self.touch.cancelled or self.seat.tool != "move":
            return
        box = aabb.around(*self._path, margin=0)
        self.editor.stop_motion(box)
        area = shapely.polygons(to_points(self._outline()))
        shapely.prepare(area)
        inside = []
        for drawing in self.editor.canvas.near(box):
            # Runs sample the ink evenly, however few points its strands have.
            rows, columns = (run_length.middles(drawing.runs(axis)) for axis in (0, 1))
            cells = np.concatenate([rows, 1j * columns.conj()]) + drawing.at
            cells = cells[:: len(cells) // _MAX_SAMPLES + 1]
            spend(50 + 0.5 * len(cells))
            if shapely.contains_xy(area, cells.real, cells.imag).mean() > 0.6:
                inside.append(drawing)
        if self.seat.tool == "move":  # it may have changed meanwhile
            self.seat.selection += inside

    def _outline(self) -> Polyline:
        path, a, b = np.array(self._path), self._path[0], self._path[-1]
        if len(path) < 4 or np.abs(np.diff(path)).sum() < 1.25 * abs(b - a):
            return np.array([a, complex(b.real, a.imag), b, complex(a.real, b.imag)])
        return path
