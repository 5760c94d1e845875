"""Which ports open on which addresses, and binding them."""

import errno
import os
import socket
import sys
from dataclasses import dataclass

from shieldwall._base.errors import UserError
from shieldwall._net.address import LOOPBACK, Port
from shieldwall._net.keys import Key

_SEND_BUFFER = 64 * 1024  # what a frozen spectator holds of the kernel's memory, and has to skip
_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Endpoint:
    """One port on one address."""

    host: str
    base: int
    port: Port
    key: Key | None = None
    beside_wildcard: bool = False  # loopback, or every address, where both are to be bound

    @property
    def number(self) -> int:
        return self.base + self.port


def plan_endpoints(
    base: int, ports: list[Port], share: str | None, keys: dict[Port, Key | None], port_flag: str
) -> list[Endpoint]:
    """Each of `ports` on loopback, then those of `keys` on the address `share`."""
    for port in ports:
        # Doors that share a number would also let a second table share it, so look first.
        with listener_at(Endpoint(LOOPBACK, base, port), port_flag, listen=False):
            pass
    host = LOOPBACK if share is None else _resolved(share)
    shared = {} if host == LOOPBACK else keys
    both = host in _EVERY_ADDRESS
    return [
        *(Endpoint(LOOPBACK, base, port, None, both and port in shared) for port in ports),
        *(Endpoint(host, base, port, key, both) for port, key in shared.items()),
    ]


def _resolved(share: str) -> str:
    try:
        found = socket.getaddrinfo(share.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise _not_ours(share, "no such address") from None
    return str(min(found, key=lambda row: row[0])[4][0])


def listener_at(door: Endpoint, port_flag: str, listen: bool = True) -> socket.socket:
    """Our own, as ZeroMQ cannot bind every address with a key and loopback without one."""
    listener = socket.socket(socket.AF_INET6 if ":" in door.host else socket.AF_INET)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        if door.beside_wildcard and sys.platform == "linux":  # the closer match gets the peer
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        if door.host == "::":
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
        if door.port is Port.SNAPSHOTS:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        listener.bind((door.host, door.number))
        if listen:
            listener.listen(128)
        listener.setblocking(False)
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"port {door.number} is taken, perhaps by another table; "
                f"stop that, or choose other ports with {port_flag}"
            ) from None
        raise _not_ours(door.host, error.strerror) from None
    return listener


def _not_ours(host: str, reason: str | None) -> UserError:
    return UserError(
        f"cannot listen on {host}: {reason}; "
        "--share takes one of this machine's IP addresses, or nothing"
    )
