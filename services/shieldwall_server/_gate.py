"""Listening: checking keys, and knowing who is connected."""

import socket
import struct
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import zmq
from zmq.utils import z85

from shieldwall._address import LOOPBACK, Context, Port, Socket, new_socket
from shieldwall._errors import Rejections
from shieldwall._knock import HANDSHAKE_FAILED
from shieldwall_server._doors import Door, listener_at

MAX_CONNECTIONS = {Port.FRAMES: 64, Port.CONTROL: 32, Port.SNAPSHOTS: 256, Port.QUERIES: 256}
# ZeroMQ keeps every subscription, and every part of a message until its last, however many come.
# So a spectator's connection may carry only so much to us, and must then be made anew.
_ALLOWANCE = {Port.SNAPSHOTS: 16 * 1024, Port.QUERIES: 4 * 1024 * 1024}  # bytes
_BYTES_RECEIVED = struct.Struct("128xQ")  # in Linux's tcp_info
_EVENTS_AT_ONCE = 64
_AUDITS_AT_ONCE = 4
_DESCRIPTORS = 4096  # two for each connection, and to spare; a process often starts with 1,024
_OPEN = b"open"  # the ZAP domain of a door without a key

Readers = dict[Socket, Callable[[], bool]]  # each returns whether it has left messages waiting


class Gate:
    """Sockets with a network thread of their own, which a flood at another gate leaves free."""

    def __init__(self, rejections: Rejections, port_flag: str = "--port") -> None:
        self._rejections, self._port_flag = rejections, port_flag
        self.context: Context = zmq.Context()
        self._sockets: list[Socket] = []
        self._watched: dict[Socket, _Connections] = {}
        self._proofs = {_OPEN: [b"NULL"]}  # the mechanism and public key that each domain admits
        _allow_descriptors()
        # Without an authenticator, CURVE admits anyone who knows the server's public key.
        self._authenticator = self.new_socket(zmq.REP, 4096, queue=0)
        self._authenticator.bind("inproc://zeromq.zap.01")
        self.readers: Readers = {self._authenticator: self._authenticate}

    def close(self) -> None:
        for watched, connections in self._watched.items():
            watched.disable_monitor()  # or the network thread waits for ever to report an event
            connections.close()
        for each in reversed(self._sockets):
            each.close(0)
        self.context.term()

    def new_socket(self, kind: int, max_bytes: int, queue: int) -> Socket:
        self._sockets.append(new_socket(kind, max_bytes, queue, self.context))
        return self._sockets[-1]

    def adopt(self, pair: tuple[Socket, Socket]) -> tuple[Socket, Socket]:
        """To be closed with the rest."""
        self._sockets += pair
        return pair

    def listen(self, target: Socket, door: Door) -> None:
        """A socket may listen at several doors, those without a key first."""
        if target not in self._watched:
            self._watch(target, door)
        self._watched[target].door = door
        target.zap_domain = domain = door.port.name.encode() if door.key else _OPEN
        if door.key:
            self._proofs[domain] = [b"CURVE", z85.decode(door.key.pair("guest")[0])]
            target.curve_server, target.curve_secretkey = True, door.key.pair("table")[1]
        if door.host != LOOPBACK:  # let go of machines that have vanished
            target.handshake_ivl, target.tcp_maxrt = 10_000, 60_000
            target.tcp_keepalive, target.tcp_keepalive_idle = 1, 10
            target.tcp_keepalive_intvl, target.tcp_keepalive_cnt = 5, 4
        target.ipv6 = ":" in door.host
        target.use_fd = listener_at(door, self._port_flag).detach()
        target.bind(f"tcp://*:{door.number}")  # only a name: the descriptor is bound already

    def peers(self, port: Port) -> list[str]:
        """An address for each connection."""
        return [a for c in self._watched.values() if c.door.port is port for a in c.addresses]

    def audit(self) -> None:
        for connections in self._watched.values():
            connections.audit()

    def _watch(self, target: Socket, door: Door) -> None:
        name = f"inproc://events-{door.port.name}"
        target.monitor(name, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED | HANDSHAKE_FAILED)
        events = self.new_socket(zmq.PAIR, -1, queue=0)  # a full queue would block the network
        events.connect(name)
        self._watched[target] = connections = _Connections(events, door, self._rejections)
        self.readers[events] = connections.take_events

    def _authenticate(self) -> bool:
        """ZeroMQ's authentication protocol, ZAP (RFC 27).

        Open doors ask too, so that no peer can send anything before we know of its connection.
        """
        version, request, domain, _, _, *proof = self._authenticator.recv_multipart()
        for connections in self._watched.values():
            connections.take_events()
        known = proof == self._proofs.get(domain)
        verdict = [b"200", b"OK"] if known else [b"400", b"not the table's key"]
        self._authenticator.send_multipart([version, request, *verdict, b"", b""])
        return False


@dataclass(frozen=True)
class _Peer:
    address: str
    line: socket.socket  # a copy of ZeroMQ's descriptor, which outlives it


class _Connections:
    """Those of one socket, as its monitor reports them."""

    def __init__(self, events: Socket, door: Door, rejections: Rejections) -> None:
        self.door = door  # the last that was opened
        self._events, self._rejections = events, rejections
        self._peers: OrderedDict[int, _Peer] = OrderedDict()  # by ZeroMQ's descriptor
        self._last_event = 0

    @property
    def addresses(self) -> list[str]:
        return [peer.address for peer in self._peers.values()]

    def close(self) -> None:
        for peer in self._peers.values():
            peer.line.close()

    def take_events(self) -> bool:
        for _ in range(_EVENTS_AT_ONCE):
            try:
                event, value = struct.unpack("=HI", self._events.recv_multipart(zmq.NOBLOCK)[0])
            except zmq.Again:
                return False
            if event == zmq.EVENT_ACCEPTED:
                self._greet(value)
            elif event == zmq.EVENT_DISCONNECTED:
                self._part(value, after_handshake=not self._last_event & HANDSHAKE_FAILED)
            elif self.door.key:
                self._rejections.add(
                    "connection", f"a peer at port {self.door.number} lacks the key"
                )
            self._last_event = event
        return True

    def audit(self) -> None:
        """Look at a few connections in turn, and cut those that have sent too much."""
        if sys.platform != "linux" or not (allowance := _ALLOWANCE.get(self.door.port)):
            return
        for descriptor, peer in list(islice(self._peers.items(), _AUDITS_AT_ONCE)):
            self._peers.move_to_end(descriptor)
            with suppress(OSError, struct.error):
                facts = peer.line.getsockopt(socket.SOL_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
                if _BYTES_RECEIVED.unpack(facts)[0] > allowance and peer.address != LOOPBACK:
                    self._cut(descriptor, f"has sent over {allowance} bytes")

    def _greet(self, descriptor: int) -> None:
        """When the port is full, the address with the most connections loses one."""
        if (new := _peer_at(descriptor, self.door.number)) is None:
            return
        self._peers[descriptor], most = new, MAX_CONNECTIONS[self.door.port]
        if len(self._peers) <= most or new.line.getsockname()[0] == LOOPBACK:
            return
        counts = Counter(address for address in self.addresses if address != LOOPBACK)
        greediest = max([new.address, *counts], key=counts.__getitem__)
        surplus = next(n for n, peer in reversed(self._peers.items()) if peer.address == greediest)
        self._cut(surplus, f"is one more than the limit of {most}")

    def _part(self, descriptor: int, after_handshake: bool) -> None:
        """ZeroMQ does not tell why it lets go. If the peer has not hung up, it was refused."""
        if (peer := self._peers.get(descriptor)) and after_handshake and _holds_on(peer.line):
            self._cut(descriptor, "sent a message far over the limit, or broke the protocol,")
        elif peer:
            self._peers.pop(descriptor).line.close()

    def _cut(self, descriptor: int, offence: str) -> None:
        peer = self._peers.pop(descriptor)
        with peer.line, suppress(OSError):
            peer.line.shutdown(socket.SHUT_RDWR)
        self._rejections.add("connection", f"{peer.address} {offence} at port {self.door.number}")


def _peer_at(descriptor: int, port_number: int) -> _Peer | None:
    """ZeroMQ may have closed the descriptor by now, or used its number anew."""
    with suppress(OSError):
        theirs = socket.socket(fileno=descriptor)
        try:
            name = theirs.getsockname()
            if isinstance(name, tuple) and name[1] == port_number:
                address = str(theirs.getpeername()[0]).removeprefix("::ffff:")
                theirs.setblocking(False)  # or `dup` would make ZeroMQ's reads and writes block
                return _Peer(address, theirs.dup())
        finally:
            theirs.detach()
    return None


def _holds_on(line: socket.socket) -> bool:
    try:
        line.getpeername()  # it fails after a reset
        return bool(line.recv(1, socket.MSG_PEEK))
    except OSError as error:
        return isinstance(error, BlockingIOError)


def _allow_descriptors() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _DESCRIPTORS:
            wanted = min(_DESCRIPTORS, hard) if hard >= 0 else _DESCRIPTORS
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
