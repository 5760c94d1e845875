"""Tracks the TCP connections of a socket, and closes those that exceed a limit."""

import ctypes
import socket
import struct
import sys
from collections import Counter, OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import zmq

from shieldwall._base.errors import Rejections
from shieldwall._net.address import LOOPBACK, Port, Socket
from shieldwall._net.handshake import HANDSHAKE_FAILED
from shieldwall_server._net.endpoints import Endpoint

MAX_CONNECTIONS = {Port.FRAMES: 64, Port.CONTROL: 32, Port.SNAPSHOTS: 256, Port.QUERIES: 256}
# ZeroMQ stores every subscription, and every part of an unfinished message, without limit and
# without telling us. So a spectator may send only this many bytes, as the kernel counts them.
_QUOTAS = {Port.SNAPSHOTS: 16 * 1024, Port.QUERIES: 4 * 1024 * 1024}
_EVENTS_AT_ONCE = 64
_CHECKS_AT_ONCE = 4
_DESCRIPTORS = 4096  # each connection needs two, and the default limit is often 1,024


class _TcpInfo(ctypes.Structure):
    """The start of `struct tcp_info` in linux/tcp.h. New kernels only append fields to it."""

    _fields_ = (
        ("state_and_options", ctypes.c_uint8 * 8),
        ("timers_and_counters", ctypes.c_uint32 * 24),
        ("pacing_rates", ctypes.c_uint64 * 2),
        ("bytes_acked", ctypes.c_uint64),
        ("bytes_received", ctypes.c_uint64),
    )


@dataclass(frozen=True)
class _Peer:
    address: str
    tcp: socket.socket  # a duplicate of ZeroMQ's descriptor, which stays open after that closes


class ConnectionMonitor:
    """The connections of one socket, kept up to date from ZeroMQ's monitor events."""

    def __init__(self, events: Socket, endpoint: Endpoint, rejections: Rejections) -> None:
        self.endpoint = endpoint  # the socket's most recently bound endpoint
        self._events, self._reject = events, partial(rejections.add, "connection")
        self._peers: OrderedDict[int, _Peer] = OrderedDict()  # by ZeroMQ's descriptor
        self._last_event = 0

    @property
    def addresses(self) -> list[str]:
        return [peer.address for peer in self._peers.values()]

    def close(self) -> None:
        for peer in self._peers.values():
            peer.tcp.close()

    def read_events(self) -> bool:
        for _ in range(_EVENTS_AT_ONCE):
            try:
                event, value = struct.unpack("=HI", self._events.recv_multipart(zmq.NOBLOCK)[0])
            except zmq.Again:
                return False
            if event == zmq.EVENT_ACCEPTED:
                self._on_accepted(value)
            elif event == zmq.EVENT_DISCONNECTED:
                self._on_disconnected(value)
            elif self.endpoint.key:
                self._reject(f"a peer at port {self.endpoint.number} lacks the key")
            self._last_event = event
        return True

    def enforce_quotas(self) -> None:
        """Check the next few connections, and close those that have sent more than their quota."""
        quota = _QUOTAS.get(self.endpoint.port)
        if sys.platform != "linux" or not quota:
            return
        for descriptor, peer in list(islice(self._peers.items(), _CHECKS_AT_ONCE)):
            self._peers.move_to_end(descriptor)
            with suppress(OSError, ValueError):
                data = peer.tcp.getsockopt(socket.SOL_TCP, socket.TCP_INFO, ctypes.sizeof(_TcpInfo))
                received = _TcpInfo.from_buffer_copy(data).bytes_received
                if received > quota and peer.address != LOOPBACK:
                    self._drop(descriptor, f"has sent over {quota} bytes")

    def _on_accepted(self, descriptor: int) -> None:
        """Add a peer. If the port is full, the address with the most connections loses one."""
        if (new := _peer_at(descriptor, self.endpoint.number)) is None:
            return
        self._peers[descriptor], limit = new, MAX_CONNECTIONS[self.endpoint.port]
        if len(self._peers) <= limit or new.tcp.getsockname()[0] == LOOPBACK:
            return
        counts = Counter(address for address in self.addresses if address != LOOPBACK)
        busiest = max([new.address, *counts], key=counts.__getitem__)
        surplus = next(n for n, peer in reversed(self._peers.items()) if peer.address == busiest)
        self._drop(surplus, f"is one more than the limit of {limit}")

    def _on_disconnected(self, descriptor: int) -> None:
        """Remove a peer. If it is still connected, ZeroMQ dropped it, which is a rejection."""
        peer, after_handshake = self._peers.get(descriptor), not self._last_event & HANDSHAKE_FAILED
        if peer and after_handshake and _is_connected(peer.tcp):
            self._drop(descriptor, "sent a message far over the limit, or broke the protocol,")
        elif peer:
            self._peers.pop(descriptor).tcp.close()

    def _drop(self, descriptor: int, reason: str) -> None:
        peer = self._peers.pop(descriptor)
        with peer.tcp, suppress(OSError):
            peer.tcp.shutdown(socket.SHUT_RDWR)
        self._reject(f"{peer.address} {reason} at port {self.endpoint.number}")


def _peer_at(descriptor: int, port_number: int) -> _Peer | None:
    """Return the peer at a descriptor, or None if ZeroMQ has closed or reused the descriptor."""
    with suppress(OSError):
        borrowed = socket.socket(fileno=descriptor)
        try:
            name = borrowed.getsockname()
            if isinstance(name, tuple) and name[1] == port_number:
                address = str(borrowed.getpeername()[0]).removeprefix("::ffff:")
                borrowed.setblocking(False)  # or `dup` would make ZeroMQ's reads and writes block
                return _Peer(address, borrowed.dup())
        finally:
            borrowed.detach()
    return None


def _is_connected(tcp: socket.socket) -> bool:
    try:
        tcp.getpeername()  # it fails after a reset
        return bool(tcp.recv(1, socket.MSG_PEEK))
    except OSError as error:
        return isinstance(error, BlockingIOError)


def raise_descriptor_limit() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _DESCRIPTORS:
            wanted = min(_DESCRIPTORS, hard) if hard >= 0 else _DESCRIPTORS
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
