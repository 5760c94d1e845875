"""`shieldwall mark`: keep what has just happened on the table."""

import logging
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument

from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import JOURNAL_SECONDS, image_order_path, journal_path
from shieldwall._base.store import write_atomically
from shieldwall._config.schema import load_config
from shieldwall._recording.input_file import InputFile, write_entries
from shieldwall._recording.series import parts_of
from shieldwall_cli._common import options as o

log = logging.getLogger("shieldwall")
_FLUSH = 0.6  # seconds within which the server has written all that it has taken
_STALE = 5.0  # seconds without a write, after which the journal has stopped
_PICK_UP, _WRITING = 3.0, 60.0  # seconds that the sensor gets to see our order, and to fill it


def mark(
    folder: Annotated[
        Path | None,
        Argument(metavar="[FOLDER]", help="Where to keep it; by default, named for the time."),
    ] = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Save the last ten minutes of input, and the last seconds of raw images."""
    base = o.address_of(load_config(config), port).port
    if not _lives(base):
        raise UserError(
            f"there is nothing to mark for port {base}; `shieldwall run` keeps the input"
        )
    folder = folder or Path(f"mark-{datetime.now():%Y%m%d-%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use; name a new or an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    order = _order_images(base, folder)
    time.sleep(_FLUSH)
    for age, parts in enumerate(reversed(_lives(base))):
        path = folder / (f"input-before-restart-{age}.mcap" if age else "input.mcap")
        _save(parts, path, is_newest=age == 0)
        print(path)
    if order:
        _wait_for_images(order)
    for path in sorted(folder.glob("images*.mcap")):
        print(path)


def _save(parts: list[Path], path: Path, is_newest: bool) -> None:
    ended = parts[-1].stat().st_mtime
    if is_newest and time.time() - ended > _STALE:
        log.warning(
            "%s ends at %s, when the table stopped or its disk was full",
            path,
            f"{datetime.fromtimestamp(ended):%Y-%m-%d %H:%M:%S}",
        )
    try:
        write_entries(path, InputFile(*parts))
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}") from None
    except UserError as error:
        if not path.exists():
            raise
        log.warning("%s ends early: %s", path, error)


def _order_images(port: int, folder: Path) -> Path | None:
    order = image_order_path(port)
    try:
        write_atomically(order, bytes(folder.resolve()))
    except OSError as error:  # the table's disk may be full, and the folder on another
        log.warning("no images are saved: %s: %s", order.parent, error.strerror)
        return None
    return order


def _wait_for_images(order: Path) -> None:
    began = time.monotonic()
    while time.monotonic() - began < _WRITING:
        if order.exists() and time.monotonic() - began > _PICK_UP:
            order.unlink(missing_ok=True)  # no sensor is there
        if not (order.exists() or order.with_suffix(".taken").exists()):
            break
        time.sleep(0.05)


def _lives(port: int) -> list[list[Path]]:
    """The journal's files, by the server that wrote them: what led to a crash counts too."""
    lives: list[list[Path]] = []
    for path in parts_of(journal_path(port)).values():
        with suppress(UserError):  # a crash can leave a file with nothing in it
            if InputFile(path).first_start().tick == 0 or not lives:
                lives.append([])
            lives[-1].append(path)
    oldest = time.time() - JOURNAL_SECONDS
    return [life for life in lives if life is lives[-1] or life[-1].stat().st_mtime > oldest]
