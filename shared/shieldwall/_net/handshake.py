"""Probing whether a table on another machine accepts this client, and if not, why.

ZeroMQ rejects a peer without telling it, and the peer retries for ever. So a client probes first.
"""

import socket
from dataclasses import dataclass
from enum import Enum, auto
from uuid import uuid4

import zmq
from zmq.utils.monitor import recv_monitor_message

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._net.address import LOOPBACK, Address, Port, connect, new_socket
from shieldwall._net.keys import Key
from shieldwall._protocol import wire
from shieldwall._protocol.timing import REQUEST_TIMEOUT

_SIGNATURE = b"\xff" + bytes(8) + b"\x7f\x03"  # a ZMTP 3 peer answers this with its greeting
_MECHANISM = slice(12, 32)  # the bytes of the greeting that name the security mechanism
HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
)
_BRING_KEY = "copy it here and name it with --key FILE"


class Rejected(UserError):
    """The server rejected the connection. Trying again does not help."""


@dataclass(frozen=True)
class Access:
    """The address and the key with which the server accepts a connection."""

    address: Address  # with the IP address that answered, since a host name may have several
    key: Key | None  # None if the server needs no key


class _Outcome(Enum):
    ACCEPTED = auto()
    REJECTED = auto()
    UNANSWERED = auto()


def probe_access(address: Address, port: Port) -> Access | None:
    """Return how to connect, or None if nothing answers. May take seconds, or raise `Rejected`."""
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return None
    # `--share` opens IPv4 unless it is told otherwise.
    for host in dict.fromkeys(str(row[4][0]) for row in sorted(found, key=lambda row: row[0])):
        try:
            return _probe_host(Address(host, address.port, address.key), port, str(address))
        except OSError:
            continue
    return None


def _probe_host(address: Address, port: Port, name: str) -> Access:
    request_port, key = Port.CONTROL if port.plays else Port.QUERIES, address.key
    if key and not port.plays:
        key = key.for_watching()
    outcome = (
        _try_key(address, request_port, key, name) if key and key.role == _role(port) else None
    )
    if outcome is _Outcome.ACCEPTED:
        return Access(address, key)
    try:
        needs_key = _requires_key(address, request_port, name)
    except OSError:
        if port.plays and _is_watch_only(address, name):
            raise Rejected(
                f"the table at {name} takes no players from other machines; make a key there "
                "with `shieldwall key` and start it again (a relay only shows a table)"
            ) from None
        raise
    if not needs_key and (not port.plays or address.host == LOOPBACK):
        return Access(address, None)
    if not needs_key:
        raise Rejected(f"the table at {name} does not prove that it has the key; check the address")
    if key is None:
        raise Rejected(f"the table at {name} needs its key to {_role(port)}; {_BRING_KEY}")
    if outcome is None:
        raise Rejected(f"this key only watches the table at {name}; ask for the one that plays")
    if outcome is _Outcome.REJECTED:
        raise Rejected(
            f"the table at {name} refuses the key {key.fingerprint}; "
            "copy the one that `shieldwall key` shows there"
        )
    raise TimeoutError


def _role(port: Port) -> str:
    return "play" if port.plays else "watch"


def _is_watch_only(address: Address, name: str) -> bool:
    """Return whether only the ports for watching are open. Raise OSError if none is.

    The control port is tried second, because a server that is starting opens it first.
    """
    _requires_key(address, Port.QUERIES, name)
    try:
        _requires_key(address, Port.CONTROL, name)
    except ConnectionRefusedError:
        _requires_key(
            address, Port.QUERIES, name
        )  # check that the server has not stopped meanwhile
        return True
    return False


def _requires_key(address: Address, port: Port, name: str) -> bool:
    """Read the security mechanism from the ZMTP greeting, since ZeroMQ's API does not give it."""
    with socket.create_connection((address.host, address.port + port), REQUEST_TIMEOUT) as peer:
        peer.sendall(_SIGNATURE)
        with peer.makefile("rb") as stream:
            greeting = stream.read(_MECHANISM.stop)
    if not greeting.startswith(b"\xff") and greeting:
        raise Rejected(f"what answers at {name} is not a table; check --port")
    if len(greeting) < _MECHANISM.stop:
        raise ConnectionResetError
    return greeting[_MECHANISM].rstrip(b"\0") != b"NULL"


def _try_key(address: Address, port: Port, key: Key, name: str) -> _Outcome:
    timeout_ms = round(1000 * REQUEST_TIMEOUT)
    with new_socket(zmq.DEALER, 4096, queue=2) as peer:
        events = HANDSHAKE_FAILED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_CONNECT_RETRIED
        # The default name is made from a file descriptor, which the next probe may have too.
        monitor = peer.get_monitor_socket(events, f"inproc://probe-{uuid4()}")
        try:
            connect(peer, address, port, key)
            event = recv_monitor_message(monitor)["event"] if monitor.poll(timeout_ms) else 0
        finally:
            peer.disable_monitor()
            monitor.close(0)
        if event != zmq.EVENT_HANDSHAKE_SUCCEEDED:
            return _Outcome.REJECTED if event & HANDSHAKE_FAILED else _Outcome.UNANSWERED
        if port.plays:  # frames get no answers, so their sender could not learn of a mismatch
            try:
                peer.send(wire.pack("hello", {}), zmq.NOBLOCK)
                if peer.poll(timeout_ms):
                    wire.unpack(peer.recv(), None, 4096)
            except zmq.Again:
                return _Outcome.UNANSWERED
            except BadMessage as error:
                raise Rejected(f"the table at {name} cannot be understood: {error}") from None
    return _Outcome.ACCEPTED
