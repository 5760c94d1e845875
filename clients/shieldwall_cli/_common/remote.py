"""Reaching a table on another machine, and telling others how to reach ours."""

import logging
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shieldwall._config.schema import Config
from shieldwall._net.address import LOOPBACK, Address, Port
from shieldwall_cli._common import options as o

if TYPE_CHECKING:
    from shieldwall_server._net.endpoints import Endpoint

log = logging.getLogger("shieldwall")

HostFlag = Annotated[
    str, Option("--host", metavar="HOST", help="The table, if it is on another machine.")
]
KeyFile = Annotated[
    Path | None, Option("--key", metavar="FILE", help="The key of a table on another machine.")
]


def table_at(config: Config, port: int | None, host: str, key: Path | None) -> Address:
    return config.network.with_key(o.address_of(config, port, host), key)


def tell_how_to_join(doors: Sequence["Endpoint"], can_play: bool = True) -> None:
    shared = {door.port: door for door in doors if door.host != LOOPBACK}
    for first, second in ((Port.SNAPSHOTS, Port.QUERIES), (Port.FRAMES, Port.CONTROL)):
        if door := shared.get(first):
            words = [
                "shieldwall display",
                socket.gethostname() if door.host in (o.EVERY_ADDRESS, "::") else door.host,
                "" if first.plays else "--spectator",
                "" if door.base == Address().port else f"--port {door.base}",
                "--key FILE" if door.key else "",
            ]
            log.info(
                "to %s from another machine: %s  (TCP ports %d and %d%s)",
                "play" if first.plays else "watch",
                " ".join(filter(None, words)),
                door.number,
                shared[second].number,
                f", key {door.key.fingerprint}" if door.key else "",
            )
        elif shared and can_play:
            log.info("to let other machines play too, make a key first: shieldwall key")
