"""Finding out whether a table on another machine lets us in, and if not, why.

ZeroMQ turns a peer away in silence, and the peer would try for ever. So a client knocks first.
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

_PATIENCE = 3.0  # seconds for each step
_SIGNATURE = b"\xff" + bytes(8) + b"\x7f\x03"  # with which ZMTP 3 draws the other end's greeting
_MECHANISM = slice(12, 32)  # of that greeting
HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
)
_BRING_KEY = "copy it here and name it with --key FILE"


class Rejected(UserError):
    """A table is there and will not have us; trying again does not help."""


@dataclass(frozen=True)
class Access:
    address: Address  # by the number that answered, of those that a name may have
    key: Key | None  # None where none is asked for


class _Trial(Enum):
    ADMITTED = auto()
    TURNED_AWAY = auto()
    UNANSWERED = auto()


def probe_access(address: Address, port: Port) -> Access | None:
    """None if nothing answers. It may take seconds, and raises `Refused`."""
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return None
    # `--share` opens IPv4 unless it is told otherwise.
    for host in dict.fromkeys(str(row[4][0]) for row in sorted(found, key=lambda row: row[0])):
        try:
            return _knock_at(Address(host, address.port, address.key), port, str(address))
        except OSError:
            continue
    return None


def _knock_at(address: Address, port: Port, name: str) -> Access:
    door, key = Port.CONTROL if port.plays else Port.QUERIES, address.key
    if key and not port.plays:
        key = key.for_watching()
    trial = _try(address, door, key, name) if key and key.role == _role(port) else None
    if trial is _Trial.ADMITTED:
        return Access(address, key)
    try:
        locked = _is_locked(address, door, name)
    except OSError:
        if port.plays and _only_shows(address, name):
            raise Rejected(
                f"the table at {name} takes no players from other machines; make a key there "
                "with `shieldwall key` and start it again (a relay only shows a table)"
            ) from None
        raise
    if not locked and (not port.plays or address.host == LOOPBACK):
        return Access(address, None)
    if not locked:
        raise Rejected(f"the table at {name} does not prove that it has the key; check the address")
    if key is None:
        raise Rejected(f"the table at {name} needs its key to {_role(port)}; {_BRING_KEY}")
    if trial is None:
        raise Rejected(f"this key only watches the table at {name}; ask for the one that plays")
    if trial is _Trial.TURNED_AWAY:
        raise Rejected(
            f"the table at {name} refuses the key {key.fingerprint}; "
            "copy the one that `shieldwall key` shows there"
        )
    raise TimeoutError


def _role(port: Port) -> str:
    return "play" if port.plays else "watch"


def _only_shows(address: Address, name: str) -> bool:
    """Raises OSError if nothing is there. The port for playing is tried last: it opens first."""
    _is_locked(address, Port.QUERIES, name)
    try:
        _is_locked(address, Port.CONTROL, name)
    except ConnectionRefusedError:
        _is_locked(address, Port.QUERIES, name)  # nor has the table stopped meanwhile
        return True
    return False


def _is_locked(address: Address, port: Port, name: str) -> bool:
    """Reads the mechanism from the greeting, which ZeroMQ's own interface does not tell."""
    with socket.create_connection((address.host, address.port + port), _PATIENCE) as line:
        line.sendall(_SIGNATURE)
        with line.makefile("rb") as stream:
            greeting = stream.read(_MECHANISM.stop)
    if not greeting.startswith(b"\xff") and greeting:
        raise Rejected(f"what answers at {name} is not a table; check --port")
    if len(greeting) < _MECHANISM.stop:
        raise ConnectionResetError
    return greeting[_MECHANISM].rstrip(b"\0") != b"NULL"


def _try(address: Address, port: Port, key: Key, name: str) -> _Trial:
    patience = round(1000 * _PATIENCE)
    with new_socket(zmq.DEALER, 4096, queue=2) as line:
        events = HANDSHAKE_FAILED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_CONNECT_RETRIED
        # The default name is made from a file descriptor, which the next trial may have too.
        monitor = line.get_monitor_socket(events, f"inproc://knock-{uuid4()}")
        try:
            connect(line, address, port, key)
            event = recv_monitor_message(monitor)["event"] if monitor.poll(patience) else 0
        finally:
            line.disable_monitor()
            monitor.close(0)
        if event != zmq.EVENT_HANDSHAKE_SUCCEEDED:
            return _Trial.TURNED_AWAY if event & HANDSHAKE_FAILED else _Trial.UNANSWERED
        if port.plays:  # frames get no answers, so their sender could not learn of a mismatch
            try:
                line.send(wire.pack("hello", {}), zmq.NOBLOCK)
                if line.poll(patience):
                    wire.unpack(line.recv(), None, 4096)
            except zmq.Again:
                return _Trial.UNANSWERED
            except BadMessage as error:
                raise Rejected(f"the table at {name} cannot be understood: {error}") from None
    return _Trial.ADMITTED
