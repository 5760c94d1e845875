"""Starts the server: builds the simulation, binds the ports and opens the recordings."""

import logging
import secrets
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from shieldwall._config.schema import Config
from shieldwall._net.address import Port
from shieldwall_server._compile_screen import CompileScreen
from shieldwall_server._compiled import compile_pending, on_compiling
from shieldwall_server._loop import Server
from shieldwall_server._net.endpoints import log_how_to_join
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import journal_recording, user_recording
from shieldwall_server._sim.catalogue import installed_apps
from shieldwall_server._sim.simulation import Simulation, first_start

log = logging.getLogger("shieldwall")


def main(
    config: Config,
    base: int,
    stop: Event,
    send_heartbeat: Callable[[], None],
    send_busy: Callable[[], None],
    app: str | None,
    seed: int | None,
    share: str | None,
    record: Path | None,
    overwrite: bool,
    resume: bool,
    journal: bool,
    failure: str = "",
) -> None:
    """Serve a table on the ports from `base` until `stop` is set."""
    if config.server.attract is None:
        attracting = config.server.model_copy(update={"attract": True})
        config = config.model_copy(update={"server": attracting})
    start = first_start(config, app, secrets.randbits(62) if seed is None else seed)
    _compile(config, base, stop, send_busy)
    simulation = Simulation(start)
    with (
        on_compiling(send_busy),
        closing(Server(simulation, base, share, config.network)) as server,
    ):
        recordings = [  # opened after the ports, so that a taken port leaves no file behind
            user_recording(record, overwrite, resume, config.storage) if record else None,
            journal_recording(base, config.storage) if journal else None,
        ]
        if failure:
            server.note_failure(failure)
        if any(recordings):
            server.recorder = Recorder(simulation, *filter(None, recordings), live=True)
        log.info("%s is running on ports %d to %d", simulation.start.app, base, base + max(Port))
        log_how_to_join(server.endpoints)
        server.serve(stop, send_heartbeat)


def _compile(config: Config, base: int, stop: Event, send_busy: Callable[[], None]) -> None:
    """Load the compiled loops. If they are not in the cache, show that while they are compiled."""

    def show_progress() -> None:
        if stop.is_set():
            raise SystemExit(0)
        screen.show()
        send_busy()

    with closing(CompileScreen(base, config)) as screen, on_compiling(show_progress):
        compile_pending()
        installed_apps()  # all of them, so that no tick waits for an import or a loop
        compile_pending()
