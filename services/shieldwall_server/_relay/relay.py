"""A relay: one spectator of a table, and a table to its own spectators."""

import logging
import math
import time
from collections.abc import Callable
from threading import Event

import zmq

from shieldwall._base.errors import Rejections, UserError
from shieldwall._net.address import Address, Port, Socket
from shieldwall._net.handshake import Rejected
from shieldwall._net.keys import Key
from shieldwall._net.sockets import SnapshotReceiver, no_server
from shieldwall._protocol import wire
from shieldwall_server._net.endpoints import Endpoint, plan_endpoints
from shieldwall_server._net.fanout import Fanout, inproc_pair
from shieldwall_server._net.listener import Listener
from shieldwall_server._net.request_router import Handlers, RequestRouter
from shieldwall_server._relay.cache import Cache

log = logging.getLogger("shieldwall")
_PORT_FLAG = "--listen"
_TICK = 1 / wire.TICK_RATE
_SILENCE = 1.0  # seconds without a snapshot, after which the table is taken to be lost
_TELL_AFTER = 5.0


class Relay:
    def __init__(self, table: Address, base: int, share: str | None, keyed: bool) -> None:
        if keyed and table.key is None:
            raise UserError("watching_needs_key is set, and there is no key; name one with --key")
        if table.is_local and table.port == base:
            raise UserError(
                f"a relay beside its table needs ports of its own; add {_PORT_FLAG} BASE"
            )
        self._table, self._base, self._share = table, base, share
        self._rejections = Rejections()
        self._proxy: Fanout | None = None
        self._heard = time.monotonic()
        self._news, self._has_relayed = "", False
        self._receiver = SnapshotReceiver(table)
        self._cache = Cache(table, lambda: self._gate.peers(Port.SNAPSHOTS), self._rejections)
        self._open(table.key if keyed else None)

    def _open(self, key: Key | None) -> None:
        ports, self._key = [Port.SNAPSHOTS, Port.QUERIES], key
        keys = {port: key.for_watching() if key else None for port in ports}
        self.doors: list[Endpoint] = plan_endpoints(
            self._base, ports, self._share, keys, _PORT_FLAG
        )
        self._gate = gate = Listener(self._rejections, _PORT_FLAG)
        handlers: Handlers = {"status": self._cache.on_status, "looks": self._cache.on_looks}
        self._desk = RequestRouter(gate, handlers, self._rejections)
        self._publisher = gate.new_socket(zmq.PUB, 1024, queue=2)
        self._capture, tap = gate.adopt(inproc_pair(gate.context, zmq.PUB, zmq.SUB))
        gate.readers[tap] = lambda: self._hear(tap)
        for door in self.doors:
            querying = door.port is Port.QUERIES
            gate.listen(self._desk.inbox.socket if querying else self._publisher, door)
        self._poller = zmq.Poller()
        for socket in gate.readers:
            self._poller.register(socket, zmq.POLLIN)

    def close(self) -> None:
        if self._proxy:
            self._proxy.close()
        self._gate.close()
        self._receiver.close()
        self._cache.close()

    def serve(self, stop: Event, send_heartbeat: Callable[[], None] = lambda: None) -> None:
        while not stop.is_set():
            send_heartbeat()
            end = time.monotonic() + _TICK
            self._tend_table()
            self._desk.inbox.begin_tick()
            self._gate.audit()
            while (left := end - time.monotonic()) > 0:
                ready = self._poller.poll(2 if self._cache.is_waiting else math.ceil(1000 * left))
                if sum(self._gate.readers[socket]() for socket, _ in ready):
                    time.sleep(0.001)  # a flood is read in helpings
                self._desk.answer(until=end + _TICK)
                self._lock_as_the_table_does()
                self._cache.take_answers()

    def _hear(self, tap: Socket) -> bool:
        tap.recv(copy=False)
        self._heard = time.monotonic()
        return False

    def _tend_table(self) -> None:
        line, now = self._receiver.line, time.monotonic()
        if self._proxy and now - self._heard > _SILENCE:
            self._proxy.close()
            self._proxy = None
            self._tell(f"the table at {self._table} has gone silent; still trying")
        if self._proxy is None and line.poll(zmq.POLLIN):
            self._lock_as_the_table_does()
            self._proxy = Fanout(self._gate.context, line.socket, self._publisher, self._capture)
            self._heard = now
            self._tell(f"relaying the table at {self._table}")
            self._has_relayed = True
        elif line.refusal and not self._has_relayed:
            raise Rejected(line.refusal)  # later on, it is the table that has changed
        elif line.refusal:
            self._tell(line.refusal)
        elif not self._news and now - self._heard > _TELL_AFTER:
            self._tell(f"{no_server(self._table)} (still trying)")

    def _lock_as_the_table_does(self) -> None:
        """What the table shows only to a key, we must not show to all."""
        if self._key is None and (self._receiver.line.keyed or self._cache.keyed):
            if self._proxy:
                self._proxy.close()
                self._proxy = None
            self._cache.forget_spectators()
            self._gate.close()
            self._open(self._table.key)
            log.info("the table needs a key to watch, and so does this relay")

    def _tell(self, news: str) -> None:
        if news != self._news:
            self._news = news
            log.info("%s", news)
