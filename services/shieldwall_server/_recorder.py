"""Records a simulation, and names the release and platform on which its hashes hold."""

import hashlib
import logging
import platform
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from shieldwall._inputs import Entry, RunStart, StateHash, to_record
from shieldwall._recording import RecordingWriter
from shieldwall._wire import TICK_RATE
from shieldwall_server._simulation import Outcome, Simulation

_FLUSH_TICKS = TICK_RATE // 2


def versions(app: str) -> dict[str, str]:
    if not (app.endswith(".py") and Path(app).is_file()):
        return _release()
    return _release() | {"app": hashlib.blake2b(Path(app).read_bytes(), digest_size=8).hexdigest()}


@cache
def _release() -> dict[str, str]:
    """A checkout changes without its version number, so the code itself is part of the name."""
    code = hashlib.blake2b(digest_size=8)
    for package in ("shieldwall", "shieldwall_server", "shieldwall_apps"):
        for path in sorted(Path(import_module(package).__path__[0]).rglob("*.py")):
            code.update(path.read_bytes())
    return {
        **{name: version(name) for name in ("shieldwall", "pymunk", "numpy", "shapely")},
        "code": code.hexdigest(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


class Recorder:
    """If the file cannot be written, the recording stops with a warning and the game goes on."""

    def __init__(self, writer: RecordingWriter, simulation: Simulation) -> None:
        self._writer: RecordingWriter | None = writer
        self._simulation = simulation
        self._write([simulation.start], flush=True)

    def add(self, outcome: Outcome) -> None:
        """Call it after each step."""
        tick = self._simulation.tick
        entries: list[Entry] = [*outcome.accepted]
        if outcome.started:
            entries.append(outcome.started)
        self._write(entries, flush=tick % TICK_RATE == _FLUSH_TICKS)
        if tick % TICK_RATE == 0:
            self._write([StateHash(self._simulation.run.digest())], flush=True)

    def close(self) -> None:
        if self._simulation.tick % TICK_RATE:
            self._write([StateHash(self._simulation.run.digest())], flush=True)
        self._stop()

    def _write(self, entries: list[Entry], flush: bool) -> None:
        if (writer := self._writer) is None:
            return
        try:
            for entry in entries:
                if isinstance(entry, RunStart):
                    entry = replace(entry, versions=versions(entry.app))
                writer.write(to_record(self._simulation.tick, entry))
            if flush:
                writer.flush()
        except OSError as error:
            logging.getLogger("shieldwall").warning(
                "recording to %s has stopped: %s", writer.path, error.strerror
            )
            self._stop()

    def _stop(self) -> None:
        if writer := self._writer:
            self._writer = None
            with suppress(OSError):  # all that could be saved was flushed before
                writer.close()
