"""Starts the server: builds the simulation, binds the ports and opens the recordings."""

import logging
import secrets
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from shieldwall._config.schema import Config
from shieldwall._net.address import Port
from shieldwall_server._loop import Server
from shieldwall_server._net.endpoints import log_how_to_join
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import journal_recording, user_recording
from shieldwall_server._sim.simulation import Simulation, first_start

log = logging.getLogger("shieldwall")


def main(
    config: Config,
    base: int,
    stop: Event,
    send_heartbeat: Callable[[], None],
    app: str | None,
    seed: int | None,
    share: str | None,
    record: Path | None,
    overwrite: bool,
    resume: bool,
    journal: bool,
) -> None:
    """Serve a table on the ports from `base` until `stop` is set."""
    simulation = Simulation(
        first_start(config, app, secrets.randbits(62) if seed is None else seed)
    )
    with closing(Server(simulation, base, share, config.network)) as server:
        recordings = [  # opened after the ports, so that a taken port leaves no file behind
            user_recording(record, overwrite, resume, config.storage) if record else None,
            journal_recording(base, config.storage) if journal else None,
        ]
        if any(recordings):
            server.recorder = Recorder(simulation, *filter(None, recordings))
        log.info("%s is running on ports %d to %d", simulation.start.app, base, base + max(Port))
        log_how_to_join(server.endpoints)
        server.serve(stop, send_heartbeat)
