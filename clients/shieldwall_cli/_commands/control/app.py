"""`shieldwall app`: switch a running table to another app, or send its app a command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.errors import UserError
from shieldwall._client.commands import command_fields, deliver
from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK, Port
from shieldwall._net.sockets import ask
from shieldwall_cli._common import options as o


def app(
    name: Annotated[
        str | None, Argument(metavar="[NAME[:SCENE]]", help="Leave it out to list the apps.")
    ] = None,
    send: Annotated[
        tuple[str, str] | None,
        Option(metavar="NAME VALUE", help="Give the running app a command; VALUE is JSON or text."),
    ] = None,
    host: o.HostFlag = LOOPBACK,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Switch a running table to another app or scene, or send its app a command."""
    address = o.table_at(load_config(config), port, host, key)
    if send:
        if name is not None:
            raise UserError("--send goes to the app that is running; switch the app first")
        try:
            command = command_fields(send[0], _value_of(send[1]))
        except ValueError as error:
            raise UserError(str(error)) from None
        deliver(address, command)
        return
    if name is None:
        from shieldwall_server._facade import installed_apps

        for known, kind in installed_apps().items():
            print(f"{known:<10} {', '.join(kind.scenes) if len(kind.scenes) > 1 else ''}".rstrip())
        return
    if ".py" in name:  # the server may have another working directory
        name = str(Path(name).absolute())
    ask(address, "command", {"name": "app", "value": name}, Port.CONTROL, seconds=10)


def _value_of(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str)  # so that NaN and Infinity stay words
    except (ValueError, RecursionError):
        return text
