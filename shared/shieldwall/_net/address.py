"""The address of a table, and the functions that create and connect ZeroMQ sockets."""

import re
from dataclasses import dataclass
from enum import IntEnum

import zmq

from shieldwall._base.errors import UserError
from shieldwall._net.keys import Key

LOOPBACK = "127.0.0.1"

Socket = zmq.Socket[bytes]
Context = zmq.Context[Socket]


class Port(IntEnum):
    """Offsets from the base port. The first two are for playing, the last two for watching."""

    FRAMES = 0
    CONTROL = 1
    SNAPSHOTS = 2
    QUERIES = 3

    @property
    def plays(self) -> bool:
        return self <= Port.CONTROL


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    port: int = 7460
    key: Key | None = None  # the key to authenticate with

    @property
    def is_local(self) -> bool:
        """Whether the table is on this machine, where it never asks for a key."""
        return self.host in (LOOPBACK, "localhost")

    def endpoint(self, port: Port) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"tcp://{host}:{self.port + port}"

    def __str__(self) -> str:
        return f"{self.host}, port {self.port}"


def is_host(text: str) -> bool:
    """Return whether `text` has the form of a host name or an IP address, without a port."""
    return text.count(":") != 1 and re.fullmatch(r"[\w:][\w.:%-]*", text) is not None


def new_socket(kind: int, max_bytes: int, queue: int, context: Context | None = None) -> Socket:
    socket: Socket = (context or zmq.Context.instance()).socket(kind)
    socket.linger = 0
    socket.maxmsgsize = max_bytes
    socket.sndhwm = socket.rcvhwm = queue
    socket.reconnect_ivl = 50
    return socket


def connect(socket: Socket, address: Address, port: Port, key: Key | None = None) -> Socket:
    """Connect the socket: encrypted with CURVE if there is a `key`, or else unencrypted."""
    socket.ipv6 = ":" in address.host
    if key:
        socket.curve_serverkey = key.pair("table")[0]
        socket.curve_publickey, socket.curve_secretkey = key.pair("guest")
    try:
        socket.connect(address.endpoint(port))
    except zmq.ZMQError:
        socket.close()
        raise UserError(f"{address.host!r} is not a host name or an IP address") from None
    return socket
