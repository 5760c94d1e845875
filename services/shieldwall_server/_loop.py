"""The thin loop around the simulation: sockets, the clock and the recording."""

import gc
import json
import os
import secrets
import time
from collections import deque
from threading import Event

from shieldwall import _wire as wire
from shieldwall._clock import Metronome, sleep_until
from shieldwall._errors import BadMessage, Rejections
from shieldwall._inputs import Command, Input, read_command
from shieldwall._snapshot import encode_snapshot
from shieldwall_server._catalogue import LAUNCHER, find_app, parse_app, rules_for
from shieldwall_server._clerk import Clerk, log_failure
from shieldwall_server._picture import Picture
from shieldwall_server._ports import Handlers, Ports
from shieldwall_server._recorder import Recorder
from shieldwall_server._simulation import STOP, SWITCH, Simulation

_CATCH_UP = 5  # ticks
_MAX_FRAMES = 256  # in one tick; the rest wait for the next
_OVERTIME = 0.003  # seconds past a deadline for which waiting frames are still read
_MAX_COMMANDS = 16  # in one tick
_MAX_LOOKS = 256  # in one answer


class Server:
    def __init__(self, simulation: Simulation, port: int, share: str | None) -> None:
        self._simulation = simulation
        self._rejections = Rejections()
        self._ports = Ports(port, share, self._rejections)
        self._picture = Picture(simulation, first_run=secrets.randbits(31))
        self._ticks: deque[tuple[float, float]] = deque(maxlen=2 * wire.TICK_RATE)  # start, cost
        self._clerk = Clerk()
        self._given: list[Input] = []  # commands for the next tick
        self._commands: Handlers = {"command": self._command}
        self._queries: Handlers = {"status": self._status, "looks": self._looks}
        self.recorder: Recorder | None = None

    def close(self) -> None:
        self._tick([Command(STOP)])
        self._ports.close()
        self._clerk.close()
        if self.recorder:
            self.recorder.close()

    def serve(self, stop: Event) -> None:
        gc.freeze()  # a full collection that walks every imported module costs a whole tick
        metronome = Metronome(wire.TICK_RATE, _CATCH_UP, time.monotonic())
        while not stop.is_set():
            self._tick(self._gather(metronome.deadline))
            metronome.beat(time.monotonic())

    def _gather(self, deadline: float) -> list[Input]:
        """Decode frames and answer questions while waiting, so that the tick itself is short."""
        inputs: list[Input] = []
        cutoff = max(deadline, time.monotonic()) + _OVERTIME
        while (now := time.monotonic()) < cutoff and len(inputs) < _MAX_FRAMES:
            frames = self._ports.serve(deadline - now, self._commands, self._queries)
            if frames is not None:
                inputs += frames
            elif now >= deadline:
                break
            elif deadline - time.monotonic() < 0.001:  # a poll counts in whole milliseconds
                sleep_until(deadline)
        sleep_until(deadline)
        return inputs

    def _tick(self, inputs: list[Input]) -> None:
        began = time.monotonic()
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
        self._ticks.append((began, time.monotonic() - began))

    def _abandon_app(self, error: Exception) -> None:
        """For an app that fails outside its tick, with a look that cannot be drawn, say."""
        log_failure(error)
        self._given = [Command(SWITCH, LAUNCHER)]

    def _command(self, request: wire.Fields) -> wire.Fields:
        command = read_command(request)
        if len(self._given) >= _MAX_COMMANDS:
            raise BadMessage("too many commands in one tick")
        if command.name == SWITCH:
            name, scene = parse_app(wire.text(command.value, "the app", 4096))
            rules_for(name, find_app(name), self._simulation.config)
            command = Command(SWITCH, f"{name}:{scene}")
        self._given.append(command)
        return {"app": self._simulation.start.app}

    def _looks(self, request: wire.Fields) -> wire.Fields:
        ids = [wire.integer(n, "a look's id") for n in wire.items(request.get("ids"), "ids", 4096)]
        current = request.get("run") == self._picture.run_id
        try:
            looks = self._picture.looks(ids[:_MAX_LOOKS]) if current else []
        except Exception as error:
            self._abandon_app(error)
            looks = []
        controls = [list(map(str, pair)) for pair in self._simulation.run.app.controls]
        return {"run": self._picture.run_id, "looks": looks, "controls": controls}

    def _status(self, _request: wire.Fields) -> wire.Fields:
        simulation, ticks = self._simulation, self._ticks
        try:
            state = json.loads(json.dumps(simulation.run.app.status()))
        except Exception as error:
            self._abandon_app(error)
            state = {}
        span = ticks[-1][0] - ticks[0][0] if ticks else 0.0
        return {
            "tick": simulation.tick,
            "app": simulation.start.app,
            "scene": simulation.start.scene,
            "tick_rate": round((len(ticks) - 1) / span, 2) if span else 0.0,
            "tick_ms": round(1000 * sum(cost for _, cost in ticks) / max(len(ticks), 1), 3),
            "sources": [
                {
                    "name": frame.source,
                    "origin": frame.origin,
                    "frames": frame.seq,
                    "contacts": len(frame.contacts),
                    "shields": len(frame.shields),
                }
                for frame in simulation.sources.frames.values()
            ],
            "contacts": len(simulation.run.world.touches),
            "shields": len(simulation.run.world.shields),
            "rejected": self._rejections.counts.total(),
            "demo": simulation.demo_is_playing,
            "pid": os.getpid(),
            "score": "".join(text for text, _ in simulation.run.world.score),
            "status": state,
        }
