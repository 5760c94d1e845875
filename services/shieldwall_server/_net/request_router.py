"""Answers the requests that come to one socket."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import zmq

from shieldwall._base.errors import BadMessage, Rejections, UserError
from shieldwall._net.address import Socket
from shieldwall._net.sockets import MAX_QUERY_BYTES
from shieldwall._protocol import wire
from shieldwall_server._net.fair_queue import Budget, FairQueue
from shieldwall_server._net.listener import Listener

_BUDGET = Budget(each=0.003, busy=0.005)
_CUT_OFF_BYTES = 16 * MAX_QUERY_BYTES  # past it, ZeroMQ closes the connection at the header


@dataclass(frozen=True)
class ClientMessage:
    fields: wire.Fields
    connection: int
    _socket: Socket
    _envelope: list[bytes]

    def reply(self, answer: bytes) -> None:
        """A peer that has gone, or reads nothing, goes without."""
        self._socket.send_multipart([*self._envelope, answer])


# A handler returns the packed answer, or None if it will reply later.
Handlers = Mapping[str, Callable[[ClientMessage], bytes | None]]


class RequestRouter:
    def __init__(self, gate: Listener, handlers: Handlers, rejections: Rejections) -> None:
        socket = gate.new_socket(zmq.ROUTER, _CUT_OFF_BYTES, queue=16)
        socket.rcvhwm = 4
        self.inbox = FairQueue(socket, "request", MAX_QUERY_BYTES, _BUDGET, rejections)
        self._handlers, self._rejections = handlers, rejections
        gate.readers[socket] = self.inbox.read

    def answer(self, until: float) -> None:
        if time.monotonic() >= until:
            return
        for sender, letter in self.inbox.letters():
            began = time.thread_time()
            try:
                fields = wire.unpack(letter.data, None, MAX_QUERY_BYTES, max_nested=4096)
                kind = wire.text(fields.get("type"), "type")
                if kind not in self._handlers:
                    raise BadMessage(f"this port does not take {kind!r}")
                request = ClientMessage(
                    fields, sender.connection, self.inbox.socket, letter.envelope
                )
                answer = self._handlers[kind](request)
            except (BadMessage, UserError) as error:
                self._rejections.add("request", f"from {sender.address}: {error}")
                answer = wire.pack("error", {"reason": str(error)})
            if answer is not None:
                self.inbox.socket.send_multipart([*letter.envelope, answer])
            self.inbox.charge(sender, time.thread_time() - began)
            if time.monotonic() >= until:
                return
