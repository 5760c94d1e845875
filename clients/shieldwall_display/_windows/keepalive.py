"""Sends the display's heartbeats while the operating system holds up its main loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from shieldwall._base.clock import monotonic

_PERIOD = 0.2  # seconds
_QUIET = 1.0  # seconds of a block without heartbeats, since the first few tell that the loop runs
_NEVER = 0.0, 0.0


class Keepalive:
    """A thread that sends heartbeats only during a call that may block, and only for so long."""

    def __init__(self, send_heartbeat: Callable[[], None]) -> None:
        self._send_heartbeat = send_heartbeat
        self._span = _NEVER  # in which heartbeats are sent
        self._closed = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """Keep the heartbeat going for the first `seconds` of the `with` block."""
        now = monotonic()
        self._span = now + _QUIET, now + seconds
        try:
            yield
        finally:
            self._span = _NEVER

    def _run(self) -> None:
        while not self._closed.wait(_PERIOD):
            start, end = self._span
            if start < monotonic() < end:
                self._send_heartbeat()
