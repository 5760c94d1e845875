"""The relay's loop: it watches a table as one spectator, and serves spectators of its own."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from threading import Event

import zmq

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address, Port, Socket
from shieldwall._net.handshake import Rejected
from shieldwall._net.keys import Key
from shieldwall._net.sockets import SnapshotReceiver, no_server
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._net.endpoints import log_how_to_join, plan_endpoints
from shieldwall_server._net.fanout import Fanout
from shieldwall_server._net.listener import Listener
from shieldwall_server._net.request_router import Handlers, RequestRouter
from shieldwall_server._relay.cache import RelayCache

log = logging.getLogger("shieldwall")
_PORT_FLAG = "--listen"
_TICK = 1 / TICK_RATE
_SILENCE = 1.0  # seconds without a snapshot, after which the table is taken to be lost
_WARN_AFTER = 5.0  # seconds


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
        self._fanout: Fanout | None = None
        self._last_snapshot = monotonic()
        self._last_logged, self._has_relayed = "", False
        self._receiver = SnapshotReceiver(table)
        self._cache = RelayCache(
            table, lambda: self._listener.peers(Port.SNAPSHOTS), self._rejections
        )
        self._open(table.key if keyed else None)

    def _open(self, key: Key | None) -> None:
        ports, self._key = [Port.SNAPSHOTS, Port.QUERIES], key
        keys = {port: key.for_watching() if key else None for port in ports}
        self.endpoints = plan_endpoints(self._base, ports, self._share, keys, _PORT_FLAG)
        self._listener = listener = Listener(self._rejections, _PORT_FLAG)
        handlers: Handlers = {
            "status": self._cache.on_status,
            "looks": self._cache.on_looks,
            "asset": self._cache.on_asset,
        }
        self._router = RequestRouter(listener, handlers, self._rejections)
        self._publisher = listener.new_socket(zmq.PUB, 1024, queue=2)
        self._capture, tap = listener.new_channel()
        listener.readers[tap] = lambda: self._on_snapshot(tap)
        for endpoint in self.endpoints:
            querying = endpoint.port is Port.QUERIES
            listener.listen(self._router.socket if querying else self._publisher, endpoint)
        self._poller = zmq.Poller()
        for socket in listener.readers:
            self._poller.register(socket, zmq.POLLIN)

    def close(self) -> None:
        self._stop_fanout()
        self._listener.close()
        self._receiver.close()
        self._cache.client.close()

    def serve(self, stop: Event, send_heartbeat: Callable[[], None] = lambda: None) -> None:
        while not stop.is_set():
            send_heartbeat()
            end = monotonic() + _TICK
            self._check_table()
            self._router.queue.begin_tick()
            self._listener.enforce_quotas()
            while (left := end - monotonic()) > 0:
                ready = self._poller.poll(2 if self._cache.is_waiting else math.ceil(1000 * left))
                if sum(self._listener.readers[socket]() for socket, _ in ready):
                    time.sleep(0.001)  # a flood is read in batches
                self._router.answer(until=end + _TICK)
                self._require_key_if_table_does()
                self._cache.read_answers()

    def _on_snapshot(self, tap: Socket) -> bool:
        tap.recv(copy=False)
        self._last_snapshot = monotonic()
        return False

    def _check_table(self) -> None:
        """Start forwarding snapshots when the table sends them, and stop when it is silent."""
        line, now = self._receiver.connection, monotonic()
        if self._fanout and now - self._last_snapshot > _SILENCE:
            self._stop_fanout()
            self._log(f"the table at {self._table} has gone silent; still trying")
        if self._fanout is None and line.poll(zmq.POLLIN):
            self._require_key_if_table_does()
            self._fanout = Fanout(line.socket, self._publisher, self._capture)
            self._last_snapshot = now
            self._log(f"relaying the table at {self._table}")
            self._has_relayed = True
        elif line.refusal and not self._has_relayed:
            raise Rejected(line.refusal)  # fatal only at the start; later the relay retries
        elif line.refusal:
            self._log(line.refusal)
        elif not self._last_logged and now - self._last_snapshot > _WARN_AFTER:
            self._log(f"{no_server(self._table)} (still trying)")

    def _require_key_if_table_does(self) -> None:
        """If the table requires a key to watch, reopen the relay's ports with that key."""
        if self._key is None and (
            self._receiver.connection.keyed or self._cache.client.connection.keyed
        ):
            self._stop_fanout()
            self._cache.pending.clear()
            self._listener.close()
            self._open(self._table.key)
            log.info("the table needs a key to watch, and so does this relay")

    def _stop_fanout(self) -> None:
        if self._fanout:
            self._fanout.close()
            self._fanout = None

    def _log(self, message: str) -> None:
        if message != self._last_logged:
            self._last_logged = message
            log.info("%s", message)


def run_relay(
    table: Address,
    base: int,
    share: str | None,
    network: NetworkConfig,
    stop: Event,
    send_heartbeat: Callable[[], None],
) -> None:
    """Relay `table` on the ports from `base` until `stop` is set."""
    if table.key is None and network.watching_needs_key:
        table = replace(table, key=network.stored_key())
    with closing(Relay(table, base, share, network.watching_needs_key)) as relay:
        log_how_to_join(relay.endpoints, can_play=False)
        if not share:
            log.info("only this machine can watch; add --share")
        relay.serve(stop, send_heartbeat)
