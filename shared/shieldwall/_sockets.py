"""The table's four sockets, and the client ends of them."""

import time
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import zmq

from shieldwall import _wire as wire
from shieldwall._errors import BadMessage, Rejections, UserError
from shieldwall._frame import Frame, encode_frame
from shieldwall._snapshot import MAX_SNAPSHOT_BYTES, Snapshot, decode_snapshot

LOOPBACK = "127.0.0.1"
MAX_QUERY_BYTES = 64 * 1024
MAX_ANSWER_BYTES = 16 * 1024 * 1024
_REBUILD_AFTER = 2.0  # seconds of silence

Socket = zmq.Socket[bytes]


class Port(IntEnum):
    """Offsets from the base port. The first two are for playing, the last two for watching."""

    FRAMES = 0
    CONTROL = 1
    SNAPSHOTS = 2
    QUERIES = 3


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    port: int = 7460

    def endpoint(self, port: Port) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"tcp://{host}:{self.port + port}"

    def __str__(self) -> str:
        return f"{self.host}, port {self.port}"


def new_socket(kind: int, max_bytes: int, queue: int) -> Socket:
    socket: Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.maxmsgsize = max_bytes
    socket.sndhwm = socket.rcvhwm = queue
    socket.reconnect_ivl = 50
    return socket


def connect(socket: Socket, address: Address, port: Port) -> Socket:
    socket.ipv6 = ":" in address.host
    try:
        socket.connect(address.endpoint(port))
    except zmq.ZMQError:
        socket.close()
        raise UserError(f"{address.host!r} is not a host name or an IP address") from None
    return socket


class _Client:
    _socket: Socket

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class FrameSender(_Client):
    """Sends frames to the server, and discards them while there is none."""

    def __init__(self, address: Address) -> None:
        socket = new_socket(zmq.PUSH, 1024, queue=64)
        socket.immediate = True
        socket.linger = 200  # ms: the last frame, which lifts every touch, should arrive
        self._socket = connect(socket, address, Port.FRAMES)

    def wait_for_server(self, seconds: float) -> bool:
        return bool(self._socket.poll(round(seconds * 1000), zmq.POLLOUT))

    def send(self, frame: Frame) -> bool:
        try:
            self._socket.send(encode_frame(frame), zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True


class SnapshotReceiver(_Client):
    """Always the newest snapshot, never a backlog."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self.rejections = Rejections()
        self.bytes_received = 0
        self._open()

    def _open(self) -> None:
        socket = new_socket(zmq.SUB, MAX_SNAPSHOT_BYTES, queue=2)
        socket.conflate = True
        socket.subscribe(b"")
        self._socket = connect(socket, self._address, Port.SNAPSHOTS)
        self._heard = time.monotonic()

    def receive(self, seconds: float = 0.0) -> Snapshot | None:
        if not self._socket.poll(round(seconds * 1000)):
            # A SUB never reconnects after an oversize message, nor notices a peer that vanished.
            if time.monotonic() - self._heard > _REBUILD_AFTER:
                self.close()
                self._open()
            return None
        data = self._socket.recv()
        self._heard = time.monotonic()
        self.bytes_received += len(data)
        try:
            return decode_snapshot(data)
        except BadMessage as error:
            self.rejections.add("snapshot", error)
            return None


class Asker(_Client):
    """Asks the server questions, or gives it commands, without waiting for the answers."""

    def __init__(self, address: Address, port: Port = Port.QUERIES) -> None:
        self._socket = connect(new_socket(zmq.DEALER, MAX_ANSWER_BYTES, queue=4), address, port)

    def send(self, kind: str, fields: wire.Fields) -> bool:
        try:
            self._socket.send(wire.pack(kind, fields), zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True

    def receive(self, seconds: float = 0.0) -> wire.Fields | None:
        if not self._socket.poll(round(seconds * 1000)):
            return None
        return wire.unpack(self._socket.recv(), None, MAX_ANSWER_BYTES, max_items=8192)


def ask(
    address: Address,
    kind: str,
    fields: wire.Fields | None = None,
    port: Port = Port.QUERIES,
    seconds: float = 3.0,
) -> wire.Fields:
    """Ask once and wait; the answer comes without its envelope."""
    with Asker(address, port) as asker:
        asker.send(kind, fields or {})
        try:
            answer = asker.receive(seconds)
        except BadMessage as error:
            raise UserError(f"the answer from {address} cannot be read: {error}") from None
    if answer is None:
        raise no_server(address)
    if answer.get("type") == "error":
        raise UserError(str(answer.get("reason")))
    return {key: value for key, value in answer.items() if key not in ("v", "type")}


def no_server(address: Address) -> UserError:
    remedy = (
        "shieldwall run" if address.host in (LOOPBACK, "localhost") else "shieldwall run --share"
    )
    return UserError(f"no table answers at {address}; start one with `{remedy}`, or check --port")
