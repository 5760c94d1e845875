"""TUIO from the network: datagrams, trackers that connect to us, and one that we connect to."""

import errno
import logging
import os
import selectors
import socket
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._config.source_config import TuioConfig
from shieldwall._protocol.frame import Device, Origin
from shieldwall_sensor._core.readings import REPEAT, Reading, Size
from shieldwall_sensor._sources.tuio.addresses import resolve
from shieldwall_sensor._sources.tuio.osc import BUNDLE, MAX_PACKET_BYTES, Splitter
from shieldwall_sensor._sources.tuio.receiver import Peer, Receiver

log = logging.getLogger("shieldwall")
MAX_CONNECTIONS = 32
_DIALLING = "tcp://"
_HELPING = 8  # datagrams
_REDIAL = 0.5  # seconds
_MOVING, _LANDING = 1 / 125, 1 / 500  # seconds between readings, at least
_SETTLING = 0.025  # seconds after a packet, when what waited for a sibling is due
_HINT_AFTER = 10.0  # seconds without a first packet


@dataclass
class _Link:
    peer: Peer
    heard: float
    splitter: Splitter = field(default_factory=Splitter)


class TuioListener:
    origin: Origin = "person"
    device: Device = "tuio"
    live = True
    sees_outlines = True

    def __init__(self, address: str, config: TuioConfig) -> None:
        self.name, self._config = f"tuio:{address}", config
        self._dials = address.startswith(_DIALLING)
        example = "tuio:3333, tuio:0.0.0.0:3333 or tuio:tcp://HOST:3333"
        self._family, self._address = resolve(address.removeprefix(_DIALLING), self.name, example)
        self._selector = selectors.DefaultSelector()
        self._links: dict[socket.socket, _Link] = {}
        self._dialled = -_REDIAL
        if not self._dials:
            self._listen()

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        """Endless, and only once. Motion is gathered, but no landing or lift is skipped."""
        receiver, began = Receiver(self._config, size), time.monotonic()
        told, due, changes, greeted, hinted = -REPEAT, 0.0, 0, False, False
        try:
            while True:
                for packet, peer in self._packets(receiver, began + due - time.monotonic()):
                    now = time.monotonic() - began
                    if not (statements := receiver.read(packet)):
                        continue
                    if not greeted:
                        greeted = True
                        log.info("%s hears %s", self.name, peer[0])
                    receiver.take(statements, peer, now)
                    due = min(due, told + _MOVING)
                    if receiver.comings_and_goings != changes:
                        changes = receiver.comings_and_goings
                        yield receiver.reading(told := now)
                        due = now + _SETTLING
                        time.sleep(max(began + now + _LANDING - time.monotonic(), 0))
                if (now := time.monotonic() - began) >= due:
                    yield receiver.reading(now)
                    told, due = now, now + (_SETTLING if due < told + _SETTLING / 2 else REPEAT)
                if not (greeted or hinted) and now > _HINT_AFTER:
                    hinted = True
                    log.warning("%s has heard nothing yet; %s", self.name, self._remedy())
        finally:
            self.close()
            if dropped := receiver.rejections.counts.total():
                log.warning("%s dropped %d packets in all", self.name, dropped)

    def hears(self, address: Peer) -> bool:
        """Whether datagrams that this machine sends there are known to come back here."""
        host, port = self._address[:2]
        local = address[0].startswith("127.") or address[0] in ("::1", "0.0.0.0")
        reaches = address[0] == host or (local and host in ("0.0.0.0", "::"))
        return not self._dials and address[1] == port and reaches

    def close(self) -> None:
        for key in list((self._selector.get_map() or {}).values()):
            key.data.close()
        self._selector.close()

    def _remedy(self) -> str:
        host, port = self._address[:2]
        if self._dials:
            return f"start the tracker, with its TCP server on port {port}"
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
            raise UserError(f"{self.name} cannot listen ({error.strerror}); {remedy}") from None
        with suppress(OSError):
            datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * MAX_PACKET_BYTES)
        self._watch(datagrams)
        try:
            self._watch(socket.create_server(self._address, family=self._family))
        except OSError:
            remedy = f"if your tracker serves there, use tuio:{_DIALLING}{self._address[0]}:{port}"
            log.warning("TCP port %d is taken, so only UDP is heard; %s", port, remedy)

    def _watch(self, end: socket.socket) -> None:
        end.setblocking(False)
        self._selector.register(end, selectors.EVENT_READ, end)

    def _packets(self, receiver: Receiver, seconds: float) -> Iterator[tuple[bytes, Peer]]:
        """One helping from each socket, so that a flood on one starves no other."""
        if self._dials and not self._links and not self._dial():
            time.sleep(max(seconds, 0))
            return
        for key, _ in self._selector.select(max(seconds, 0)):
            end: socket.socket = key.data
            if end in self._links:
                yield from self._read_stream(end, receiver)
                continue
            with suppress(OSError):  # it is empty, was closed to make room, or was reset
                if end.type == socket.SOCK_STREAM:
                    self._link(*end.accept(), receiver)
                    continue
                for _ in range(_HELPING):
                    packet, sender = end.recvfrom(MAX_PACKET_BYTES)
                    # Scripts that send loose messages often use a new port for each.
                    yield packet, (sender[0], sender[1] if packet.startswith(BUNDLE) else 0)

    def _dial(self) -> bool:
        if time.monotonic() - self._dialled < _REDIAL:
            return False
        self._dialled, end = time.monotonic(), socket.socket(self._family)
        end.settimeout(2 * REPEAT)
        # With nobody listening, loopback sometimes connects a socket to itself.
        if end.connect_ex(self._address) or end.getsockname() == self._address:
            end.close()
            return False
        end.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL") if os.name == "posix" else ():
            if option := getattr(socket, name, None):  # to notice a tracker that lost its power
                end.setsockopt(socket.IPPROTO_TCP, option, 1)
        self._links[end] = _Link(self._address[:2], time.monotonic())
        self._watch(end)
        return True

    def _link(self, end: socket.socket, address: Peer, receiver: Receiver) -> None:
        if len(self._links) >= MAX_CONNECTIONS:
            receiver.refuse(f"of over {MAX_CONNECTIONS} connections, the quietest was closed")
            self._unlink(min(self._links, key=lambda old: self._links[old].heard), receiver)
        # Negative, to differ from the UDP port of that number.
        self._links[end] = _Link((address[0], -address[1]), time.monotonic())
        self._watch(end)

    def _unlink(self, end: socket.socket, receiver: Receiver) -> None:
        receiver.hang_up(self._links.pop(end).peer)
        self._selector.unregister(end)
        end.close()

    def _read_stream(self, end: socket.socket, receiver: Receiver) -> Iterator[tuple[bytes, Peer]]:
        link = self._links[end]
        try:
            data, link.heard = end.recv(8192), time.monotonic()
            for packet in link.splitter.packets(data):
                yield packet, link.peer
            if data:
                return
        except BadMessage as error:
            receiver.refuse(f"{error}, so the connection from {link.peer[0]} was closed")
        except BlockingIOError:
            return
        except OSError:
            pass
        self._unlink(end, receiver)
