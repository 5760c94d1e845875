"""Listening: checking keys, and knowing who is connected."""

import socket
import struct
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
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

Readers = dict[Socket, Callable[[], bool]]  # each returns whether it has left messages waiting


class Gate:
    """Sockets with a network thread of their own, which a flood at another gate leaves free."""

    def __init__(self, rejections: Rejections, port_flag: str = "--port") -> None:
        self._rejections, self._port_flag = rejections, port_flag
        self.context: Context = zmq.Context()
        self._sockets: list[Socket] = []
        self._watched: list[Socket] = []
        self._guests: dict[bytes, bytes] = {}  # the public key that each ZAP domain admits
        self._peers: dict[Port, OrderedDict[int, str]] = {port: OrderedDict() for port in Port}
        self._doors: dict[Port, Door] = {}
        # Without an authenticator, CURVE admits anyone who knows the server's public key.
        self._authenticator = self.new_socket(zmq.REP, 4096, queue=0)
        self._authenticator.bind("inproc://zeromq.zap.01")
        self.readers: Readers = {self._authenticator: self._authenticate}

    def close(self) -> None:
        for watched in self._watched:
            watched.disable_monitor()  # or the network thread waits for ever to report an event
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
            self._watch(target, door.port)
        if door.key:
            target.zap_domain = domain = door.port.name.encode()
            self._guests[domain] = z85.decode(door.key.pair("guest")[0])
            target.curve_server, target.curve_secretkey = True, door.key.pair("table")[1]
        if door.host != LOOPBACK:  # let go of machines that have vanished
            target.handshake_ivl, target.tcp_maxrt = 10_000, 60_000
            target.tcp_keepalive, target.tcp_keepalive_idle = 1, 10
            target.tcp_keepalive_intvl, target.tcp_keepalive_cnt = 5, 4
        self._doors[door.port] = door
        target.ipv6 = ":" in door.host
        target.use_fd = listener_at(door, self._port_flag).detach()
        target.bind(f"tcp://*:{door.number}")  # only a name: the descriptor is bound already

    def peers(self, port: Port) -> list[str]:
        """An address for each connection."""
        return list(self._peers[port].values())

    def audit(self) -> None:
        """Look at a few connections in turn, and cut those that have sent too much."""
        for port, allowance in _ALLOWANCE.items() if sys.platform == "linux" else ():
            peers = self._peers[port]
            for descriptor, peer in list(islice(peers.items(), _AUDITS_AT_ONCE)):
                peers.move_to_end(descriptor)
                with suppress(OSError, struct.error), self._borrowed(descriptor, port) as line:
                    facts = line.getsockopt(socket.SOL_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
                    if _BYTES_RECEIVED.unpack(facts)[0] > allowance and peer != LOOPBACK:
                        self._cut(line, port, f"{peer} has sent over {allowance} bytes")

    def _watch(self, target: Socket, port: Port) -> None:
        name = f"inproc://events-{port.name}"
        target.monitor(name, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED | HANDSHAKE_FAILED)
        events = self.new_socket(
            zmq.PAIR, -1, queue=0
        )  # a full queue would block the network thread
        events.connect(name)
        self._watched.append(target)
        self.readers[events] = partial(self._take_events, events, port)

    def _take_events(self, events: Socket, port: Port) -> bool:
        for _ in range(_EVENTS_AT_ONCE):
            try:
                event, value = struct.unpack("=HI", events.recv_multipart(zmq.NOBLOCK)[0])
            except zmq.Again:
                return False
            door = self._doors[port]
            if event == zmq.EVENT_ACCEPTED:
                self._greet(value, port)
            elif event == zmq.EVENT_DISCONNECTED:
                self._peers[port].pop(value, None)
            elif door.key:
                self._rejections.add("connection", f"a peer at port {door.number} lacks the key")
        return True

    def _greet(self, descriptor: int, port: Port) -> None:
        """When the port is full, the address with the most connections loses one."""
        peers, most = self._peers[port], MAX_CONNECTIONS[port]
        with suppress(OSError), self._borrowed(descriptor, port) as line:
            peers[descriptor] = peer = str(line.getpeername()[0]).removeprefix("::ffff:")
            if len(peers) <= most or line.getsockname()[0] == LOOPBACK:
                return
            counts = Counter(address for address in peers.values() if address != LOOPBACK)
            greediest = max([peer, *counts], key=counts.__getitem__)
            surplus = next(n for n, address in reversed(peers.items()) if address == greediest)
            with self._borrowed(surplus, port) as other:
                self._cut(other, port, f"{greediest} is one more than the limit of {most}")

    def _cut(self, line: socket.socket, port: Port, reason: str) -> None:
        self._peers[port].pop(line.fileno(), None)
        line.shutdown(socket.SHUT_RDWR)
        self._rejections.add("connection", f"{reason} at port {self._doors[port].number}")

    @contextmanager
    def _borrowed(self, descriptor: int, port: Port) -> Iterator[socket.socket]:
        """ZeroMQ owns the descriptor, and may have closed it, or used its number anew."""
        line = socket.socket(fileno=descriptor)
        try:
            name = line.getsockname()
            if not isinstance(name, tuple) or name[1] != self._doors[port].number:
                raise ConnectionAbortedError
            yield line
        finally:
            line.detach()

    def _authenticate(self) -> bool:
        """ZeroMQ's authentication protocol, ZAP (RFC 27)."""
        version, request, domain, _, _, *proof = self._authenticator.recv_multipart()
        known = proof == [b"CURVE", self._guests.get(domain)]
        verdict = [b"200", b"OK"] if known else [b"400", b"not the table's key"]
        self._authenticator.send_multipart([version, request, *verdict, b"", b""])
        return False
