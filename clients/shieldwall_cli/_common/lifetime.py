"""How a service learns that it must stop, and how it shows that it has not hung."""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from shieldwall._base.clock import monotonic

# Environment variables
SUPERVISED = "SHIELDWALL_SUPERVISED"  # if set, the service stops when its standard input closes
HEARTBEAT = "SHIELDWALL_HEARTBEAT"  # a file to touch, or "-" to write to standard output

BEAT, BUSY = b".", b"~"  # what is written there
HUNG = b"?"  # from the supervisor: log where the main thread is, and end

_HEARTBEAT_PERIOD = 0.1  # seconds
_CALLS_SHOWN = 6
_WATCHDOG_POLLS, _WATCHDOG_PERIOD = 20, 1.0  # without a heartbeat; seconds between them
_STOP_TIMEOUT = 10  # seconds that a service gets to stop after its supervisor has gone


class Heartbeat:
    """Tells the supervisor or a container's health check that a service's main loop is running.

    Docker restarts a container that ends, but not one that is unhealthy. So a service that
    touches a file has a watchdog of its own, which ends it if its loop hangs.
    """

    def __init__(self) -> None:
        self._target = os.environ.pop(HEARTBEAT, None)
        self._due = 0.0
        self._silent_polls: int | None = None  # None while the loop is not expected to run
        self.follows_hang = False  # whether the watchdog ended the process before this one
        if self._target == "-":
            # Standard output is kept for heartbeats. What an app prints goes to the log.
            self._pipe = os.dup(1)
            os.dup2(2, 1)
            sys.stdout = sys.stderr
        elif self._target:
            mark = Path(f"{self._target}.hung")
            with suppress(OSError):
                mark.unlink()
                self.follows_hang = True
            threading.Thread(target=self._watch, args=[mark], daemon=True).start()

    def send(self) -> None:
        """Send a heartbeat, unless one was sent just now. Call it in every pass of the loop."""
        if self._target and (now := monotonic()) >= self._due:
            self._due, self._silent_polls = now + _HEARTBEAT_PERIOD, 0
            self._write(BEAT)

    def send_busy(self) -> None:
        """Say that slow work is making progress outside the loop, so that it is not a hang."""
        self._silent_polls = None
        self._write(BUSY)

    def _watch(self, mark: Path) -> None:
        # Polls are counted, and not seconds, so that a suspended machine is not taken for a hang.
        while (self._silent_polls or 0) < _WATCHDOG_POLLS:
            time.sleep(_WATCHDOG_PERIOD)
            if (polls := self._silent_polls) is not None:
                self._silent_polls = polls + 1
        _log_main_thread()
        with suppress(OSError):
            mark.touch()
        os._exit(1)

    def _write(self, sign: bytes) -> None:
        with suppress(OSError):
            if self._target == "-":
                os.write(self._pipe, sign)
            elif self._target:
                Path(self._target).touch()

    def close(self) -> None:
        """Tell the supervisor that the loop has ended, so that a slow exit is not a hang."""
        if self._target == "-":
            os.close(self._pipe)
        self._target = self._silent_polls = None


def stop_event(seconds: float | None = None) -> threading.Event:
    """Return an event that is set on Ctrl-C, SIGTERM, after `seconds`, or by the supervisor."""
    stop = threading.Event()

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
    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=_stop_when_closed, args=[_take_stdin(), stop], daemon=True).start()
    return stop


def _take_stdin() -> int:
    """Return a private descriptor for standard input, and put the null device in its place.

    On Windows, a library that inspects standard input as it loads, as SciPy's do, would wait for
    ever behind a thread that is reading it (numpy issue 24290).
    """
    private = os.dup(0)
    with Path(os.devnull).open("rb") as null:
        os.dup2(null.fileno(), 0)
    return private


def _stop_when_closed(pipe: int, stop: threading.Event) -> None:
    # The supervisor keeps the other end open while the service should run.
    if os.read(pipe, 1) == HUNG:
        _log_main_thread()
    else:
        stop.set()
        time.sleep(_STOP_TIMEOUT)
    os._exit(1)  # the service has hung, and the supervisor may no longer be there to kill it


def _log_main_thread() -> None:
    frame = sys._current_frames()[threading.main_thread().ident or 0]  # noqa: SLF001
    calls = reversed(traceback.extract_stack(frame, _CALLS_SHOWN))
    places = (f"{call.name} ({call.filename}, line {call.lineno})" for call in calls)
    logging.getLogger("shieldwall").error("stuck in %s", ", called by ".join(places))
