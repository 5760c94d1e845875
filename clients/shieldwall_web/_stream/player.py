"""A playing browser as a source of the table."""

import time
from contextlib import suppress
from itertools import count

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._geometry.spans import with_spanning_shields
from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import FrameSender
from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.timing import CONNECTION_TIMEOUT
from shieldwall_web._stream.messages import Touches


class Player:
    """Sends a frame for each message of the page, so a page that falls silent lifts its touches."""

    def __init__(self, table: Address, name: str) -> None:
        self._sender = FrameSender(table)
        self._name, self._start, self._seq = name, time.time_ns(), count()
        self._last: Frame | None = None
        self._reached_at = monotonic()

    def is_refused(self, is_table_up: bool) -> bool:
        """Return whether the table takes no touches from this gateway, as a relay never does."""
        try:
            if self._sender.wait_for_server(0) or not is_table_up:
                self._reached_at = monotonic()
        except Rejected:
            return True
        return monotonic() - self._reached_at > CONNECTION_TIMEOUT

    def send(self, touches: Touches, table_mm: tuple[float, float]) -> None:
        fingers = {number: Contact(number, x, y) for number, x, y in touches.fingers}
        before = self._last.contacts if self._last else ()
        contacts, shields = with_spanning_shields(list(fingers.values()), table_mm, before)
        header = self._name, self._start, next(self._seq), wall_clock()
        keys = tuple(dict.fromkeys(touches.keys))
        self._last = Frame(*header, "person", contacts, shields, keys, device=touches.device)
        self._send(self._last)

    def close(self) -> None:
        if self._last:
            header = self._name, self._start, next(self._seq), wall_clock()
            self._send(Frame(*header, device=self._last.device))
        self._sender.close()

    def _send(self, frame: Frame) -> None:
        with suppress(Rejected):
            self._sender.send(frame)
