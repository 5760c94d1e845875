"""Resolves `[HOST:]PORT` to a socket address."""

import socket
from typing import Any

from shieldwall._base.errors import UserError
from shieldwall._net.address import LOOPBACK
from shieldwall_sensor._core.readings import Absent

Endpoint = tuple[socket.AddressFamily, Any]  # and the address that a socket of that family takes


def resolve(text: str, where: str, example: str) -> Endpoint:
    """Resolve an address; the default host is loopback. `where` and `example` go in the error."""
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and len(port) < 6 and 0 < int(port) < 65536):
        raise UserError(f"{where} names no port from 1 to 65535; write it like {example}")
    if "/" in host:
        raise UserError(f"{where} is not a kind of address that is known; write it like {example}")
    try:
        found = socket.getaddrinfo(host.strip("[]") or LOOPBACK, int(port), type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise Absent(f"{where}: {host} is not a known host; write it like {example}") from None
    # `localhost` may be ::1 first, where few TUIO programs listen.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address
