"""`shieldwall relay`: show a table to more spectators, from another machine."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from shieldwall._config.schema import load_config
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import Heartbeat, stop_event


def relay(
    host: Annotated[
        str | None, Argument(metavar="HOST", help="The table, or another relay.")
    ] = None,
    share: Annotated[
        str | None,
        Option(
            "--share",
            metavar="[ADDRESS]",
            help="Let other machines watch, on every address or on one.",
        ),
    ] = None,
    listen: Annotated[
        int | None,
        Option(
            metavar="BASE",
            min=1024,
            max=65532,
            help="The relay's first port. By default, the table's.",
        ),
    ] = None,
    key: o.KeyFile = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Watch a table once, and pass its picture on to many spectators."""
    if host is None:
        if share in (None, o.EVERY_ADDRESS):
            raise BadParameter("name the table, as in `shieldwall relay HOST --share`")
        host, share = str(share), o.EVERY_ADDRESS  # in `--share HOST`, the flag has taken the host
    stop, heartbeat = stop_event(seconds), Heartbeat()
    from shieldwall_server._facade import run_relay

    settings = load_config(config)
    table = o.table_at(settings, port, host, key)
    run_relay(table, listen or table.port, share, settings.network, stop, heartbeat.send)
