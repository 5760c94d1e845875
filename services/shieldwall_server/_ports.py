"""The server's ends of the four sockets."""

import errno
from collections.abc import Callable, Mapping

import zmq

from shieldwall import _wire as wire
from shieldwall._errors import BadMessage, Rejections, UserError
from shieldwall._frame import MAX_FRAME_BYTES, Frame, decode_frame
from shieldwall._sockets import LOOPBACK, MAX_QUERY_BYTES, Address, Port, Socket, new_socket

Handlers = Mapping[str, Callable[[wire.Fields], wire.Fields]]


class Ports:
    def __init__(self, port: int, share: str | None, rejections: Rejections) -> None:
        """`share` is a further address on which to open the two ports for watching."""
        self._rejections = rejections
        self._frames = new_socket(zmq.PULL, MAX_FRAME_BYTES, queue=256)
        self._control = new_socket(zmq.ROUTER, MAX_QUERY_BYTES, queue=16)
        self._snapshots = new_socket(zmq.PUB, 1024, queue=2)
        self._queries = new_socket(zmq.ROUTER, MAX_QUERY_BYTES, queue=16)
        self._sockets = self._frames, self._control, self._snapshots, self._queries
        watched = [LOOPBACK] if share in (None, LOOPBACK) else [LOOPBACK, str(share)]
        if share == "0.0.0.0":
            watched = [share]
        try:
            for socket, offset in zip(self._sockets, Port, strict=True):
                for host in watched if offset >= Port.SNAPSHOTS else [LOOPBACK]:
                    _bind(socket, Address(host, port), offset)
        except UserError:
            self.close()
            raise
        self._poller = zmq.Poller()
        for socket in (self._frames, self._control, self._queries):
            self._poller.register(socket, zmq.POLLIN)

    def close(self) -> None:
        for socket in self._sockets:
            socket.close()

    def serve(self, seconds: float, commands: Handlers, queries: Handlers) -> list[Frame] | None:
        """Wait for messages and take one from each socket that has any. None if none had."""
        ready = dict(self._poller.poll(max(0, int(seconds * 1000))))
        for socket, handlers in ((self._control, commands), (self._queries, queries)):
            if socket in ready:
                self._answer(socket, handlers)
        if self._frames in ready:
            try:
                return [decode_frame(self._frames.recv())]
            except BadMessage as error:
                self._rejections.add("frame", error)
        return [] if ready else None

    def publish(self, snapshot: bytes) -> None:
        self._snapshots.send(snapshot)

    def _answer(self, socket: Socket, handlers: Handlers) -> None:
        *envelope, data = socket.recv_multipart()
        try:
            request = wire.unpack(data, None, MAX_QUERY_BYTES)
            kind = wire.text(request.get("type"), "type")
            if kind not in handlers:
                raise BadMessage(f"this port does not take {kind!r}")
            answer = wire.pack(kind, handlers[kind](request))
        except (BadMessage, UserError) as error:
            self._rejections.add("request", error)
            answer = wire.pack("error", {"reason": str(error)})
        socket.send_multipart([*envelope, answer])


def _bind(socket: Socket, address: Address, port: Port) -> None:
    socket.ipv6 = ":" in address.host
    try:
        socket.bind(address.endpoint(port))
    except zmq.ZMQError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"port {address.port + port} is taken, perhaps by another table; "
                "stop that, or choose other ports with --port"
            ) from None
        raise UserError(
            f"cannot listen on {address.host}: {error.strerror}; "
            "--share takes one of this machine's IP addresses, or nothing"
        ) from None
