"""A client's connection to one port of a table, which mends itself."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from shieldwall._base.errors import UserError
from shieldwall._net.address import Address, Port, Socket, connect, is_host
from shieldwall._net.handshake import Access, Rejected, probe_access

_SILENCE = 2.0  # seconds, after which a connection is taken to be dead
_KNOCK_AGAIN = 0.3
_REFUSED_AGAIN = 2.0
_SLICE = 0.02  # of a long wait, between two looks at the knock


class Connection:
    """It never blocks for longer than it is asked to. `socket` changes when it connects anew."""

    def __init__(self, address: Address, port: Port, make: Callable[[], Socket]) -> None:
        if not is_host(address.host):
            raise UserError(f"{address.host!r} is not a host name or an IP address")
        self._address, self._port, self._make = address, port, make
        self.socket = make()
        self.refusal = ""  # why the table will not have us, while that is so
        self.keyed = False
        self._knocking: Future[Access | None] | None = None
        self._due = -math.inf  # when to connect anew, unless there is a sign of life
        self._tend()

    def close(self) -> None:
        self.socket.close()

    def poll(self, event: int, seconds: float = 0.0) -> bool:
        """Whether `event` comes, which is the sign of life. A refusal ends the wait."""
        end = time.monotonic() + seconds
        while not self.socket.poll(math.ceil(1000 * min(seconds, _SLICE)), event):
            self._tend()
            if (seconds := end - time.monotonic()) <= 0:
                return False
            if self.refusal:
                time.sleep(min(seconds, _SLICE))
                return False
        self._due, self._knocking, self.refusal = time.monotonic() + _SILENCE, None, ""
        return True

    def renew(self) -> None:
        self.socket.close(0)
        self.socket, self._due = self._make(), -math.inf
        self._tend()

    def _tend(self) -> None:
        # A socket never reconnects after an oversize message or a failed handshake, and one that
        # only listens does not notice a peer that has vanished.
        now = time.monotonic()
        if self._knocking and self._knocking.done():
            knocking, self._knocking = self._knocking, None
            try:
                way_in, self.refusal, self._due = knocking.result(), "", now + _KNOCK_AGAIN
            except Rejected as refusal:
                way_in, self.refusal, self._due = None, str(refusal), now + _REFUSED_AGAIN
            if way_in:
                self._connect(way_in)
        elif now >= self._due and self._address.is_local:
            self._connect(Access(self._address, None))
        elif now >= self._due and not self._knocking:
            self._knocking = Future()
            threading.Thread(target=self._knock, args=[self._knocking], daemon=True).start()

    def _knock(self, result: Future[Access | None]) -> None:
        try:
            result.set_result(probe_access(self._address, self._port))
        except Exception as error:
            result.set_exception(error)

    def _connect(self, way_in: Access) -> None:
        self.socket.close(0)
        self.socket = socket = self._make()
        if not self._address.is_local:
            # Left to itself, TCP takes minutes to give up, and then delivers what is long past.
            socket.tcp_maxrt = socket.connect_timeout = round(1000 * _SILENCE)
            socket.reconnect_ivl_max = 1000
        connect(socket, way_in.address, self._port, way_in.key)
        self.keyed, self._due = way_in.key is not None, time.monotonic() + _SILENCE
