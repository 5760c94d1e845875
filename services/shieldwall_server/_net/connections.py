"""Who is connected to a socket, and cutting off those past a limit."""

import socket
import struct
import sys
from collections import Counter, OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import zmq

from shieldwall._base.errors import Rejections
from shieldwall._net.address import LOOPBACK, Port, Socket
from shieldwall._net.handshake import HANDSHAKE_FAILED
from shieldwall_server._net.endpoints import Endpoint

MAX_CONNECTIONS = {Port.FRAMES: 64, Port.CONTROL: 32, Port.SNAPSHOTS: 256, Port.QUERIES: 256}
# ZeroMQ keeps every subscription, and every part of a message until its last, however many come.
# So a spectator's connection may carry only so much to us, and must then be made anew.
_ALLOWANCE = {Port.SNAPSHOTS: 16 * 1024, Port.QUERIES: 4 * 1024 * 1024}  # bytes
_BYTES_RECEIVED = struct.Struct("128xQ")  # in Linux's tcp_info
_EVENTS_AT_ONCE = 64
_AUDITS_AT_ONCE = 4
_DESCRIPTORS = 4096  # two for each connection, and to spare; a process often starts with 1,024


@dataclass(frozen=True)
class _Peer:
    address: str
    line: socket.socket  # a copy of ZeroMQ's descriptor, which outlives it


class Connections:
    """Those of one socket, as its monitor reports them."""

    def __init__(self, events: Socket, door: Endpoint, rejections: Rejections) -> None:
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


def allow_descriptors() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _DESCRIPTORS:
            wanted = min(_DESCRIPTORS, hard) if hard >= 0 else _DESCRIPTORS
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
