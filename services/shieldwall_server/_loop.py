"""The thin loop around the simulation: sockets, the clock and the recording."""

import gc
import json
import os
import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event

from shieldwall._base.clock import TickClock
from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._config.network_config import NetworkConfig
from shieldwall._net.address import Port
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.snapshot import encode_snapshot
from shieldwall._recording.inputs import Command, Input, read_command
from shieldwall_server._jobs import JobRunner, log_failure
from shieldwall_server._net.look_cache import LookCache, wanted_looks
from shieldwall_server._net.metrics import Metrics, traffic_facts
from shieldwall_server._net.ports import Ports
from shieldwall_server._net.recent_frames import RecentFrames
from shieldwall_server._net.request_router import ClientMessage, Handlers
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._sim.catalogue import LAUNCHER, find_app, parse_app, rules_for
from shieldwall_server._sim.simulation import STOP, SWITCH, Simulation
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder

_CATCH_UP = 5  # ticks
_MAX_COMMANDS = 16  # in one tick, from this machine, and as many from others
_MAX_OVERRUN = 0.05  # seconds of work beyond what the ticks had room for
_SHELF_BYTES = 2 * 1024 * 1024


class Server:
    def __init__(
        self,
        simulation: Simulation,
        port: int,
        share: str | None,
        network: NetworkConfig | None = None,
    ) -> None:
        """`share` is an address on which to open the ports that `network` allows."""
        self._simulation = simulation
        self._rejections = Rejections()
        handlers: dict[tuple[Port, bool], Handlers] = {}
        for remote in (False, True):
            handlers[Port.QUERIES, remote] = {
                "status": self._status,
                "looks": self._looks,
                "frames": partial(self._frames, remote=remote),
            }
            handlers[Port.CONTROL, remote] = {
                "hello": lambda _: wire.pack("hello", {}),
                "command": partial(self._command, remote=remote),
            }
        self._ports = Ports(port, share, network or NetworkConfig(), handlers, self._rejections)
        self.doors = self._ports.doors
        self._picture = SnapshotBuilder(simulation, first_run=secrets.randbits(31))
        self._shelf = LookCache(_SHELF_BYTES)
        self._recent = RecentFrames()
        self._vitals = Metrics()
        self._metronome = TickClock(wire.TICK_RATE, _CATCH_UP, time.monotonic())
        self._clerk = JobRunner()
        self._given: list[Input] = []  # for the next tick
        self._commands = [0, 0]  # how many of them are local, and how many remote
        self._overrun = self._worked = 0.0  # seconds of this thread's time
        self._report: bytes | None = None  # this tick's status
        self.recorder: Recorder | None = None

    def close(self) -> None:
        self._tick([Command(STOP)])
        self._ports.close()
        self._clerk.close()
        if self.recorder:
            self.recorder.close()

    def serve(self, stop: Event, send_heartbeat: Callable[[], None] = lambda: None) -> None:
        gc.freeze()  # a full collection that walks every imported module costs a whole tick
        self._metronome.deadline, self._worked = time.monotonic(), time.thread_time()
        while not stop.is_set():
            send_heartbeat()
            self._tick(self._ports.gather(self._metronome.deadline))
            self._metronome.beat(time.monotonic())

    def _tick(self, inputs: Sequence[Input]) -> None:
        began = time.monotonic()
        self._commands, self._report = [0, 0], None
        given, self._given = self._given, []
        outcome = self._simulation.step([*inputs, *given, *self._clerk.answers()])
        try:
            self._ports.publish(encode_snapshot(self._picture.snapshot(outcome.events)))
        except Exception as error:
            self._abandon_app(error)
        try:
            if self.recorder:
                self.recorder.add(outcome)
        except Exception as error:
            self._abandon_app(error)
        for request in outcome.requests:
            self._clerk.submit(request)
        for failure in outcome.failures:
            log_failure(failure)
        for reason in outcome.rejected:
            self._rejections.add("frame", reason)
        frames = [entry for entry in outcome.accepted if isinstance(entry, Frame)]
        self._recent.add(self._simulation.tick, frames)
        self._vitals.add_tick(self._metronome.deadline, began, frames)
        self._mind_overrun(forgiven=outcome.started is not None)

    def _mind_overrun(self, forgiven: bool) -> None:
        """What a crowd costs depends on the app and the machine, so it is measured.

        Loading an app is no source's fault, and is `forgiven`.
        """
        before, self._worked = self._worked, time.thread_time()
        work = 0.0 if forgiven else self._worked - before
        self._overrun = max(self._overrun + work - 1 / wire.TICK_RATE, 0)
        if self._overrun > _MAX_OVERRUN:
            self._overrun = 0.0
            self._given += self._ports.shed_crowds()

    def _abandon_app(self, error: Exception) -> None:
        """For an app that fails outside its tick, with a look that cannot be drawn, say."""
        log_failure(error)
        self._given = [Command(SWITCH, LAUNCHER)]

    def _command(self, request: ClientMessage, remote: bool) -> bytes:
        command = read_command(request.fields)
        if self._commands[remote] >= _MAX_COMMANDS:
            raise BadMessage("too many commands in one tick")
        if command.name == STOP and remote:
            raise BadMessage("only the table's own machine may stop it")
        if command.name == SWITCH:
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
        self._given.append(command)
        return wire.pack("command", {"app": self._simulation.start.app})

    def _looks(self, request: ClientMessage) -> bytes:
        ids = wanted_looks(request.fields)
        self._shelf.turn_to(self._picture.run_id)
        try:
            controls = [list(map(str, pair)) for pair in self._simulation.run.app.controls]
            current = request.fields.get("run") == self._shelf.run
            return self._shelf.answer(ids if current else [], controls, self._picture.looks)
        except Exception as error:
            self._abandon_app(error)
            return self._shelf.answer([], [])

    def _frames(self, request: ClientMessage, remote: bool) -> bytes:
        return self._recent.answer(request.fields, self._simulation.sources.frames.values(), remote)

    def _status(self, _request: ClientMessage) -> bytes:
        if self._report is None:
            facts = self._facts()
            try:
                state = json.loads(json.dumps(self._simulation.run.app.status()))
                self._report = wire.pack("status", {**facts, "status": state})
            except Exception as error:
                self._abandon_app(error)
                self._report = wire.pack("status", {**facts, "status": {}})
        return self._report

    def _facts(self) -> wire.Fields:
        simulation, rates = self._simulation, self._vitals.source_rates()
        return {
            "tick": simulation.tick,
            "app": simulation.start.app,
            "scene": simulation.scene,
            **self._vitals.figures(),
            "skipped_ticks": self._metronome.skipped,
            "sources": [
                {
                    "name": frame.source,
                    "origin": frame.origin,
                    "frames": frame.seq,
                    "rate": rates.get(frame.source, 0.0),
                    "contacts": len(frame.contacts),
                    "shields": len(frame.shields),
                    "dropped": frame.dropped,
                }
                for frame in simulation.sources.frames.values()
            ],
            "contacts": len(simulation.run.world.touches),
            "shields": len(simulation.run.world.shields),
            **traffic_facts(self._ports.displays, self._rejections),
            "demo": simulation.demo_is_playing,
            "pid": os.getpid(),
            "score": "".join(text for text, _ in simulation.run.world.score),
        }
