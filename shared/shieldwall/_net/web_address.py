"""Where a table's web gateway listens, and the file by which other commands learn its URL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import state_folder
from shieldwall._base.store import write_atomically
from shieldwall._net.address import LOOPBACK, Address, is_host

DEFAULT_LISTEN = f"{LOOPBACK}:8460"


def parse_listen(text: str) -> tuple[str, int]:
    """Return the host and the port of `[ADDRESS:]PORT`."""
    host, _, port = text.strip().rpartition(":")
    host = host.strip("[]") or LOOPBACK
    if not (is_host(host) and re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise UserError(
            f"{text!r} is not [ADDRESS:]PORT; write 8460 for this machine only, "
            "or 0.0.0.0:8460 for every network"
        )
    return host, int(port)


def web_folder(table: Address) -> Path:
    """Return the folder that this machine's gateways for a table share."""
    name = "web" if table.is_local else "web-" + re.sub(r"[^\w.-]", "_", table.host)
    return state_folder(table.port) / name


@contextmanager
def publishing_url(table: Address, url: str) -> Iterator[None]:
    """Let `published_url` return `url` for as long as the block runs, if the disk allows it."""
    with suppress(OSError):
        write_atomically(web_folder(table) / "url", url.encode())
    try:
        yield
    finally:
        if published_url(table) == url:  # a later gateway may have replaced it
            forget_url(table)


def forget_url(table: Address) -> None:
    with suppress(OSError):
        (web_folder(table) / "url").unlink()


def published_url(table: Address) -> str | None:
    """Return the URL of the gateway that was started last on this machine, while it runs."""
    try:
        return (web_folder(table) / "url").read_text("utf-8")
    except (OSError, UnicodeError):
        return None
