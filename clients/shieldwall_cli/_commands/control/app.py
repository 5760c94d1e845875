"""`shieldwall app`: switch a running table to another app."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK, Port
from shieldwall._net.sockets import ask
from shieldwall_cli._common import options as o


def app(
    name: Annotated[
        str | None, Argument(metavar="[NAME[:SCENE]]", help="Leave it out to list the apps.")
    ] = None,
    host: o.HostFlag = LOOPBACK,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Switch a running table to another app or scene."""
    address = o.table_at(load_config(config), port, host, key)
    if name is None:
        from shieldwall_server._facade import installed_apps

        for known, kind in installed_apps().items():
            print(f"{known:<10} {', '.join(kind.scenes) if len(kind.scenes) > 1 else ''}".rstrip())
        return
    if ".py" in name:  # the server may have another working directory
        name = str(Path(name).absolute())
    ask(address, "command", {"name": "app", "value": name}, Port.CONTROL, seconds=10)
