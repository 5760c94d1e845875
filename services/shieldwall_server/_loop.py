"""The server's main loop, which connects the simulation to sockets, a clock and a recorder."""

import json
import os
import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event

from shieldwall._base.clock import TickClock, monotonic
from shieldwall._base.errors import BadMessage, Rejections, printable
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Port
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame, Problem
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Command, Input, read_command
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._assets.loader import BackgroundLoader
from shieldwall_server._jobs import JobRunner, log_failure
from shieldwall_server._net.look_cache import LookCache, requested_look_ids
from shieldwall_server._net.metrics import Metrics, traffic_status
from shieldwall_server._net.ports import Ports
from shieldwall_server._net.recent_frames import RecentFrames
from shieldwall_server._net.request_router import ClientMessage, Handlers
from shieldwall_server._operation.operation import Operation
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._sim.catalogue import find_app, installed_apps, parse_app, rules_for
from shieldwall_server._sim.garbage import GarbageCollector
from shieldwall_server._sim.simulation import LOCK, STOP, SWITCH, Simulation
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot

_RESTART, _VOLUME = "table.restart", "table.volume"  # commands of the operator
_CATCH_UP = 5  # ticks
_MAX_COMMANDS = 16  # in one tick, from this machine, and as many from others
_MAX_OVERRUN = 0.05  # seconds by which work may fall behind before crowds are dropped
_UNATTENDED_TICKS = 10 * TICK_RATE
_LOOK_CACHE_BYTES = 2 * 1024 * 1024


class Server:
    def __init__(
        self,
        simulation: Simulation,
        port: int,
        share: str | None,
        network: NetworkConfig | None = None,
    ) -> None:
        """Bind the ports on loopback, and those that `network` allows on the address `share`."""
        self._simulation = simulation
        self._rejections = Rejections()
        self._assets = AssetLibrary(BackgroundLoader())
        handlers: dict[tuple[Port, bool], Handlers] = {}
        for remote in (False, True):
            handlers[Port.QUERIES, remote] = {
                "status": self._status,
                "looks": self._looks,
                "asset": lambda request: self._assets.answer(request.fields),
                "frames": partial(self._frames, remote=remote),
            }
            handlers[Port.CONTROL, remote] = {
                "hello": lambda _: wire.pack("hello", {}),
                "command": partial(self._command, remote=remote),
                "report": self._report,
            }
        handlers[Port.QUERIES, False] = {**handlers[Port.QUERIES, False], "shift": self._shift}
        self._ports = Ports(port, share, network or NetworkConfig(), handlers, self._rejections)
        self.endpoints = self._ports.endpoints
        self._builder = SnapshotBuilder(simulation, secrets.randbits(31), self._assets)
        self._look_cache = LookCache(_LOOK_CACHE_BYTES)
        self._recent = RecentFrames()
        self._metrics = Metrics()
        self._clock = TickClock(TICK_RATE, _CATCH_UP, monotonic())
        self._jobs = JobRunner(port)
        self._queued: list[Input] = []  # for the next tick
        self._commands = [0, 0]  # how many of them are local, and how many remote
        self._overrun = self._cpu_time = 0.0  # seconds of this thread's time
        self._packed_status: bytes | None = None  # this tick's status
        self._garbage = GarbageCollector()
        self._operation = Operation(simulation, port)
        self.recorder: Recorder | None = None

    def note_failure(self, text: str) -> None:
        """Show in the status, for ten minutes, that an app has failed."""
        self._operation.add_failure(text)

    def close(self) -> None:
        self._tick([Command(STOP)])
        self._ports.close()
        self._assets.close()
        self._jobs.close()
        self._garbage.close()
        self._operation.close()
        if self.recorder:
            self.recorder.close()

    def serve(self, stop: Event, send_heartbeat: Callable[[], None] = lambda: None) -> None:
        self._clock.deadline, self._cpu_time = monotonic(), time.thread_time()
        while not stop.is_set():
            send_heartbeat()
            frames = self._ports.gather(self._clock.deadline, self._clock.earliest)
            self._tick(frames)
            self._clock.beat(monotonic(), any(frame.required for frame in frames))

    def _tick(self, inputs: Sequence[Input]) -> None:
        began = monotonic()
        self._commands, self._packed_status = [0, 0], None
        queued, self._queued = self._queued, []
        app, inputs = self._simulation.start.app, self._operation.admitted(inputs)
        outcome = self._simulation.advance([*inputs, *queued, *self._jobs.answers()])
        frames = [entry for entry in outcome.accepted if isinstance(entry, Frame)]
        try:
            snapshot = self._builder.snapshot(outcome.events)
            self._ports.publish(encode_snapshot(self._operation.presented(snapshot)))
            self._operation.add_tick(outcome, frames)
        except Exception as error:
            self._abandon_app(error)
        try:
            if self.recorder:
                self.recorder.add(outcome)
        except Exception as error:
            self._abandon_app(error)
        if outcome.started:
            self._jobs.begin_run(outcome.started.tick)
        for request in outcome.requests:
            self._jobs.submit(request)
        for failure in outcome.failures:
            log_failure(failure)
            if outcome.failed_to_start:
                self.note_failure(f"{outcome.failed_to_start} could not start: {failure!r}")
            else:
                self.note_failure(f"an app failed while {app} was running: {failure!r}")
        for reason in outcome.rejected:
            self._rejections.add("frame", reason)
        self._recent.add(self._simulation.tick, frames)
        self._metrics.add_tick(self._clock.deadline, began, frames)
        collected = self._garbage.tick(self._simulation.tick, self._is_unattended)
        self._check_overrun(excluded=collected or outcome.started is not None)

    @property
    def _is_unattended(self) -> bool:
        simulation = self._simulation
        return simulation.demo_is_playing or simulation.run.world.idle_ticks > _UNATTENDED_TICKS

    def _check_overrun(self, excluded: bool) -> None:
        """Drop crowds if ticks use too much CPU time. A tick with other work is `excluded`."""
        before, self._cpu_time = self._cpu_time, time.thread_time()
        work = 0.0 if excluded else self._cpu_time - before
        self._overrun = max(self._overrun + work - 1 / TICK_RATE, 0)
        if self._overrun > _MAX_OVERRUN:
            self._overrun = 0.0
            self._queued += self._ports.shed_crowds()

    def _abandon_app(self, error: Exception) -> None:
        """Return to the launcher after an app fails outside its tick, as with an invalid look."""
        log_failure(error)
        self.note_failure(f"{self._simulation.start.app} failed: {error!r}")
        self._queued = [Command(SWITCH, self._simulation.fallback[0])]

    def _command(self, request: ClientMessage, remote: bool) -> bytes:
        command = read_command(request.fields)
        if self._commands[remote] >= _MAX_COMMANDS:
            raise BadMessage("too many commands in one tick")
        if command.name == STOP and remote:
            raise BadMessage("only the table's own machine may stop it")
        if command.name == LOCK and not isinstance(command.value, bool):
            raise BadMessage(f"{LOCK} needs true or false")
        if command.name == _VOLUME:
            self._operation.volume = wire.number(command.value, "the volume", 0, 1)
            return wire.pack("command", {"app": self._simulation.start.app})
        if command.name == _RESTART:
            command = Command(SWITCH, f"{self._simulation.start.app}:{self._simulation.scene}")
        elif command.name == SWITCH:
            choice = wire.text(command.value, "the app", 4096)
            if remote and ".py" in choice:  # before `parse_app`, which runs the file
                raise BadMessage(
                    "another machine may choose only an installed app; "
                    "start a .py file on the table's own machine"
                )
            name, scene = parse_app(choice)
            rules_for(name, find_app(name), self._simulation.config)
            command = Command(SWITCH, f"{name}:{scene}")
        self._commands[remote] += 1
        self._queued.append(command)
        return wire.pack("command", {"app": self._simulation.start.app})

    def _looks(self, request: ClientMessage) -> bytes:
        ids = requested_look_ids(request.fields)
        self._look_cache.set_run(self._builder.run_id)
        try:
            controls = self._simulation.run.controls()
            current = request.fields.get("run") == self._look_cache.run
            return self._look_cache.answer(ids if current else [], controls, self._builder.looks)
        except Exception as error:
            self._abandon_app(error)
            return self._look_cache.answer([], [])

    def _shift(self, request: ClientMessage) -> bytes:
        """Move the ticks in time, so that they end just before this machine's display draws.

        If its refresh is too fast for that, it lets a tick begin `early`, for a sensor's frame.
        """
        most = 1 / TICK_RATE
        self._clock.shift = wire.number(request.fields.get("seconds"), "seconds", -most, most)
        self._clock.allow_early(request.fields.get("early") is True)
        return wire.pack("shift", {})

    def _frames(self, request: ClientMessage, remote: bool) -> bytes:
        return self._recent.answer(request.fields, self._simulation.sources.frames.values(), remote)

    def _status(self, _request: ClientMessage) -> bytes:
        if self._packed_status is None:
            fields = self._server_status()
            try:
                state = json.loads(json.dumps(self._simulation.run.app.status()))
                self._packed_status = wire.pack("status", {**fields, "status": state})
            except Exception as error:
                self._abandon_app(error)
                self._packed_status = wire.pack("status", {**fields, "status": {}})
        return self._packed_status

    def _report(self, _request: ClientMessage) -> bytes:
        """Answer with what only an operator may see."""
        apps = installed_apps().items()
        scenes = [f"{n}:{s}" if s != app.scenes[0] else n for n, app in apps for s in app.scenes]
        return wire.pack("report", {"apps": scenes, "errors": list(self._operation.errors.entries)})

    def _problems(self, tick_rate: float) -> list[dict[str, str]]:
        stopped = self.recorder.problems if self.recorder else []
        problems = [
            *self._operation.problems(tick_rate),
            *(Problem("recording_stopped", text) for text in stopped),
            *(Problem("not_saved", text) for text in self._jobs.problems),
        ]
        return [{"code": code, "text": printable(text)} for code, text in problems]

    def _server_status(self) -> wire.Fields:
        simulation, rates = self._simulation, self._metrics.source_rates()
        timing = self._metrics.status()
        return {
            "tick": simulation.tick,
            "app": simulation.start.app,
            "scene": simulation.scene,
            **timing,
            "skipped_ticks": self._clock.skipped,
            "sources": [
                {
                    "name": frame.source,
                    "origin": frame.origin,
                    "frames": frame.seq,
                    "rate": rates.get(frame.source, 0.0),
                    "contacts": len(frame.contacts),
                    "shields": len(frame.shields),
                    "dropped": frame.dropped,
                    "ignored": not simulation.accepts(frame),
                    "problems": [problem._asdict() for problem in frame.problems],
                }
                for frame in simulation.sources.frames.values()
            ],
            "contacts": len(simulation.run.world.touches),
            "shields": len(simulation.run.world.shields),
            **traffic_status(self._ports.displays, self._rejections),
            "demo": simulation.demo_is_playing,
            "problems": self._problems(timing["tick_rate"]),
            "open": self._operation.is_open,
            "volume": self._operation.volume,
            "launcher_locked": simulation.run.world.launcher_locked,
            "pid": os.getpid(),
            "score": "".join(text for text, _ in simulation.run.world.score),
        }
