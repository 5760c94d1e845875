"""Connects the server's loop to the health check, the count of use, the volume and the hours."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime

from shieldwall._base.clock import monotonic
from shieldwall._base.state_folder import state_folder
from shieldwall._config.opening_hours import is_open
from shieldwall._protocol.frame import Frame, Problem
from shieldwall._protocol.snapshot import Snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Command, Input
from shieldwall._recording.usage import Increment, append_usage, usage_folder
from shieldwall_server._operation.health import Health, RecentErrors
from shieldwall_server._operation.presentation import closed, with_volume
from shieldwall_server._operation.usage_counter import UsageCounter
from shieldwall_server._sim.simulation import FREEZE, Outcome, Simulation

log = logging.getLogger("shieldwall")
_CHECK_TICKS = TICK_RATE // 4  # between two looks at the date and at the app's phase
_SAVE_TICKS = 10 * TICK_RATE


class Operation:
    """Everything here reads clocks or files, so none of it is part of the simulation."""

    def __init__(self, simulation: Simulation, port: int) -> None:
        self._simulation, self._folder = simulation, usage_folder(port)
        self._health = Health([self._folder, state_folder(port)])
        self._usage, self._writer = UsageCounter(), ThreadPoolExecutor(1)
        self._unsaved: list[Increment] = []  # only the writer's thread uses it
        self.errors, self.volume = RecentErrors(), 1.0
        log.addHandler(self.errors)
        self._read_date()

    def close(self) -> None:
        log.removeHandler(self.errors)
        self._writer.submit(self._save, self._usage.take())
        self._writer.shutdown()

    def admitted(self, inputs: Sequence[Input]) -> Sequence[Input]:
        """Return the tick's inputs. While the table is closed, frames are emptied.

        A command is added that freezes the attract loop meanwhile, and one that lets it go on.
        """
        freeze = self._simulation.start.attract and not self.is_open
        if freeze != self._simulation.frozen:
            inputs = [*inputs, Command(FREEZE, freeze)]
        if self.is_open:
            return inputs
        return [
            replace(each, contacts=(), shields=(), keys=()) if isinstance(each, Frame) else each
            for each in inputs
        ]

    def presented(self, snapshot: Snapshot) -> Snapshot:
        return with_volume(snapshot, self.volume) if self.is_open else closed(snapshot)

    def add_tick(self, outcome: Outcome, frames: list[Frame]) -> None:
        """Count a tick. It raises whatever the app's `status` raises."""
        simulation, now = self._simulation, monotonic()
        self._health.add_frames(frames, now)
        if outcome.started:
            self._usage.begin_run()
        if outcome.person_acted:
            self._usage.add_action(simulation.start.app, now, self._day)
        if simulation.tick % _SAVE_TICKS == 0:
            self._writer.submit(self._save, self._usage.take())
        if simulation.tick % _CHECK_TICKS == 0:
            self._read_date()
            phase = simulation.run.app.status().get("phase")
            self._usage.add_phase(simulation.start.app, phase, self._day)

    def add_failure(self, text: str) -> None:
        self._health.add_failure(text, monotonic())

    def problems(self, tick_rate: float) -> list[Problem]:
        frames = self._simulation.sources.frames.values()
        return list(self._health.problems(frames, tick_rate, monotonic()))

    def _read_date(self) -> None:
        now = datetime.now()
        self._day: date = now.date()
        self.is_open = is_open(self._simulation.config.server.opening_hours, now)

    def _save(self, increments: list[Increment]) -> None:
        """Write the counts. What cannot be written now is tried again at the next call."""
        had_failed = bool(self._unsaved)
        self._unsaved += increments
        try:
            while self._unsaved:
                append_usage(self._folder, self._unsaved[0])
                del self._unsaved[0]
        except OSError as error:
            if not had_failed:
                log.warning("the table's use is not saved in %s: %s", self._folder, error.strerror)
