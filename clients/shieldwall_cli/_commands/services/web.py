"""`shieldwall web`: serve a table to browsers."""

from typing import Annotated

from typer import Option

from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK
from shieldwall._net.web_address import DEFAULT_LISTEN, parse_listen
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event


def web(
    host: o.Host = LOOPBACK,
    listen: Annotated[
        str,
        Option(metavar="[ADDRESS:]PORT", help="Where browsers connect; 0.0.0.0 is every network."),
    ] = DEFAULT_LISTEN,
    key: o.KeyFile = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Let browsers watch a table or a relay, and with an invitation play."""
    priority.as_display()
    stop, heartbeat = stop_event(seconds), Heartbeat()
    settings = load_config(config)
    table, address = o.table_at(settings, port, host, key), parse_listen(listen)
    from shieldwall_web._facade import main

    main(settings, table, address, stop, heartbeat.send)
