"""The simulation without sockets, at full speed, on the input of a file."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall._frame import Frame
from shieldwall._inputs import Answer, Command, Entry, Input, InputFile, RunStart, StateHash
from shieldwall_server._catalogue import parse_app
from shieldwall_server._clerk import log_failure, serve
from shieldwall_server._recorder import versions
from shieldwall_server._simulation import Outcome, Simulation, first_start

log = logging.getLogger("shieldwall")
_REPEAT_TICKS = 12


class Playback:
    """Iterate over it to step `simulation`, to the input's end or to the tick `until`."""

    def __init__(
        self,
        file: InputFile | None,
        config: Config,
        app: str | None = None,
        seed: int | None = None,
        until: int | None = None,
        verify: bool = False,
        at: int = 0,
    ) -> None:
        """It begins at the start of the run that holds the tick `at`."""
        self._file = file
        self._until = until
        self._entries: Iterator[tuple[int, Entry]] = file.from_run_at(at) if file else iter(())
        self.compares = verify
        self.hashes_compared = 0
        self._exact = True  # whether this run began as the recorded one did
        self._as_recorded = bool(file and file.recording) and app is None and seed is None
        if file and file.recording:
            start = self._recorded_start(file, app, seed)
        elif verify:
            raise UserError(
                "--verify needs a recording, which holds hashes; make one with --record"
            )
        else:
            start = first_start(config, app, seed or 0)
        self.simulation = Simulation(start)

    def _recorded_start(self, file: InputFile, app: str | None, seed: int | None) -> RunStart:
        file.first_start()
        _, start = next(self._entries)
        assert isinstance(start, RunStart)
        if start.continues:
            self._exact = False
            log.warning(
                "%s was cut from %s in mid-run, so until its next run it plays in a fresh world, "
                "and hashes there were not compared",
                file.path,
                start.continues,
            )
        if self.compares and (app is not None or seed is not None):
            raise UserError("--verify plays the recorded app and seed; leave out --app and --seed")
        differences = [
            f"{name} {start.versions.get(name)}, here {ours}"
            for name, ours in versions(start.app).items()
            if start.versions.get(name) != ours
        ]
        if differences:
            self.compares = False
            log.warning(
                "%s is from another release or platform (%s); "
                "it plays, but hashes were not compared",
                file.path,
                "; ".join(differences),
            )
        name, scene = parse_app(app) if app else (start.app, start.scene)
        return replace(start, app=name, scene=scene, seed=start.seed if seed is None else seed)

    def __iter__(self) -> Iterator[Outcome]:
        simulation = self.simulation
        last = self._until
        upcoming = next(self._entries, None)
        answers: list[Answer] = []
        while upcoming is not None if last is None else simulation.tick < last:
            entries: list[Entry] = [] if upcoming else self._held()
            while upcoming is not None and upcoming[0] <= simulation.tick + 1:
                if upcoming[0] > simulation.tick:
                    entries.append(upcoming[1])
                upcoming = next(self._entries, None)
            inputs: list[Input] = [e for e in entries if isinstance(e, Frame | Command)]
            if self._as_recorded and self._exact:
                inputs = [e for e in entries if isinstance(e, Input)]
            outcome = simulation.step([*inputs, *answers])
            for failure in outcome.failures:
                log_failure(failure)
            if self.compares and self._exact:
                self._compare(entries, outcome)
            elif self._as_recorded:
                # Another release may play differently; each run still begins as it did.
                for start in (entry for entry in entries if isinstance(entry, RunStart)):
                    simulation.begin(start, outcome)
                    outcome.started, self._exact = start, True
            answers = []
            if not (self._as_recorded and self._exact and upcoming):
                answers = [serve(request, None) for request in outcome.requests]
            yield outcome

    def _held(self) -> list[Entry]:
        """A line holds until the next, so past the last one each source repeats itself."""
        simulation = self.simulation
        if not (self._file and self._file.lines) or simulation.tick % _REPEAT_TICKS:
            return []
        return [replace(frame, seq=frame.seq + 1) for frame in simulation.sources.frames.values()]

    def _compare(self, entries: list[Entry], outcome: Outcome) -> None:
        for entry in entries:
            if isinstance(entry, StateHash):
                self.hashes_compared += 1
                if (digest := self.simulation.run.digest()) != entry.digest:
                    raise self._difference(f"the state's hash is {digest}, not {entry.digest}")
            elif isinstance(entry, RunStart) and outcome.started is None:
                raise self._difference("a new run was recorded here, and none began")

    def _difference(self, what: str) -> UserError:
        assert self._file
        return UserError(f"{self._file.path} differs at tick {self.simulation.tick}: {what}")


def tick_json(simulation: Simulation, outcome: Outcome) -> dict[str, Any]:
    """One line of `simulate --json`."""
    run = simulation.run
    width, height = run.world.size

    def place(at: tuple[float, float]) -> dict[str, float]:
        return {"x": round(at[0] / width, 6), "y": round(at[1] / height, 6)}

    return {
        "tick": simulation.tick,
        "hash": run.digest(),
        "status": run.app.status(),
        "entities": [
            {"id": e.id, "kind": e.kind, **place(e.position), "angle": round(e.angle, 6)}
            | e.details()
            for e in run.world.entities
        ],
        "events": [{"kind": event.kind, **place(event.at)} for event in outcome.events],
    }


def play(path: str | Path, app: str | None = None) -> list[dict[str, Any]]:
    """Every tick of a recording or of JSON lines, as `simulate --json` prints them.

    No hashes are compared, so a test on it outlives a change of the rules.
    """
    playback, ticks = Playback(InputFile(Path(path)), Config(), app), []
    for outcome in playback:
        if outcome.failures:
            raise outcome.failures[0]
        ticks.append(tick_json(playback.simulation, outcome))
    return ticks
