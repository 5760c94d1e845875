"""Receives TUIO over UDP, as a TCP server, or as a TCP client."""

import errno
import logging
import os
import selectors
import socket
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage
from shieldwall._config.schema import TuioConfig
from shieldwall._protocol.frame import Device, Origin, Problem
from shieldwall_sensor._core.readings import REPEAT, Absent, Reading, Size
from shieldwall_sensor._sources.tuio.addresses import resolve
from shieldwall_sensor._sources.tuio.osc import BUNDLE, MAX_PACKET_BYTES, Splitter
from shieldwall_sensor._sources.tuio.receiver import Peer, TuioReceiver

log = logging.getLogger("shieldwall")
MAX_CONNECTIONS = 32
_TCP = "tcp://"
_BATCH = 8  # datagrams that are read from one socket at a time
_RECONNECT = 0.5  # seconds
_MOVING, _LANDING = 1 / 125, 1 / 500  # seconds between readings, at least
_SETTLING = 0.025  # seconds after a packet at which a blob that waits for its cursor is due
_HINT_AFTER = 10.0  # seconds without a first packet


@dataclass
class _Connection:
    peer: Peer
    last_seen: float
    splitter: Splitter = field(default_factory=Splitter)


class TuioListener:
    origin: Origin = "person"
    device: Device = "tuio"
    live = True
    sees_outlines = True
    _scheme = _TCP  # of an address to connect to

    def __init__(self, address: str, config: TuioConfig) -> None:
        self.name, self._config = f"tuio:{address}", config
        self._is_client = address.startswith(self._scheme)
        example = "tuio:3333, tuio:0.0.0.0:3333, tuio:tcp://HOST:3333 or tuio:ws://HOST:8080"
        place = address.removeprefix(self._scheme)
        place = place.partition("/")[0] if self._is_client else place
        self._family, self._address = resolve(place, self.name, example)
        self._selector = selectors.DefaultSelector()
        self._connections: dict[socket.socket, _Connection] = {}
        self._last_attempt = -_RECONNECT
        self._connected = self._has_heard = False
        if not self._is_client:
            self._listen()

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Yield readings forever; call it once. Motion is batched, but no touch is skipped."""
        receiver, logged = TuioReceiver(self._config, size, self.name), tuple[Problem, ...]()
        try:
            for reading in self._receive(receiver):
                if (problems := reading.problems or self._link_problems(reading.time)) != logged:
                    logged = problems
                    if problems and not reading.problems:  # the receiver logs its own
                        log.warning("%s", problems[0].text)
                yield replace(reading, problems=problems)
        finally:
            self.close()
            if dropped := receiver.rejections.counts.total():
                log.warning("%s dropped %d packets in all", self.name, dropped)

    def _receive(self, receiver: TuioReceiver) -> Iterator[Reading]:
        began, last_sent, due, changes = monotonic(), -REPEAT, 0.0, 0
        while True:
            for packet, peer in self._packets(receiver, began + due - monotonic()):
                now = monotonic() - began
                if not self._has_heard:
                    self._has_heard = True
                    log.info("%s hears %s", self.name, peer[0])
                if not (statements := receiver.read(packet)):
                    continue
                receiver.take(statements, peer, now)
                due = min(due, last_sent + _MOVING)
                if receiver.session_changes != changes:
                    changes = receiver.session_changes
                    yield receiver.reading(last_sent := now)
                    due = now + _SETTLING
                    time.sleep(max(began + now + _LANDING - monotonic(), 0))
            if (now := monotonic() - began) >= due:
                yield receiver.reading(now)
                due = now + (_SETTLING if due < last_sent + _SETTLING / 2 else REPEAT)
                last_sent, due = now, min([due, *receiver.missing(now).values()])

    def listens_on(self, address: Peer) -> bool:
        """Return whether datagrams that this machine sends to `address` would arrive here."""
        host, port = self._address[:2]
        local = address[0].startswith("127.") or address[0] in ("::1", "0.0.0.0")
        reaches = address[0] == host or (local and host in ("0.0.0.0", "::"))
        return not self._is_client and address[1] == port and reaches

    def close(self) -> None:
        for key in list((self._selector.get_map() or {}).values()):
            key.data.close()
        self._selector.close()

    def _link_problems(self, now: float) -> tuple[Problem, ...]:
        if self._is_client and not self._connected:
            code = "lost" if self._has_heard else "absent"
            return (Problem(code, f"{self.name} does not answer; {self._remedy()}"),)
        if not self._has_heard and now > _HINT_AFTER:
            return (Problem("silent", f"{self.name} has heard nothing yet; {self._remedy()}"),)
        return ()

    def _remedy(self) -> str:
        host, port = self._address[:2]
        if self._is_client:
            return f"start the tracker, with its server on port {port}"
        far = f", or for one on another machine use tuio:0.0.0.0:{port}" * host.startswith("127.")
        return f"have the tracker send TUIO to port {port}{far}"

    def _listen(self) -> None:
        datagrams, port = socket.socket(self._family, socket.SOCK_DGRAM), self._address[1]
        try:
            datagrams.bind(self._address)
        except OSError as error:
            datagrams.close()
            self.close()
            remedy = {
                errno.EADDRINUSE: f"close the other program on UDP port {port}, or choose another",
                errno.EADDRNOTAVAIL: f"give an address of this machine, or tuio:0.0.0.0:{port}",
            }.get(error.errno or 0, "choose a port above 1023")
            raise Absent(f"{self.name} cannot listen ({error.strerror}); {remedy}") from None
        with suppress(OSError):
            datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * MAX_PACKET_BYTES)
        self._register(datagrams)
        try:
            self._register(socket.create_server(self._address, family=self._family))
        except OSError:
            remedy = f"if your tracker serves there, use tuio:{_TCP}{self._address[0]}:{port}"
            log.warning("TCP port %d is taken, so only UDP is heard; %s", port, remedy)

    def _register(self, sock: socket.socket) -> None:
        sock.setblocking(False)
        self._selector.register(sock, selectors.EVENT_READ, sock)

    def _packets(self, receiver: TuioReceiver, seconds: float) -> Iterator[tuple[bytes, Peer]]:
        """Yield one batch from each ready socket, so that a flood on one delays no other."""
        if self._is_client and not self._connections:
            if not (client := self._connect()):
                time.sleep(max(seconds, 0))
                return
            self._connections[client] = _Connection(self._address[:2], monotonic())
            self._register(client)
        for key, _ in self._selector.select(max(seconds, 0)):
            sock: socket.socket = key.data
            if sock in self._connections:
                yield from self._read_stream(sock, receiver)
                continue
            with suppress(OSError):  # it is empty, was closed to make room, or was reset
                if sock.type == socket.SOCK_STREAM:
                    self._add_connection(*sock.accept(), receiver)
                    continue
                for _ in range(_BATCH):
                    packet, sender = sock.recvfrom(MAX_PACKET_BYTES)
                    # Scripts that send loose messages often use a new port for each.
                    yield packet, (sender[0], sender[1] if packet.startswith(BUNDLE) else 0)

    def _connect(self) -> socket.socket | None:
        """Connect to the tracker's server, unless that was tried a moment ago."""
        self._connected = False
        if monotonic() - self._last_attempt < _RECONNECT:
            return None
        self._last_attempt, sock = monotonic(), socket.socket(self._family)
        sock.settimeout(2 * REPEAT)
        # With nobody listening, loopback sometimes connects a socket to itself.
        if sock.connect_ex(self._address) or sock.getsockname() == self._address:
            sock.close()
            return None
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL") if os.name == "posix" else ():
            if option := getattr(socket, name, None):  # to notice a tracker that lost its power
                sock.setsockopt(socket.IPPROTO_TCP, option, 1)
        self._connected = True
        return sock

    def _add_connection(self, sock: socket.socket, address: Peer, receiver: TuioReceiver) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            receiver.reject(f"of over {MAX_CONNECTIONS} connections, the quietest was closed")
            quietest = min(self._connections, key=lambda old: self._connections[old].last_seen)
            self._disconnect(quietest, receiver)
        # Negative, to differ from the UDP port of that number.
        self._connections[sock] = _Connection((address[0], -address[1]), monotonic())
        self._register(sock)

    def _disconnect(self, sock: socket.socket, receiver: TuioReceiver) -> None:
        receiver.disconnect(self._connections.pop(sock).peer)
        self._selector.unregister(sock)
        sock.close()

    def _read_stream(
        self, sock: socket.socket, receiver: TuioReceiver
    ) -> Iterator[tuple[bytes, Peer]]:
        connection = self._connections[sock]
        try:
            data, connection.last_seen = sock.recv(8192), monotonic()
            for packet in connection.splitter.packets(data):
                yield packet, connection.peer
            if data:
                return
        except BadMessage as error:
            receiver.reject(f"{error}, so the connection from {connection.peer[0]} was closed")
        except BlockingIOError:
            return
        except OSError:
            pass
        self._disconnect(sock, receiver)
