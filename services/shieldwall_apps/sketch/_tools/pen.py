"""The pen: a stroke from a finger's press to its lift."""

import cmath

from shieldwall_server.api import Entity, Look, Stroke, Touch
from .._editor import Editor
from .._model import ink
from .._model.curves import GrowingCurve, smooth
from .._model.drawing import INK_LAYER
from .._model.pacing import spend
from .._model.points import Polyline, to_points
from .._model.seat import Seat
from .gesture import Gesture, position_of

_SPACING = 1.0  # mm between samples
_INTERPOLATION_TICKS = 12
_DISCARD_TICKS = 20
_SECTION = 240  # samples; a longer stroke is committed in sections, to keep snapshots small


class ActiveStroke(Entity):
    """A stroke, or a section of one, that is not yet part of a drawing."""

    kind = "stroke"
    live = True
    points: Polyline  # as drawn
    samples: list[complex]


class Pen(Gesture):
    """A finger that draws."""

    def __init__(self, editor: Editor, seat: Seat, touch: Touch) -> None:
        super().__init__(editor, seat, touch)
        self.colour, self.width = seat.colour, seat.width
        self.step = seat.history.begin(creates=True, open=True)
        self.sections: list[ActiveStroke] = []  # while there are samples, the last one grows
        self._samples: list[complex] = []
        self._ticks = 0, 0  # of the last two samples
        self._is_shown = True  # whether the last section's look has all the samples
        self._add_sample(complex(*touch.pressed_at))

    def sample(self) -> None:
        at = position_of(self.touch)
        if self._samples and abs(at - self._samples[-1]) >= (_SPACING if self.touch.down else 0.05):
            self._add_sample(at)
        if len(self._samples) >= _SECTION:
            self._end_section()
            self._add_sample(at)
        if self._samples and not self.touch.down and self.sections[-1].live:
            self.show()
            self.sections[-1].live = False  # it may wait for a round for some time

    def show(self) -> None:
        """Draw the samples that have come since the last call."""
        if self._samples and not self._is_shown:
            self._is_shown, section = True, self.sections[-1]
            section.points = self._curve.along(self._samples)
            section.look = Look(Stroke(to_points(section.points), self.width, colour=self.colour))
            self.editor.canvas.revision += 1

    def update(self) -> None:
        while len(self.sections) > bool(self._samples):
            self._commit(self.sections.pop(0))

    def finish(self) -> None:
        self._samples = []
        self.update()
        self.step.open = False

    def abandon(self) -> None:
        """End the stroke because its hand is sweeping. Discard it if it has just begun."""
        if self._samples and self.editor.world.tick - self.step.tick < _DISCARD_TICKS:
            self.editor.world.remove(self.sections.pop())
            self._samples = []
        self._end_section()

    def _end_section(self) -> None:
        self.show()
        self._samples = []

    def _add_sample(self, at: complex) -> None:
        """Add a sample. At the ink limit, end the stroke instead."""
        points = len(self.sections[-1].points) if self._samples else 0
        if not self.editor.has_ink_for(points + ink.STRAND_COST + 2):
            self._end_section()
            return
        world = self.editor.world
        if not self._samples:
            self.sections.append(world.add(ActiveStroke(layer=INK_LAYER + 2)))
            self.sections[-1].samples, self._curve = self._samples, GrowingCurve()
        if len(self._samples) > 1 and world.tick - self._ticks[0] <= _INTERPOLATION_TICKS:
            # The server interpolates a slow source's steps. Keep only the measured end of each.
            before, last = self._samples[-2:]
            if abs(cmath.phase((at - last) * (last - before).conjugate())) < 1e-6:
                self._samples.pop()
                self._ticks = 0, self._ticks[0]
        self._samples.append(at)
        self._ticks = self._ticks[1], world.tick
        self._is_shown = False
        if len(self._samples) == 1:
            self.show()

    def _commit(self, section: ActiveStroke) -> None:
        """Add to the canvas those parts of a section that are under no palette."""
        canvas, page = self.editor.canvas, self.editor.canvas.page
        spend(10 + 0.5 * len(section.samples))
        points = page.clamped(smooth(section.samples), self.width)
        line = canvas.line(points, self.width, self.colour)
        for strand in page.uncovered(line.whole()):
            self.editor.stop_motion(strand.box)
            crossed = [drawing for drawing in canvas.crossed([strand]) if not drawing.holder]
            if len(crossed) > 1 and any(drawing.group for drawing in crossed):
                self.step.record_state(canvas.with_groups(crossed))  # undo separates the groups
            self.step.record_addition([strand], canvas.merge([strand]))
        self.editor.world.remove(section)
