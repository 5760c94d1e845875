"""How a service learns that it is time to stop, and shows that it has not hung."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

SUPERVISED = "SHIELDWALL_SUPERVISED"
ON_CUE = "cue"  # as its value: wait for a byte on standard input before beginning
HEARTBEAT = "SHIELDWALL_HEARTBEAT"  # a file to touch, for a container's health check
_BEAT = 0.1  # seconds


class _Stop(threading.Event):
    """Every service's main loop keeps asking whether to stop, so each asking is a sign of life."""

    def __init__(self, pipe: int | None, file: str | None) -> None:
        super().__init__()
        self._pipe, self._file = pipe, file
        self._next_beat = 0.0

    def is_set(self) -> bool:
        self._beat()
        return super().is_set()

    def wait(self, timeout: float | None = None) -> bool:
        end = time.monotonic() + (threading.TIMEOUT_MAX if timeout is None else timeout)
        while not self.is_set() and (left := end - time.monotonic()) > 0:
            super().wait(min(left, 2 * _BEAT))
        return super().is_set()

    def _beat(self) -> None:
        now = time.monotonic()
        if now < self._next_beat or threading.current_thread() is not threading.main_thread():
            return
        self._next_beat = now + _BEAT
        with suppress(OSError):
            if self._pipe is not None:
                os.write(self._pipe, b".")
            if self._file:
                Path(self._file).touch()


def stop_event(seconds: float | None = None) -> threading.Event:
    """Set on Ctrl-C, on SIGTERM, after `seconds`, or when the supervisor is gone."""
    pipe = None
    if supervised := os.environ.pop(SUPERVISED, None):
        if supervised == ON_CUE and not os.read(0, 1):
            sys.exit(0)  # we were not needed after all
        # The supervisor hears our beats on standard output. What an app prints goes to the log.
        pipe = os.dup(1)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
    stop = _Stop(pipe, os.environ.pop(HEARTBEAT, None))

    def on_signal(*_: object) -> None:
        # Not `stop.set()` here: the interrupted thread may hold the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, on_signal)
    if seconds is not None:
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop.set)
        timer.daemon = True
        timer.start()
    if pipe is not None:
        threading.Thread(target=_follow_supervisor, args=[stop], daemon=True).start()
    return stop


def _follow_supervisor(stop: threading.Event) -> None:
    os.read(0, 1)  # the supervisor holds the other end open for as long as it wants us
    stop.set()
    time.sleep(10)
    os._exit(1)  # we have hung, and there may be nobody left to kill us
