"""The pen: a stroke from a finger's press to its lift."""

import cmath

import numpy as np

from shieldwall_server.api import Entity, Look, Stroke, Touch
from .._editor import Editor
from .._model import ink
from .._model.curves import smooth
from .._model.drawing import INK_LAYER
from .._model.points import Polyline, to_points
from .._model.seat import Seat
from .gesture import Gesture, position_of

_SPACING = 1.0  # mm between samples
_INTERPOLATION_TICKS = 12
_DISCARD_TICKS = 20
_SECTION = 240  # samples; a longer stroke is committed in sections, to keep snapshots small


class ActiveStroke(Entity):
    """The stroke that is still being drawn."""

    kind = "stroke"
    live = True


class Pen(Gesture):
    """A finger that draws."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        super().__init__(editor, seat, touch)
        self.colour, self.width = seat.colour, seat.width
        self.step = seat.history.begin(creates=True, open=True)
        self.points: Polyline = np.empty(0, complex)
        self._samples: list[complex] = []
        self._ticks = 0, 0  # of the last two samples
        self._stroke = editor.world.add(ActiveStroke(layer=INK_LAYER + 2))
        self._sample(complex(*touch.pressed_at))

    def update(self) -> None:
        at = position_of(self.touch)
        if self._samples and abs(at - self._samples[-1]) >= (_SPACING if self.touch.down else 0.05):
            self._sample(at)
        if len(self._samples) >= _SECTION:
            self._commit()
            self._sample(at)

    def finish(self) -> None:
        self._commit()
        self.step.open = False
        self.editor.world.remove(self._stroke)

    def abandon(self) -> None:
        """End the stroke because its hand is sweeping. Discard it if it has just begun."""
        if self.editor.world.tick - self.step.tick < _DISCARD_TICKS:
            self._samples, self.points, self._stroke.look = [], self.points[:0], None
        self._commit()

    def _sample(self, at: complex) -> None:
        """Add a sample. At the ink limit, commit the stroke so far and end it."""
        if not self.editor.has_ink_for(len(self.points) + ink.STRAND_COST + 2):
            self._commit()
            return
        tick = self.editor.world.tick
        if len(self._samples) > 1 and tick - self._ticks[0] <= _INTERPOLATION_TICKS:
            # The server interpolates a slow source's steps. Keep only the measured end of each.
            before, last = self._samples[-2:]
            if abs(cmath.phase((at - last) * (last - before).conjugate())) < 1e-6:
                self._samples.pop()
                self._ticks = 0, self._ticks[0]
        self._samples.append(at)
        self._ticks = self._ticks[1], tick
        self.points = smooth(self._samples)
        self._stroke.look = Look(Stroke(to_points(self.points), self.width, colour=self.colour))
        self.editor.canvas.revision += 1

    def _commit(self) -> None:
        if not self._samples:
            return
        canvas = self.editor.canvas
        strand = canvas.line(self.points, self.width, self.colour).whole()
        self.editor.stop_motion(strand.box)
        crossed = [drawing for drawing in canvas.crossed([strand]) if not drawing.holder]
        if len(crossed) > 1 and any(drawing.group for drawing in crossed):
            self.step.record_state(canvas.with_groups(crossed))  # so that undo separates the groups
        self.step.record_addition([strand], canvas.merge([strand]))
        self._samples, self.points, self._stroke.look = [], self.points[:0], None
