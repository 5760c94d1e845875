"""A client's connection to one port of a table, which reconnects by itself."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._net.address import Address, Port, Socket, connect, is_host
from shieldwall._net.handshake import Access, Rejected, probe_access
from shieldwall._protocol.timing import CONNECTION_TIMEOUT

_PROBE_RETRY = 0.3  # seconds before a server that did not answer is probed again
_REJECTED_RETRY = 2.0  # the same, after a rejection
_POLL_SLICE = 0.02  # seconds between checks of the probe during a long wait


class Connection:
    """A socket that is replaced when it fails. No call blocks for longer than it is asked to."""

    def __init__(self, address: Address, port: Port, make: Callable[[], Socket]) -> None:
        if not is_host(address.host):
            raise UserError(f"{address.host!r} is not a host name or an IP address")
        self._address, self._port, self._make = address, port, make
        self.socket = make()
        self.refusal = ""  # the reason, while the server rejects the connection
        self.keyed = False  # whether the connection is authenticated with a key
        self._probe: Future[Access | None] | None = None
        self._due = -math.inf  # when to reconnect, unless there is traffic before then
        self._maintain()

    def close(self) -> None:
        self.socket.close()

    def poll(self, event: int, seconds: float = 0.0) -> bool:
        """Return whether the ZeroMQ `event` occurs within `seconds`. A rejection ends the wait."""
        end = monotonic() + seconds
        while not self.socket.poll(math.ceil(1000 * min(seconds, _POLL_SLICE)), event):
            self._maintain()
            if (seconds := end - monotonic()) <= 0:
                return False
            if self.refusal:
                time.sleep(min(seconds, _POLL_SLICE))
                return False
        self._due, self._probe, self.refusal = monotonic() + CONNECTION_TIMEOUT, None, ""
        return True

    def renew(self) -> None:
        """Discard the socket with its queued messages, and reconnect."""
        self.socket.close(0)
        self.socket, self._due = self._make(), -math.inf
        self._maintain()

    def _maintain(self) -> None:
        # A socket never reconnects after an oversize message or a failed handshake, and one that
        # only listens does not notice a peer that has vanished.
        now = monotonic()
        if self._probe and self._probe.done():
            probe, self._probe = self._probe, None
            try:
                access, self.refusal, self._due = probe.result(), "", now + _PROBE_RETRY
            except Rejected as refusal:
                access, self.refusal, self._due = None, str(refusal), now + _REJECTED_RETRY
            if access:
                self._connect(access)
        elif now >= self._due and self._address.is_local:
            self._connect(Access(self._address, None))
        elif now >= self._due and not self._probe:
            self._probe = Future()
            threading.Thread(target=self._run_probe, args=[self._probe], daemon=True).start()

    def _run_probe(self, result: Future[Access | None]) -> None:
        try:
            result.set_result(probe_access(self._address, self._port))
        except Exception as error:
            result.set_exception(error)

    def _connect(self, access: Access) -> None:
        self.socket.close(0)
        self.socket = socket = self._make()
        if not self._address.is_local:
            # By default TCP retransmits for minutes, and then delivers stale data.
            socket.tcp_maxrt = socket.connect_timeout = round(1000 * CONNECTION_TIMEOUT)
            socket.reconnect_ivl_max = 1000
        connect(socket, access.address, self._port, access.key)
        self.keyed, self._due = access.key is not None, monotonic() + CONNECTION_TIMEOUT
