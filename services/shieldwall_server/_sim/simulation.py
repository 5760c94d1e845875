"""The simulation: a sequence of runs, each a function of its `RunStart` and its inputs.

`step` touches no socket, clock or file. Loading an app does read files, so `step` only ends a run,
and `load_next_run` begins the next one between two ticks.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from shieldwall._base.errors import BadMessage
from shieldwall._base.translation import Translator
from shieldwall._config.app_names import BUILT_IN_LAUNCHER, LAUNCHER
from shieldwall._config.schema import Config
from shieldwall._config.settings import check_settings
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import MICE, Frame
from shieldwall._protocol.timing import TICK_RATE, ticks
from shieldwall._recording.inputs import Answer, Command, Input, RunStart
from shieldwall_server._assets.files import app_folders
from shieldwall_server._compiled import compile_pending
from shieldwall_server._input.source_table import SourceTable
from shieldwall_server._internals import internals
from shieldwall_server._sim.catalogue import (
    check_app_settings,
    find_app,
    installed_apps,
    parse_app,
    rules_for,
)
from shieldwall_server._sim.demo_policy import DemoPolicy
from shieldwall_server._sim.garbage import collect_unless_live
from shieldwall_server._sim.rotation import Choice, rotation
from shieldwall_server._sim.run import Run
from shieldwall_server._sim.words import launcher_translator, translator_for
from shieldwall_server._world.app import App
from shieldwall_server._world.requests import Outside, Request
from shieldwall_server._world.theme import theme_from
from shieldwall_server._world.world import World

SWITCH = "app"  # the command that changes the app
LOCK = "table.lock"  # the command that sets `launcher_locked`, for this run and the later ones
FREEZE = "table.freeze"  # the command that halts a run of the attract loop, or lets it go on
STOP = "stop"  # the command with which a server ends, so that the app can save
_OWN_COMMANDS = SWITCH, LOCK, FREEZE, STOP
_LOADING_TICKS = ticks(0.5)  # for an app to load its files, before it gets a postponed command


@dataclass
class Outcome:
    """What one tick did."""

    accepted: list[Input] = field(default_factory=list)
    rejected: list[BadMessage] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    failures: list[Exception] = field(default_factory=list)  # the app's; the launcher follows
    started: RunStart | None = None  # the run that began after the tick
    failed_to_start: str | None = None  # the app that raised as it was loaded or started
    person_acted: bool = False


class _NextRun(NamedTuple):
    """The run that must be loaded before the next tick."""

    app: str | tuple[str, str]  # an unchecked NAME or NAME:SCENE, or a known name and scene
    held: tuple[Frame, ...]
    pending: tuple[Frame, ...] = ()
    attract: bool = False


def first_start(config: Config, app: str | None, seed: int) -> RunStart:
    name, scene = parse_app(app or config.server.app)
    check_app_settings(config, name)
    return RunStart(name, scene, seed, config.for_runs())


class Simulation:
    def __init__(
        self, start: RunStart, find: Callable[[str], type[App]] = find_app, strict: bool = False
    ) -> None:
        self._find, self._strict = find, strict
        self._first = Outcome()  # the first tick reports what the first `begin` did
        self._postponed: dict[int, list[Command]] = {}  # by the tick that takes them
        find(start.app)  # a missing app is the user's mistake, not the app's failure
        self.begin(start, self._first)

    def begin(self, start: RunStart, outcome: Outcome) -> None:
        """Load an app and begin its run. If that fails, report it and begin the launcher."""
        self.config = check_settings(Config, start.config, "the recorded config")
        if start.app == LAUNCHER and self.config.server.launcher:
            start = replace(start, app=self.config.server.launcher)
        self.start = start
        self.scene = start.scene  # the current one; an app may change it within a run
        self.tick = start.tick
        self.sources = SourceTable(start.held, start.tick)
        self._pending = start.pending
        self._next_run: _NextRun | None = None
        self._rotation: list[Choice] = []
        self.frozen = False
        self._policy = DemoPolicy(App, start.demo, start.unattended)  # if the app fails to load
        world = World(self.config.size, start.seed)
        world.outside = Outside(start.app, start.tick)
        engine, self._requests = internals(world), internals(world.outside)
        self._engine = engine
        engine.came_from, engine.strict = start.previous, self._strict
        engine.is_first_run = start.tick == 0
        engine.requests, self._requests.read_only = self._requests, start.attract
        world.offered_apps, world.demo = self.config.server.apps, start.attract
        engine.launcher_locked = self.config.server.launcher_locked
        world.theme = engine.theme = theme_from(self.config.theme)
        engine.input.shield_colour = engine.theme.accent
        try:
            kind = self._find(start.app)
            self._requests.folders, self._requests.font = app_folders(kind), engine.theme.font
            compile_pending()
            engine.translator = self._translator(kind)
            self.run = Run(kind(world, start.scene, rules_for(start.app, kind, self.config)))
            self._policy = DemoPolicy(self.run.app, start.demo, start.unattended)
            held = [frame for frame in start.held if self._policy.accepts(frame)]
            self.run.start(held, with_menu=not (self._in_launcher or world.launcher_locked))
            if self.config.server.attract:
                self._begin_attracting()
        except Exception as error:
            if start.app == BUILT_IN_LAUNCHER:
                raise
            outcome.failures.append(error)
            outcome.failed_to_start = start.app
            self._policy.unattended = 0  # or the attract loop would try this app again at once
            self.begin(self._next_start(*self.fallback, start.held), outcome)

    def _plan_rotation(self) -> None:
        locked = {"launcher_locked": self._engine.launcher_locked}  # a command may have changed it
        config, now = self.config.server.model_copy(update=locked), (self.start.app, self.scene)
        if config.attract:
            self._rotation = rotation(config, now, type(self.run.app), self._in_launcher)

    def _begin_attracting(self) -> None:
        start = self.start
        self._plan_rotation()
        self.run.add_title_card(opening=start.previous.rpartition(":")[0] != start.app)
        if start.attract and not self._sensor_demo_is_playing:
            self.run.add_ghosts()

    @property
    def fallback(self) -> tuple[str, str]:
        """The app and scene that follow if this run fails."""
        return BUILT_IN_LAUNCHER if self._in_launcher else LAUNCHER, "default"

    @property
    def _in_launcher(self) -> bool:
        return self.start.app in (LAUNCHER, BUILT_IN_LAUNCHER, self.config.server.launcher)

    def _translator(self, app: type[App]) -> Translator:
        if self._in_launcher:
            return launcher_translator([*installed_apps().values(), app], self.config.theme)
        return translator_for([app], self.config.theme)

    @property
    def demo_is_playing(self) -> bool:
        return self.start.attract or self._sensor_demo_is_playing

    @property
    def _sensor_demo_is_playing(self) -> bool:
        return self._policy.accepts_automated and self.run.app.plays_demo and self.sources.has_demo

    def accepts(self, frame: Frame) -> bool:
        """Return whether a frame reaches the app. The demo's do not while people play."""
        return self._policy.accepts(frame)

    def advance(self, inputs: Sequence[Input]) -> Outcome:
        """Call `step` and then `load_next_run`."""
        outcome = self.step(inputs)
        self.load_next_run(outcome)
        return outcome

    def step(self, inputs: Sequence[Input]) -> Outcome:
        """Play one tick of the current run."""
        if self._next_run:
            raise RuntimeError("the run has ended; call load_next_run before the next step")
        self.tick += 1
        outcome, self._first = self._first, Outcome()
        held = tuple(self.sources.frames.values())
        active = self._take_frames(inputs, outcome)
        outcome.person_acted = any(frame.origin == "person" for frame in active)
        messages = self._take_messages(inputs)
        outcome.accepted += messages
        if (self.frozen or self._is_paused) and not (active or messages):
            return outcome
        interrupted = self._policy.observe(active, self.demo_is_playing)
        interrupted |= self.start.attract and any(frame.origin != "demo" for frame in active)
        attract = None
        try:
            had_demo = self.run.world.demo
            following = self._play(active, messages, outcome, interrupted)
            if any(isinstance(message, Command) for message in messages):
                self._policy.unattended = 0
            elif not interrupted:
                attract = self._next_in_rotation(had_demo, ended=bool(following))
        except Exception as error:
            outcome.failures.append(error)
            following, self._policy.unattended = self.fallback, 0
        following = attract or following
        if following:
            self._stop_app(outcome)
            if interrupted:  # the touch that ends an automated run counts in the person's new run
                frames = tuple(frame for frame in outcome.accepted if isinstance(frame, Frame))
                self._next_run = _NextRun(following, held, frames)
            else:
                held = tuple(self.sources.frames.values())
                self._next_run = _NextRun(following, held, attract=attract is not None)
        outcome.requests += self._requests.collect()
        return outcome

    def load_next_run(self, outcome: Outcome) -> None:
        """If the last step ended the run, begin the next one and add that to the step's outcome."""
        if self._next_run is None:
            return
        app, held, pending, attract = self._next_run
        try:
            name, scene = parse_app(app) if isinstance(app, str) else app
        except Exception as error:
            outcome.failures.append(error)
            outcome.failed_to_start = str(app)
            name, scene = LAUNCHER, "default"
        start = replace(self._next_start(name, scene, held, pending), attract=attract)
        del self.run, self._policy, self._requests, self._engine
        collect_unless_live()  # a world is full of reference cycles; free it before the next
        self.begin(start, outcome)
        outcome.started = self.start
        outcome.requests += self._requests.collect()

    def _play(
        self,
        active: list[Frame],
        messages: list[Command | Answer],
        outcome: Outcome,
        interrupted: bool,
    ) -> str | tuple[str, str] | None:
        """Play the app's part of a tick. Return the app of the next run, if this one ends."""
        world, engine, again = self.run.world, self.run.engine, (self.start.app, self.start.scene)
        if not self._requests.read_only and any(frame.origin != "person" for frame in active):
            self.run.app.on_stop()  # save people's work before the demo or a replay changes it
            self._requests.read_only = True
        for message in messages:
            if isinstance(message, Answer):
                self._requests.deliver(message)
            elif message.name == SWITCH:
                world.switch(str(message.value))
            elif message.name == LOCK:
                engine.launcher_locked = message.value is True
                self.run.set_menu(not (self._in_launcher or engine.launcher_locked))
                self._plan_rotation()
            elif message.name == FREEZE:
                self.frozen = self.start.attract and message.value is True
            elif message.name == STOP:
                self.run.app.on_stop()
            else:
                self.run.app.on_command(message.name, message.value)
        world.demo = self.demo_is_playing
        if not interrupted:
            outcome.events = self.run.step(active=bool(active))
        if self.run.app.scene in self.run.app.scenes:
            self.scene = self.run.app.scene
        if self._policy.time_out(self.config.server.demo_returns_seconds * TICK_RATE):
            interrupted = self.demo_is_playing
        return engine.next_app or (again if interrupted or engine.restarting else None)

    def _next_in_rotation(self, had_demo: bool, ended: bool) -> Choice | None:
        """Return what the attract loop shows next, if it is time for it to begin or to move on."""
        config, choices = self.config.server, self._rotation
        if not choices or (len(choices) == 1 and self._sensor_demo_is_playing):
            return None
        following = choices[1 % len(choices)] if choices[0][0] == self.start.app else choices[0]
        if self.start.attract:
            return (
                following
                if ended or self.run.world.tick >= ticks(config.rotation_seconds)
                else None
            )
        if (
            self._policy.unattended < config.demo_returns_seconds * TICK_RATE
            or any(frame.origin == "replay" for frame in self.sources.frames.values())
            or self.run.app.has_work_in_progress()
        ):
            return None
        return following if had_demo else choices[0]

    @property
    def _is_paused(self) -> bool:
        """Whether the only player is at a laptop, and has the help open."""
        frames = [frame for frame in self.sources.frames.values() if frame.origin != "demo"]
        alone = len(frames) == 1 and frames[0].device in MICE
        return alone and frames[0].pause and not self.demo_is_playing

    def _take_messages(self, inputs: Sequence[Input]) -> list[Command | Answer]:
        """Return this tick's commands and answers.

        A run of the attract loop saves nothing. So a command for its app starts that app afresh,
        and is taken, and recorded, a little later.
        """
        messages: list[Command | Answer] = [*self._postponed.pop(self.tick, ())]
        for message in inputs:
            for_app = isinstance(message, Command) and message.name not in _OWN_COMMANDS
            if isinstance(message, Command) and for_app and self.start.attract:
                self._postponed.setdefault(self.tick + _LOADING_TICKS, []).append(message)
                messages.insert(0, Command(SWITCH, f"{self.start.app}:{self.scene}"))
            elif not isinstance(message, Frame):
                messages.append(message)
        return messages

    def continuation(self) -> RunStart:
        """Return a start that lets a recording cut at this tick play alone, though not exactly."""
        held = tuple(self.sources.frames.values())
        start = self._next_start(self.start.app, self.scene, held)
        return replace(
            start, previous=self.start.previous, continues="?", attract=self.start.attract
        )

    def _stop_app(self, outcome: Outcome) -> None:
        """Let the app save, unless it has failed: its state may then be half changed."""
        try:
            if not outcome.failures:
                self.run.app.on_stop()
        except Exception as error:
            outcome.failures.append(error)

    def _take_frames(self, inputs: Sequence[Input], outcome: Outcome) -> list[Frame]:
        """Apply the frames among the inputs. Return those in which something happened."""
        state, active = self.run.engine.input, []
        pending, self._pending = self._pending, ()
        for index, frame in enumerate((*pending, *inputs)):
            if not isinstance(frame, Frame):
                continue
            try:
                if self.sources.take(frame, self.tick):
                    state.release(frame.source)
            except BadMessage as error:
                outcome.rejected.append(error)
                continue
            if index >= len(pending):
                outcome.accepted.append(frame)
            if not self._policy.accepts(frame):
                state.release(frame.source)
            elif state.take(frame):
                active.append(frame)
        for name in self.sources.drop_silent(self.tick):
            state.release(name)
        return active

    def _next_start(
        self, app: str, scene: str, held: tuple[Frame, ...], pending: tuple[Frame, ...] = ()
    ) -> RunStart:
        old = self.start
        server = {**old.config.get("server", {}), "launcher_locked": self._engine.launcher_locked}
        return replace(
            old,
            app=app,
            scene=scene,
            seed=random.Random(old.seed).getrandbits(62),
            config={**old.config, "server": server},
            tick=self.tick,
            held=held,
            pending=pending,
            continues="",
            attract=False,
            demo=self._policy.accepts_automated,
            unattended=self._policy.unattended,
            previous=old.previous if self._in_launcher else f"{old.app}:{self.scene}",
        )
