"""`shieldwall sensor`: runs the sensor service."""

from functools import partial
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall._net.address import LOOPBACK
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event


def sensor(
    source: o.Sources = None,
    tuio_out: Annotated[
        list[str] | None,
        Option(metavar="HOST:PORT", help="Send TUIO there too, with or without a server."),
    ] = None,
    tuio_version: Annotated[
        str | None, Option(metavar="1.1|2.0", help="The TUIO that --tuio-out sends (1.1).")
    ] = None,
    preview: Annotated[
        bool, Option("--preview", help="Show what the camera sees and what the tracker finds.")
    ] = False,
    record: o.RecordImages = None,
    overwrite: o.Overwrite = False,
    journal: o.Journal = False,
    seconds: o.Seconds = None,
    host: o.HostFlag = LOOPBACK,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Find fingertips and outlines in one source or several, and send them to the server."""
    priority.as_sensor()
    stop, heartbeat = stop_event(seconds), Heartbeat()
    from shieldwall_cli._screens.preview import Preview
    from shieldwall_sensor._facade import main, open_feeds, places_of

    settings = _with_tuio_flags(load_config(config), tuio_out, tuio_version)
    address = o.table_at(settings, port, host, key)
    feeds = open_feeds(places_of(settings, source), settings)
    run = partial(main, settings, address, stop, feeds, send_heartbeat=heartbeat.send)
    run = partial(run, record=record, overwrite=overwrite, journal=journal)
    if preview:
        window = Preview(feeds, settings)
        window.run(partial(run, on_result=window.add), stop)
    else:
        run()


def _with_tuio_flags(config: Config, targets: list[str] | None, version: str | None) -> Config:
    version = {"1": "1.1", "2": "2.0"}.get(version or "", version)
    if version not in (None, "1.1", "2.0"):
        raise UserError(f"--tuio-version {version} is unknown; choose from 1.1, 2.0")
    out = tuple(targets or config.tuio.out)
    if version and not out:
        raise UserError("--tuio-version goes with --tuio-out; incoming TUIO is detected")
    tuio = {"out": out, "out_version": version or config.tuio.out_version}
    return config.model_copy(update={"tuio": config.tuio.model_copy(update=tuio)})
