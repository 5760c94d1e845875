"""Passes each request that arrives at one socket to the handler for its type."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import zmq

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage, Rejections, UserError
from shieldwall._net.address import Socket
from shieldwall._net.sockets import MAX_QUERY_BYTES
from shieldwall._protocol import wire
from shieldwall_server._net.fair_queue import Budget, FairQueue
from shieldwall_server._net.listener import Listener

_BUDGET = Budget(each=0.003, busy=0.005)
_DISCONNECT_BYTES = 16 * MAX_QUERY_BYTES  # ZeroMQ disconnects the sender of a larger message


@dataclass(frozen=True)
class ClientMessage:
    fields: wire.Fields
    connection: int
    _socket: Socket
    _envelope: list[bytes]

    def reply(self, answer: bytes) -> None:
        """Send the answer. It is dropped if the peer has gone, or does not read."""
        self._socket.send_multipart([*self._envelope, answer])


# A handler returns the packed answer, or None if it will reply later.
Handlers = Mapping[str, Callable[[ClientMessage], bytes | None]]


class RequestRouter:
    def __init__(self, listener: Listener, handlers: Handlers, rejections: Rejections) -> None:
        self.socket = socket = listener.new_socket(zmq.ROUTER, _DISCONNECT_BYTES, queue=16)
        socket.rcvhwm = 4
        self.queue = FairQueue(socket, "request", MAX_QUERY_BYTES, _BUDGET, rejections)
        self._handlers, self._rejections = handlers, rejections
        listener.readers[socket] = self.queue.read

    def answer(self, until: float) -> None:
        if monotonic() >= until:
            return
        for sender, message in self.queue.messages():
            began = time.thread_time()
            try:
                fields = wire.unpack(message.data, None, MAX_QUERY_BYTES, max_nested=4096)
                kind = wire.text(fields.get("type"), "type")
                if kind not in self._handlers:
                    raise BadMessage(f"this port does not take {kind!r}")
                request = ClientMessage(fields, sender.connection, self.socket, message.envelope)
                answer = self._handlers[kind](request)
            except (BadMessage, UserError) as error:
                self._rejections.add("request", f"from {sender.address}: {error}")
                answer = wire.pack("error", {"reason": str(error)})
            if answer is not None:
                self.socket.send_multipart([*message.envelope, answer])
            self.queue.charge(sender, time.thread_time() - began)
            if monotonic() >= until:
                return
