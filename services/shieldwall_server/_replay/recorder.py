"""Records a simulation's inputs and state hashes, and the versions that the hashes depend on."""

import hashlib
import platform
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from shieldwall._base.clock import wall_clock
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Entry, RunStart, StateHash, to_record
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim.catalogue import read_app_file
from shieldwall_server._sim.simulation import Outcome, Simulation

_FLUSH_TICKS = TICK_RATE // 2


def versions(app: str) -> dict[str, str]:
    if not (app.endswith(".py") and Path(app).is_file()):
        return _release()
    return _release() | {"app": hashlib.blake2b(read_app_file(app), digest_size=8).hexdigest()}


@cache
def _release() -> dict[str, str]:
    """Return the versions, with a hash of the code, which can change within one version."""
    code = hashlib.blake2b(digest_size=8)
    for package in ("shieldwall", "shieldwall_server", "shieldwall_apps"):
        for path in sorted(Path(import_module(package).__path__[0]).rglob("*.py")):
            code.update(path.read_bytes())
    return {
        **{name: version(name) for name in ("shieldwall", "pymunk", "numba", "numpy", "shapely")},
        "code": code.hexdigest(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


class Recorder:
    def __init__(
        self, simulation: Simulation, *recordings: RotatingRecording, live: bool = False
    ) -> None:
        """The runs of a `live` simulation are recorded with their date."""
        self._simulation, self._recordings, self._live = simulation, recordings, live
        self._write([self._stamped(simulation.start)], flush=True)

    def add(self, outcome: Outcome) -> None:
        """Record the tick that the simulation has just finished."""
        simulation = self._simulation
        entries: list[Entry] = [*outcome.accepted]
        if outcome.started:
            entries.append(self._stamped(outcome.started))
        self._write(entries, flush=simulation.tick % TICK_RATE == _FLUSH_TICKS)
        if simulation.tick % TICK_RATE == 0:
            self._write([StateHash(simulation.run.digest())], flush=True)
        if outcome.started or simulation.tick % _FLUSH_TICKS == 0:
            for recording in self._recordings:
                if recording.should_rotate(between_runs=outcome.started is not None):
                    recording.rotate(self._stamped(outcome.started or simulation.continuation()))

    @property
    def problems(self) -> list[str]:
        """A sentence for each recording that has stopped."""
        return [recording.problem for recording in self._recordings if recording.problem]

    def close(self) -> None:
        try:
            if self._simulation.tick % TICK_RATE:
                self._write([StateHash(self._simulation.run.digest())], flush=True)
        finally:
            for recording in self._recordings:
                recording.close()

    def _stamped(self, start: RunStart) -> RunStart:
        return replace(
            start, versions=versions(start.app), time=wall_clock() if self._live else 0.0
        )

    def _write(self, entries: list[Entry], flush: bool) -> None:
        records = [to_record(self._simulation.tick, entry) for entry in entries]
        for recording in self._recordings:
            recording.write(records, flush)
