"""The base class of the timed tasks."""

from typing import Any, ClassVar

from shieldwall_server.api import TICK_RATE, Event, Label, Records, translatable
from . import _art as art
from ._menu import button_zoom
from ._scene import FLOOR_LAYER, Scene

RESULTS = "results.csv"
_HEADER = b"format,task,technique,feedback,seconds,error_mm,mistakes\n"
_FORMAT = 1
_BEATEN = {"today": translatable("Best today!"), "all_time": translatable("New record!")}
_RESULT_TICKS = 4 * TICK_RATE


class Task(Scene):
    """A scene with a clock that the first touch starts. It keeps its results and best times."""

    name: ClassVar[str]

    def lay_out(self) -> None:
        self.phase = "ready"
        self.ticks = self.mistakes = 0
        self._total_error, self._measurements = 0.0, 0
        self._done_at = 0
        self._stirs = {shield.id: shield.stirs for shield in self.world.shields}
        (width, height), size = self.world.size, self.text_size
        y, layer = height - 23 * button_zoom(self.world), FLOOR_LAYER + 3
        x = width * (0.22 if self.turn else 0.11)
        self._clock = self.add(Label("", (width - x, y), size * 1.8, side="both", layer=layer))
        self._records = self.add(
            Records(
                (x, y),
                size * 0.9,
                name=self.name,
                lowest=True,
                show="{:.1f} s".format,
                side="both",
                colour=art.GOLD,
                width=1.8 * x,
                layer=layer,
            )
        )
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

    def show_times(self, shown: bool) -> None:
        """Show or hide the clock and the records, which lie where a menu opens."""
        tint = 255, 255, 255, 255 * shown
        if tint != self._clock.tint:
            self._clock.tint = self._records.tint = tint

    def _show_time(self) -> None:
        self._clock.text = f"{self.ticks / TICK_RATE:.1f}"
        self._clock.colour = art.GOLD if self.phase == "done" else self.world.theme.shade(0.62)

    def _finish(self) -> None:
        world, seconds = self.world, self.ticks / TICK_RATE
        self.phase, self._done_at = "done", world.tick
        self._show_time()
        size = 90 * self.zoom
        at = world.size / 2 + (0, 0.6 * size)
        self.add(Label(self._clock.text, at, size, side="both", colour=art.GOLD, glow=8))
        if beaten := self._records.report(round(seconds, 3)):
            words = world.translate(_BEATEN[beaten])
            self.add(Label(words, at + (0, 0.75 * size), size / 3, side="both", glow=4))
        for x, colour in ((0.25, art.PINK), (0.75, art.TEAL)):
            at = self.spot(x, 0.5)
            world.emit(Event("done", at, effect="fireworks", colour=colour, size=200))
        world.emit(Event("done", world.size / 2, sound="fanfare"))
        row = _FORMAT, self.name, world.technique, int(world.feedback)
        figures = f"{seconds:.3f}", f"{self.error:.2f}", self.mistakes
        world.outside.append(RESULTS, f"{','.join(map(str, row + figures))}\n".encode(), _HEADER)
