"""The base class of the timed tasks."""

import math
from typing import Any, ClassVar

from shieldwall_server.api import TICK_RATE, Entity, Event, Look, Text
from . import _art as art
from ._scene import FLOOR_LAYER, Scene

RESULTS = "results.csv"
_HEADER = b"format,task,technique,feedback,seconds,error_mm,mistakes\n"
_FORMAT = 1
_RESULT_TICKS = 4 * TICK_RATE


class Task(Scene):
    """A scene with a clock that the first touch starts. Its result is added to a CSV file."""

    name: ClassVar[str]

    def lay_out(self) -> None:
        self.phase = "ready"
        self.ticks = self.mistakes = 0
        self._total_error, self._measurements = 0.0, 0
        self._done_at = 0
        self._stirs = {shield.id: shield.stirs for shield in self.world.shields}
        self._clocks = [
            self.add(Entity(None, self.spot(x, y), angle=angle, layer=FLOOR_LAYER + 3))
            for x, y, angle in ((0.93, 0.945, 0), (0.07, 0.055, math.pi))
        ]
        self.set_up()
        self._show_time()

    def set_up(self) -> None:
        raise NotImplementedError

    def check(self) -> bool:
        """Return whether the task is done. It is called once a tick while the clock runs."""
        raise NotImplementedError

    @property
    def is_over(self) -> bool:
        return self.phase == "done" and self.world.tick > self._done_at + _RESULT_TICKS

    @property
    def error(self) -> float:
        return self._total_error / max(self._measurements, 1)

    def note_error(self, mm: float) -> None:
        self._total_error += mm
        self._measurements += 1

    def update(self) -> None:
        # The clock is not started by a press on a button, or by a shield that has not moved.
        moved = (s.solid and s.stirs != self._stirs.get(s.id) for s in self.world.shields)
        if self.phase == "ready" and any(moved):
            self.phase = "running"
        if self.phase == "running":
            self.ticks += 1
            if self.check():
                self._finish()
            elif self.ticks % 6 == 0:
                self._show_time()

    def status(self) -> dict[str, Any]:
        seconds, error = round(self.ticks / TICK_RATE, 3), round(self.error, 2)
        measures = {"seconds": seconds, "error_mm": error, "mistakes": self.mistakes}
        return {"phase": self.phase, **measures}

    def _show_time(self) -> None:
        look = Look(Text(f"{self.ticks / TICK_RATE:.1f}", 30 * self.zoom), upright=True)
        for clock in self._clocks:
            clock.look, clock.live = look, True
            clock.tint = art.GOLD if self.phase == "done" else art.GREY

    def _finish(self) -> None:
        world, seconds = self.world, self.ticks / TICK_RATE
        self.phase, self._done_at = "done", world.tick
        self._show_time()
        text = Text(f"{seconds:.1f}", 110 * self.zoom, colour=art.GOLD, glow=8)
        result = Look(text, upright=True)
        for y, angle in ((0.68, 0), (0.32, math.pi)):
            self.add(Entity(result, self.spot(0.5, y), angle=angle, layer=20))
        for x, colour in ((0.25, art.PINK), (0.75, art.TEAL)):
            at = self.spot(x, 0.5)
            world.emit(Event("done", at, effect="fireworks", colour=colour, size=200))
        world.emit(Event("done", world.size / 2, sound="fanfare"))
        row = _FORMAT, self.name, world.technique, int(world.feedback)
        figures = f"{seconds:.3f}", f"{self.error:.2f}", self.mistakes
        world.outside.append(RESULTS, f"{','.join(map(str, row + figures))}\n".encode(), _HEADER)
