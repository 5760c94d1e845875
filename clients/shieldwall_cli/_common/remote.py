"""The options and the address for a table on another machine."""

from pathlib import Path
from typing import Annotated

from typer import Option

from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall_cli._common import options as o

HostFlag = Annotated[
    str, Option("--host", metavar="HOST", help="The table, if it is on another machine.")
]
KeyFile = Annotated[
    Path | None, Option("--key", metavar="FILE", help="The key of a table on another machine.")
]


def table_at(config: Config, port: int | None, host: str, key: Path | None) -> Address:
    return config.network.with_key(o.address_of(config, port, host), key)
