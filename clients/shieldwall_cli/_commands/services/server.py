"""`shieldwall server`: the world and its rules."""

from typing import Annotated

from typer import Option

from shieldwall._config.app_names import BUILT_IN_LAUNCHER
from shieldwall._config.schema import load_config
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event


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
    failure: Annotated[str, Option(hidden=True, help="How the last server's app failed.")] = "",
) -> None:
    """Run the world and its rules at 60 Hz."""
    priority.as_server()
    stop, heartbeat = stop_event(seconds), Heartbeat()
    from shieldwall_server._facade import main

    settings = load_config(config)
    base = o.address_of(settings, port).port
    if heartbeat.follows_hang:
        app, failure = BUILT_IN_LAUNCHER, "the server hung, so the table is back at the launcher"
    options = app, seed, share, record, overwrite, resume, journal, failure
    main(settings, base, stop, heartbeat.send, heartbeat.send_busy, *options)
