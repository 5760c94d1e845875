"""The client ends of the table's four sockets."""

import logging
from collections import deque
from typing import Self

import zmq

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage, Rejections, UserError, printable
from shieldwall._net.address import Address, Port, Socket, new_socket
from shieldwall._net.connection import Connection
from shieldwall._net.handshake import Rejected
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall._protocol.snapshot import MAX_SNAPSHOT_BYTES, Snapshot, decode_snapshot
from shieldwall._protocol.timing import REQUEST_TIMEOUT

MAX_QUERY_BYTES = 64 * 1024
MAX_ANSWER_BYTES = 16 * 1024 * 1024
_MAX_UNSENT = 4  # requests that may wait for a connection
_WARN_AFTER = 5.0  # seconds without a server


class _Client:
    connection: Connection

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class FrameSender(_Client):
    """Sends frames to the server, and discards them while there is none.

    If a table on another machine rejects the connection, each call raises `Rejected`.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self._connected_at: float | None = monotonic()  # None once the loss is logged
        self.connection = Connection(address, Port.FRAMES, self._socket)

    @staticmethod
    def _socket() -> Socket:
        socket = new_socket(zmq.PUSH, 1024, queue=64)
        socket.immediate = True
        socket.linger = 200  # ms: the last frame, which lifts every touch, should arrive
        return socket

    def wait_for_server(self, seconds: float) -> bool:
        if self.connection.poll(zmq.POLLOUT, seconds):
            self._connected_at = monotonic()
            return True
        if self.connection.refusal:
            raise Rejected(self.connection.refusal)
        return False

    def send(self, frame: Frame) -> bool:
        if not self.wait_for_server(0):
            self._warn_if_lost()
            return False
        try:
            self.connection.socket.send(encode_frame(frame), zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True

    def _warn_if_lost(self) -> None:
        since = self._connected_at
        if since and monotonic() - since > _WARN_AFTER and not self._address.is_local:
            self._connected_at = None
            logging.getLogger("shieldwall").warning("%s (still trying)", no_server(self._address))


class SnapshotReceiver(_Client):
    """Receives snapshots. It keeps only the newest, so no backlog can form."""

    def __init__(self, address: Address) -> None:
        self.rejections = Rejections()
        self.bytes_received = 0
        self.connection = Connection(address, Port.SNAPSHOTS, self._socket)

    @staticmethod
    def _socket() -> Socket:
        socket = new_socket(zmq.SUB, MAX_SNAPSHOT_BYTES, queue=2)
        socket.conflate = True
        socket.subscribe(b"")
        return socket

    def receive(self, seconds: float = 0.0) -> Snapshot | None:
        if not self.connection.poll(zmq.POLLIN, seconds):
            return None
        try:
            data = self.connection.socket.recv(zmq.NOBLOCK)
            self.bytes_received += len(data)
            return decode_snapshot(data)
        except BadMessage as error:
            self.rejections.add("snapshot", error)
        except zmq.Again:
            pass
        return None


class RequestClient(_Client):
    """Sends queries or commands to the server, without waiting for the answers."""

    def __init__(self, address: Address, port: Port = Port.QUERIES) -> None:
        self._unsent: deque[bytes] = deque()
        self.connection = Connection(address, port, self._socket)

    @staticmethod
    def _socket() -> Socket:
        socket = new_socket(zmq.DEALER, MAX_ANSWER_BYTES, queue=16)
        socket.immediate = True
        return socket

    def send(self, kind: str, fields: wire.Fields) -> bool:
        if room := len(self._unsent) < _MAX_UNSENT:
            self._unsent.append(wire.pack(kind, fields))
        self._flush(0)
        return room

    def receive(self, seconds: float = 0.0) -> wire.Fields | None:
        end = monotonic() + seconds
        self._flush(seconds)
        left = 0 if self.connection.refusal else max(end - monotonic(), 0)
        if not self.connection.socket.poll(round(1000 * left)):
            return None
        data = self.connection.socket.recv()
        return wire.unpack(data, None, MAX_ANSWER_BYTES, max_items=8192, max_nested=65536)

    def _flush(self, seconds: float) -> None:
        while self._unsent and self.connection.poll(zmq.POLLOUT, seconds):
            try:
                self.connection.socket.send(self._unsent[0], zmq.NOBLOCK)
            except zmq.Again:
                return
            self._unsent.popleft()


def ask(
    address: Address,
    kind: str,
    fields: wire.Fields | None = None,
    port: Port = Port.QUERIES,
    seconds: float = REQUEST_TIMEOUT,
) -> wire.Fields:
    """Send one request, wait for the answer, and return its fields without "v" and "type"."""
    with RequestClient(address, port) as client:
        client.send(kind, fields or {})
        try:
            answer = client.receive(seconds)
        except BadMessage as error:
            raise Rejected(f"the table at {address} cannot be understood: {error}") from None
        if answer is None:
            raise (
                Rejected(client.connection.refusal)
                if client.connection.refusal
                else no_server(address)
            )
    if answer.get("type") == "error":
        raise UserError(printable(str(answer.get("reason"))))
    return {key: value for key, value in answer.items() if key not in ("v", "type")}


def status_or_problem(address: Address) -> wire.Fields:
    """Return the table's status. If the table does not answer, that is its one problem."""
    try:
        return {"problems": [], **ask(address, "status")}  # the first release lists none
    except UserError as error:
        return {"problems": [{"code": "server_down", "text": str(error)}]}


def no_server(address: Address) -> UserError:
    if address.is_local:
        remedy = "start one with `shieldwall run`, or check --port"
    else:
        remedy = "start one there with `shieldwall run --share`, or check the name and --port"
    return UserError(f"no table answers at {address}; {remedy}")
