"""Sends the display's heartbeats while the operating system holds up its main loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from shieldwall._base.clock import monotonic

_PERIOD = 0.2  # seconds


class Keepalive:
    """A thread that sends heartbeats only during a call that may block, and only for so long."""

    def __init__(self, send_heartbeat: Callable[[], None]) -> None:
        self._send_heartbeat = send_heartbeat
        self._until = -math.inf
        self._closed = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """Keep the heartbeat going for the first `seconds` of the `with` block."""
        self._until = monotonic() + seconds
        try:
            yield
        finally:
            self._until = -math.inf

    def _run(self) -> None:
        while not self._closed.wait(_PERIOD):
            if monotonic() < self._until:
                self._send_heartbeat()
