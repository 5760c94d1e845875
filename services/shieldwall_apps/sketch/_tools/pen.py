"""The pen: a stroke from a finger's press to its lift."""

import cmath

import numpy as np

from shieldwall_server.api import Entity, Look, Stroke, Touch

from .._editor import Studio
from .._model import ink
from .._model.curves import smooth
from .._model.drawing import INK_LAYER
from .._model.points import Polyline, to_points
from .._model.seat import Seat
from .gesture import Gesture, place_of

_SPACING = 1.0  # mm between samples
_SPREAD_TICKS = 12
_HASTY_TICKS = 20
_SECTION = 240  # samples; a longer stroke is laid down in sections, to keep snapshots small


class Nib(Entity):
    """The stroke that is still being drawn."""

    kind = "stroke"
    live = True


class Pen(Gesture):
    def __init__(self, studio: Studio, seat: Seat, touch: Touch) -> None:
        super().__init__(studio, seat, touch)
        self.colour, self.width = seat.colour, seat.width
        self.step = seat.history.begin(creates=True, open=True)
        self.points: Polyline = np.empty(0, complex)
        self._samples: list[complex] = []
        self._ticks = 0, 0  # of the last two samples
        self._nib = studio.world.add(Nib(layer=INK_LAYER + 2))
        self._sample(complex(*touch.pressed_at))

    def update(self) -> None:
        at = place_of(self.touch)
        if self._samples and abs(at - self._samples[-1]) >= (_SPACING if self.touch.down else 0.05):
            self._sample(at)
        if len(self._samples) >= _SECTION:
            self._lay_down()
            self._sample(at)

    def finish(self) -> None:
        self._lay_down()
        self.step.open = False
        self.studio.world.remove(self._nib)

    def abandon(self) -> None:
        """Its hand has turned out to be sweeping. The dot that it began with is no stroke."""
        if self.studio.world.tick - self.step.tick < _HASTY_TICKS:
            self._samples, self.points, self._nib.look = [], self.points[:0], None
        self._lay_down()

    def _sample(self, at: complex) -> None:
        """At the limit of ink the stroke ends here, and what it has drawn is kept."""
        if not self.studio.has_ink_for(len(self.points) + ink.STRAND_COST + 2):
            self._lay_down()
            return
        tick = self.studio.world.tick
        if len(self._samples) > 1 and tick - self._ticks[0] <= _SPREAD_TICKS:
            # The server spreads a slow source's step over several ticks. Only its end was seen.
            before, last = self._samples[-2:]
            if abs(cmath.phase((at - last) * (last - before).conjugate())) < 1e-6:
                self._samples.pop()
                self._ticks = 0, self._ticks[0]
        self._samples.append(at)
        self._ticks = self._ticks[1], tick
        self.points = smooth(self._samples)
        self._nib.look = Look(Stroke(to_points(self.points), self.width, colour=self.colour))
        self.studio.canvas.revision += 1

    def _lay_down(self) -> None:
        if not self._samples:
            return
        canvas = self.studio.canvas
        strand = canvas.line(self.points, self.width, self.colour).whole()
        self.studio.halt(strand.box)
        crossed = [drawing for drawing in canvas.crossed([strand]) if not drawing.holder]
        if len(crossed) > 1 and any(drawing.group for drawing in crossed):
            self.step.handle(canvas.with_groups(crossed))  # so that undo parts the groups again
        self.step.add([strand], canvas.merge([strand]))
        self._samples, self.points, self._nib.look = [], self.points[:0], None
