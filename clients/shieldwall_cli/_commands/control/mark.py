"""`shieldwall mark`: save what has just happened on the table."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from typer import Argument

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import JOURNAL_SECONDS, image_order_path, journal_path
from shieldwall._base.store import write_atomically
from shieldwall._config.schema import load_config
from shieldwall._recording.input_file import InputFile, write_entries
from shieldwall._recording.recording_file import ends_cleanly
from shieldwall._recording.series import AFTER_GAP, parts_of
from shieldwall_cli._common import options as o

log = logging.getLogger("shieldwall")
_FLUSH_DELAY = 0.6  # seconds within which the server has written all the input that it has received
_STALE_AFTER = 5.0  # seconds without a write, after which the journal has stopped
_ACCEPT_TIMEOUT, _SAVE_TIMEOUT = 3.0, 60.0  # seconds for the sensor to see a request, and to save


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
    if not _journals(base):
        raise UserError(
            f"there is nothing to mark for port {base}; `shieldwall run` keeps the input"
        )
    folder = folder or Path(f"mark-{datetime.now():%Y%m%d-%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use; name a new or an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    request = _request_images(base, folder)
    time.sleep(_FLUSH_DELAY)
    journals = _journals(base)[::-1]
    for name, parts in zip(_names(journals), journals, strict=True):
        _save(parts, path := folder / name, is_newest=parts is journals[0])
        print(path)
    if request:
        _wait_for_images(request)
    for path in sorted(folder.glob("images*.mcap")):
        print(path)


def _names(journals: list[list[Path]]) -> Iterator[str]:
    """Yield a file name for each journal, the newest first, that says how it ended."""
    yield "input.mcap"
    counts: Counter[str] = Counter()
    for later, parts in pairwise(journals):
        if InputFile(later[0]).first_start().continues == AFTER_GAP:
            end = "full-disk"
        else:
            end = "stop" if ends_cleanly(parts[-1]) else "restart"
        counts[end] += 1
        yield f"input-before-{end}-{counts[end]}.mcap"


def _save(parts: list[Path], path: Path, is_newest: bool) -> None:
    ended = parts[-1].stat().st_mtime
    if is_newest and wall_clock() - ended > _STALE_AFTER:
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


def _request_images(port: int, folder: Path) -> Path | None:
    """Ask the sensor to save its recent images in `folder`, and return the request's file."""
    request = image_order_path(port)
    try:
        write_atomically(request, bytes(folder.resolve()))
    except OSError as error:  # the table's disk may be full, while `folder` is on another
        log.warning("no images are saved: %s: %s", request.parent, error.strerror)
        return None
    return request


def _wait_for_images(request: Path) -> None:
    began = monotonic()
    while monotonic() - began < _SAVE_TIMEOUT:
        if request.exists() and monotonic() - began > _ACCEPT_TIMEOUT:
            request.unlink(missing_ok=True)  # no sensor is running
        if not (request.exists() or request.with_suffix(".taken").exists()):
            break
        time.sleep(0.05)


def _journals(port: int) -> list[list[Path]]:
    """Return the journal's files, in groups of unbroken input, the oldest first."""
    journals: list[list[Path]] = []
    for path in parts_of(journal_path(port)).values():
        with suppress(UserError):  # a crash can leave an empty file
            start = InputFile(path).first_start()
            if start.tick == 0 or start.continues == AFTER_GAP or not journals:
                journals.append([])
            journals[-1].append(path)
    oldest = wall_clock() - JOURNAL_SECONDS
    return [parts for parts in journals[:-1] if parts[-1].stat().st_mtime > oldest] + journals[-1:]
