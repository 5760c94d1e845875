"""`shieldwall server`: the world and its rules."""

import logging
import secrets
from contextlib import closing

from shieldwall._config.schema import load_config
from shieldwall._net.address import Port
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event
from shieldwall_cli._common.remote import tell_how_to_join

log = logging.getLogger("shieldwall")


def server(
    app: o.AppName = None,
    seed: o.Seed = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    journal: o.Journal = False,
    share: o.Share = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Run the world and its rules at 60 Hz."""
    priority.as_server()
    stop, heartbeat = stop_event(seconds), Heartbeat()
    from shieldwall_server._loop import Server
    from shieldwall_server._replay.recorder import Recorder
    from shieldwall_server._replay.rotating_recording import journal_recording, user_recording
    from shieldwall_server._sim.simulation import Simulation, first_start

    settings = load_config(config)
    base = o.address_of(settings, port).port
    simulation = Simulation(
        first_start(settings, app, secrets.randbits(62) if seed is None else seed)
    )
    with closing(Server(simulation, base, share, settings.network)) as service:
        tapes = [  # only now, so that a taken port leaves no file behind
            user_recording(record, overwrite, resume, settings.storage) if record else None,
            journal_recording(base, settings.storage) if journal else None,
        ]
        if any(tapes):
            service.recorder = Recorder(simulation, *filter(None, tapes))
        log.info("%s is running on ports %d to %d", simulation.start.app, base, base + max(Port))
        tell_how_to_join(service.endpoints)
        service.serve(stop, heartbeat.send)
