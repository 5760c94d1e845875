"""Decides which ports open on which addresses, binds them, and logs how to reach them."""

import errno
import logging
import os
import socket
import sys
from dataclasses import dataclass

from shieldwall._base.errors import UserError
from shieldwall._net.address import LOOPBACK, Address, Port
from shieldwall._net.keys import Key

log = logging.getLogger("shieldwall")
_SEND_BUFFER = 64 * 1024  # bytes; it limits the old snapshots queued for a frozen spectator
_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Endpoint:
    """One port on one address, and the key that it requires, if any."""

    host: str
    base: int
    port: Port
    key: Key | None = None
    beside_wildcard: bool = False  # the port is bound both on loopback and on every address

    @property
    def number(self) -> int:
        return self.base + self.port


def plan_endpoints(
    base: int, ports: list[Port], share: str | None, keys: dict[Port, Key | None], port_flag: str
) -> list[Endpoint]:
    """Return `ports` on loopback, followed by the ports in `keys` on the address `share`."""
    for port in ports:
        # SO_REUSEPORT would let a second table bind the same port, so check that it is free.
        bind_socket(Endpoint(LOOPBACK, base, port), port_flag, listen=False).close()
    host = LOOPBACK if share is None else _resolve(share)
    shared = {} if host == LOOPBACK else keys
    both = host in _EVERY_ADDRESS
    return [
        *(Endpoint(LOOPBACK, base, port, None, both and port in shared) for port in ports),
        *(Endpoint(host, base, port, key, both) for port, key in shared.items()),
    ]


def _resolve(share: str) -> str:
    try:
        found = socket.getaddrinfo(share.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise _cannot_listen(share, "no such address") from None
    return str(min(found, key=lambda row: row[0])[4][0])


def bind_socket(endpoint: Endpoint, port_flag: str, listen: bool = True) -> socket.socket:
    """Bind a TCP socket for ZeroMQ, which cannot itself bind both loopback and every address."""
    tcp = socket.socket(socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET)
    try:
        if os.name == "posix":
            tcp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        if endpoint.beside_wildcard and sys.platform == "linux":  # the more specific address wins
            tcp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        if endpoint.host == "::":
            tcp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
        if endpoint.port is Port.SNAPSHOTS:
            tcp.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        tcp.bind((endpoint.host, endpoint.number))
        if listen:
            tcp.listen(128)
        tcp.setblocking(False)
    except OSError as error:
        tcp.close()
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"port {endpoint.number} is taken, perhaps by another table; "
                f"stop that, or choose other ports with {port_flag}"
            ) from None
        raise _cannot_listen(endpoint.host, error.strerror) from None
    return tcp


def _cannot_listen(host: str, reason: str | None) -> UserError:
    return UserError(
        f"cannot listen on {host}: {reason}; "
        "--share takes one of this machine's IP addresses, or nothing"
    )


def log_how_to_join(endpoints: list[Endpoint], can_play: bool = True) -> None:
    """Log the commands with which another machine can watch and play, if ports are shared."""
    shared = {endpoint.port: endpoint for endpoint in endpoints if endpoint.host != LOOPBACK}
    for first, second in ((Port.SNAPSHOTS, Port.QUERIES), (Port.FRAMES, Port.CONTROL)):
        if endpoint := shared.get(first):
            words = [
                "shieldwall display",
                socket.gethostname() if endpoint.host in _EVERY_ADDRESS else endpoint.host,
                "" if first.plays else "--spectator",
                "" if endpoint.base == Address().port else f"--port {endpoint.base}",
                "--key FILE" if endpoint.key else "",
            ]
            log.info(
                "to %s from another machine: %s  (TCP ports %d and %d%s)",
                "play" if first.plays else "watch",
                " ".join(filter(None, words)),
                endpoint.number,
                shared[second].number,
                f", key {endpoint.key.fingerprint}" if endpoint.key else "",
            )
        elif shared and can_play:
            log.info("to let other machines play too, make a key first: shieldwall key")
