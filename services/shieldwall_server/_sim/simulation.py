"""The simulation: a function of its inputs. It touches no socket, clock or file.

It goes from run to run, and decides between people and their *stand-ins*: the demo, and for an app
that keeps people's work, a replay too. Each run is begun from a `RunStart` and nothing else, so a
recording can be played from the start of any run.
"""

import gc
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from shieldwall._base.errors import BadMessage
from shieldwall._config.schema import Config
from shieldwall._config.settings import check_settings
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.wire import TICK_RATE
from shieldwall._recording.inputs import Answer, Command, Input, RunStart
from shieldwall_server._input.source_table import SourceTable
from shieldwall_server._sim.catalogue import (
    LAUNCHER,
    check_app_settings,
    find_app,
    parse_app,
    rules_for,
)
from shieldwall_server._sim.run import Run
from shieldwall_server._world.app import App
from shieldwall_server._world.requests import Outside, Request
from shieldwall_server._world.world import World

SWITCH = "app"  # the command that changes the app
STOP = "stop"  # the command with which a server ends, so that the app can save


@dataclass
class Outcome:
    """What one tick did."""

    accepted: list[Input] = field(default_factory=list)
    rejected: list[BadMessage] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    failures: list[Exception] = field(default_factory=list)  # of the app, which then gave way
    started: RunStart | None = None  # a run that began as the tick ended


def first_start(config: Config, app: str | None, seed: int) -> RunStart:
    name, scene = parse_app(app or config.server.app)
    check_app_settings(config, name)
    return RunStart(name, scene, seed, config.model_dump(include={"table", "server", "apps"}))


class Simulation:
    def __init__(self, start: RunStart, find: Callable[[str], type[App]] = find_app) -> None:
        self._find = find
        self._first = Outcome()  # what the first run's start has left for the first tick to report
        find(start.app)  # a missing app is the user's mistake, not the app's failure
        self.begin(start, self._first)

    def begin(self, start: RunStart, outcome: Outcome) -> None:
        self.config = check_settings(Config, start.config, "the recorded config")
        self.start = start
        self.scene = start.scene  # the one on the table: an app may change it within a run
        self.tick = start.tick
        self.sources = SourceTable(start.held, start.tick)
        self._pending = start.pending
        self._heeds_stand_ins = start.demo
        self._unattended = start.unattended
        self._rehearsal = False  # whether a stand-in has played in this run
        world = World(self.config.size, start.seed)
        world.outside = Outside(start.app, start.tick)
        world._came_from, world._locked = start.previous, self.config.server.launcher_locked
        try:
            kind = self._find(start.app)
            self.run = Run(kind(world, start.scene, rules_for(start.app, kind, self.config)))
            held = [frame for frame in start.held if self._heeds(frame)]
            self.run.start(held, with_menu=start.app != LAUNCHER and not world._locked)
        except Exception as error:
            if start.app == LAUNCHER:
                raise
            outcome.failures.append(error)
            self.begin(self._next_start(LAUNCHER, "default", start.held), outcome)

    @property
    def demo_is_playing(self) -> bool:
        return self._heeds_stand_ins and self.run.app.plays_demo and self.sources.has_demo

    def step(self, inputs: Sequence[Input]) -> Outcome:
        self.tick += 1
        outcome, self._first = self._first, Outcome()
        held = tuple(self.sources.frames.values())
        stirred = self._take_frames(inputs, outcome)
        self._unattended += 1
        interrupted = False
        if not all(map(self._is_stand_in, stirred)):
            interrupted = self.demo_is_playing or self._rehearsal
            self._heeds_stand_ins, self._unattended = False, 0
        messages = [message for message in inputs if not isinstance(message, Frame)]
        outcome.accepted += messages
        try:
            following = self._play(stirred, messages, outcome, interrupted)
        except Exception as error:
            outcome.failures.append(error)
            following = LAUNCHER, "default"
        if following:
            self._stop_app(outcome)
            outcome.requests += self.run.world.outside._collect()
            if interrupted:  # the touch that ends a stand-in's run is the first of the person's own
                frames = tuple(frame for frame in outcome.accepted if isinstance(frame, Frame))
                start = replace(self._next_start(*following, held), pending=frames)
            else:
                start = self._next_start(*following, tuple(self.sources.frames.values()))
            del self.run
            gc.collect()  # a world is full of cycles; freed now, its memory serves the next
            self.begin(start, outcome)
            outcome.started = self.start
        outcome.requests += self.run.world.outside._collect()
        return outcome

    def _play(
        self,
        stirred: list[Frame],
        messages: list[Command | Answer],
        outcome: Outcome,
        interrupted: bool,
    ) -> tuple[str, str] | None:
        """The app's part of a tick. Returns the app and scene of the next run, if this one ends."""
        world, again = self.run.world, (self.start.app, self.start.scene)
        if world.outside._may_write and any(frame.origin != "person" for frame in stirred):
            self.run.app.on_stop()  # people's work is saved as it stood
            world.outside._may_write = False
        self._rehearsal |= any(map(self._is_stand_in, stirred))
        for message in messages:
            if isinstance(message, Answer):
                world.outside._deliver(message)
            elif message.name == SWITCH:
                world.switch(str(message.value))
            elif message.name == STOP:
                self.run.app.on_stop()
            else:
                self.run.app.on_command(message.name, message.value)
        world.demo = self.demo_is_playing
        if not interrupted:
            outcome.events = self.run.step(active=bool(stirred))
        if self.run.app.scene in self.run.app.scenes:
            self.scene = self.run.app.scene
        patience = self.config.server.demo_returns_seconds * TICK_RATE
        if not self._heeds_stand_ins and self._unattended >= patience:
            self._heeds_stand_ins = True
            interrupted = self.demo_is_playing
        if world._next_app:
            return parse_app(world._next_app)
        return again if interrupted or world._finished else None

    def continuation(self) -> RunStart:
        """A start from which a file that is cut now can play alone, though not exactly."""
        held = tuple(self.sources.frames.values())
        start = self._next_start(self.start.app, self.scene, held)
        return replace(start, previous=self.start.previous, continues="?")

    def _stop_app(self, outcome: Outcome) -> None:
        """An app that has failed is not asked to save: its state may be half changed."""
        try:
            if not outcome.failures:
                self.run.app.on_stop()
        except Exception as error:
            outcome.failures.append(error)

    def _is_stand_in(self, frame: Frame) -> bool:
        return frame.origin == "demo" or (frame.origin == "replay" and self.run.app.keeps_work)

    def _heeds(self, frame: Frame) -> bool:
        if frame.origin == "demo" and not self.run.app.plays_demo:
            return False
        return self._heeds_stand_ins or not self._is_stand_in(frame)

    def _take_frames(self, inputs: Sequence[Input], outcome: Outcome) -> list[Frame]:
        """Returns those in which someone did something."""
        hands, stirred = self.run.world._hands, []
        pending, self._pending = self._pending, ()
        for index, frame in enumerate((*pending, *inputs)):
            if not isinstance(frame, Frame):
                continue
            try:
                if self.sources.take(frame, self.tick):
                    hands.release(frame.source)
            except BadMessage as error:
                outcome.rejected.append(error)
                continue
            if index >= len(pending):
                outcome.accepted.append(frame)
            if not self._heeds(frame):
                hands.release(frame.source)
            elif hands.take(frame):
                stirred.append(frame)
        for name in self.sources.drop_silent(self.tick):
            hands.release(name)
        return stirred

    def _next_start(self, app: str, scene: str, held: tuple[Frame, ...]) -> RunStart:
        old = self.start
        return replace(
            old,
            app=app,
            scene=scene,
            seed=random.Random(old.seed).getrandbits(62),
            tick=self.tick,
            held=held,
            pending=(),
            continues="",
            demo=self._heeds_stand_ins,
            unattended=self._unattended,
            previous=old.previous if old.app == LAUNCHER else f"{old.app}:{self.scene}",
        )
