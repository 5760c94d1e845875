"""The simulation: a function of its inputs. It touches no socket, clock or file.

It goes from run to run, and decides between the demo and people. Each run is begun from a
`RunStart` and nothing else, so a recording can be played from the start of any run.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shieldwall._config import Config
from shieldwall._errors import BadMessage
from shieldwall._events import Event
from shieldwall._frame import Frame
from shieldwall._inputs import Input, RunStart
from shieldwall._settings import check_settings
from shieldwall._wire import TICK_RATE
from shieldwall_server._catalogue import check_app_settings, find_app, parse_app, rules_for
from shieldwall_server._run import Run
from shieldwall_server._sources import Sources
from shieldwall_server._world import World


@dataclass
class Outcome:
    """What one tick did."""

    accepted: list[Input] = field(default_factory=list)
    rejected: list[BadMessage] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    started: RunStart | None = None  # a run that began as the tick ended


def first_start(config: Config, app: str | None, seed: int) -> RunStart:
    check_app_settings(config)
    name, scene = parse_app(app or config.server.app)
    return RunStart(name, scene, seed, config.model_dump(include={"table", "server", "apps"}))


class Simulation:
    def __init__(self, start: RunStart) -> None:
        self.config = check_settings(Config, start.config, "the recorded config")
        self._begin(start)

    def _begin(self, start: RunStart) -> None:
        self.start = start
        self.tick = start.tick
        self.sources = Sources(start.held, start.tick)
        self._pending = start.pending
        self._heeds_demo = start.demo
        self._unattended = start.unattended
        world = World(self.config.size, start.seed)
        app = find_app(start.app)(world, start.scene, rules_for(start.app, self.config))
        self.run = Run(app, [frame for frame in start.held if self._heeds(frame)])

    @property
    def demo_is_playing(self) -> bool:
        return self._heeds_demo and self.sources.has_demo

    def step(self, inputs: Sequence[Input]) -> Outcome:
        self.tick += 1
        outcome = Outcome()
        held = tuple(self.sources.frames.values())
        pending, self._pending = self._pending, ()
        stirred = [frame for frame in pending if self._take(frame, Outcome())]
        stirred += [frame for frame in inputs if self._take(frame, outcome)]
        for name in self.sources.drop_silent(self.tick):
            self.run.world._hands.release(name)

        self._unattended += 1
        if any(frame.origin != "demo" for frame in stirred):
            interrupts, self._heeds_demo, self._unattended = self.demo_is_playing, False, 0
            if interrupts:
                # The touch that ends the demo's match is the first of the person's own.
                outcome.started = self._restart(held, tuple(outcome.accepted))
                return outcome
        outcome.events = self.run.step(active=bool(stirred))
        finished = self.run.world._finished
        patience = self.config.server.demo_returns_seconds * TICK_RATE
        if not self._heeds_demo and self._unattended >= patience:
            self._heeds_demo = True
            finished |= self.sources.has_demo
        if finished:
            outcome.started = self._restart(tuple(self.sources.frames.values()))
        return outcome

    def _heeds(self, frame: Frame) -> bool:
        return self._heeds_demo or frame.origin != "demo"

    def _take(self, frame: Frame, outcome: Outcome) -> bool:
        """True if someone did something in this frame."""
        hands = self.run.world._hands
        try:
            if self.sources.take(frame, self.tick):
                hands.release(frame.source)
        except BadMessage as error:
            outcome.rejected.append(error)
            return False
        outcome.accepted.append(frame)
        return self._heeds(frame) and hands.take(frame)

    def _restart(self, held: tuple[Frame, ...], pending: tuple[Frame, ...] = ()) -> RunStart:
        start = replace(
            self.start,
            seed=random.Random(self.start.seed).getrandbits(62),
            tick=self.tick,
            held=held,
            pending=pending,
            demo=self._heeds_demo,
            unattended=self._unattended,
        )
        self._begin(start)
        return start
