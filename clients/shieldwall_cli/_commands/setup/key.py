"""`shieldwall key`: make the table's key, and copies of it."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._net.keys import new_key, write_key
from shieldwall_cli._common import options as o

log = logging.getLogger("shieldwall")


def key(
    watch_only: Annotated[
        Path | None,
        Option("--watch-only", metavar="FILE", help="Also write a key that cannot play."),
    ] = None,
    new: Annotated[
        bool, Option("--new", help="Replace the key; every copy of the old one stops working.")
    ] = False,
    config: o.ConfigFile = None,
) -> None:
    """Make the key that other machines need to play, if there is none, and print its path."""
    network = load_config(config).network
    path = network.key_path
    if watch_only and (watch_only.exists() or watch_only.resolve() == path.resolve()):
        raise UserError(f"{watch_only} is taken; choose another name for the key that watches")
    if new or (table_key := network.stored_key()) is None:
        write_key(path, table_key := new_key())
        log.info(
            "made the key %s. To play from other machines, copy the file to each, and restart "
            "the table with --share",
            table_key.fingerprint,
        )
    else:
        log.info(
            "the key %s, which can %s, is there already", table_key.fingerprint, table_key.role
        )
    if watch_only:
        write_key(watch_only, table_key.for_watching())
    print(watch_only or path)
