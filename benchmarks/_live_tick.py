"""A real server's tick, called directly, so that its CPU time can be measured."""

import gc
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from shieldwall._base.store import data_folder
from shieldwall._config.schema import Config
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall._recording.inputs import Command
from shieldwall_server._jobs import serve
from shieldwall_server._loop import Server
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import journal_recording
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import installed_apps
from support.processes import reserve_ports


class _JobsBetweenTicks:
    """Serves an app's requests outside the measured time, and answers in the next tick."""

    def __init__(self) -> None:
        self._requests: list = []
        self._answers: list = []
        self.submit = self._requests.append

    def serve(self) -> None:
        self._answers += [serve(request, data_folder(request.app)) for request in self._requests]
        self._requests.clear()

    def begin_run(self, tick: int) -> None:
        pass

    def answers(self) -> list:
        answers, self._answers = self._answers, []
        return answers

    def close(self) -> None:
        self.serve()


class LiveTick:
    """Decodes frames, steps, builds and sends the snapshot, and writes the journal."""

    def __init__(self, app: str, rules: dict, port: int) -> None:
        gc.collect()
        installed_apps()  # as a server does before its first tick
        self.simulation = Simulation(first_start(Config(apps=rules), app, 0))
        self._server = Server(self.simulation, port, None)
        self._server.recorder = Recorder(self.simulation, journal_recording(port, Config().storage))
        self._jobs = self._server._jobs = _JobsBetweenTicks()
        self._server._abandon_app = self._fail
        self.costs: list[float] = []  # ms

    @property
    def app(self):
        return self.simulation.run.app

    def tick(self, frames: Sequence[bytes] = (), commands: Sequence[Command] = ()) -> None:
        began = time.thread_time()
        self._server._tick([*map(decode_frame, frames), *commands])
        self.costs.append(1000 * (time.thread_time() - began))
        self._jobs.serve()

    def close(self) -> None:
        self._server.close()
        gc.unfreeze()

    def _fail(self, error: Exception) -> None:
        raise error


@contextmanager
def empty_home() -> Iterator[Path]:
    """Keep the apps away from the user's own saved data."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = home
        os.environ["XDG_STATE_HOME"] = home
        if not data_folder("sketch").is_relative_to(home):
            raise SystemExit("this benchmark needs Linux, to keep away from your own saved data")
        yield Path(home)


@contextmanager
def live_tick(app: str, rules: dict | None = None) -> Iterator[LiveTick]:
    port, reservation = reserve_ports()
    with (
        reservation,
        empty_home(),
        closing(LiveTick(app, rules or {}, port)) as live,
    ):
        yield live
