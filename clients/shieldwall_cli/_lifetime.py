"""How a service learns that it is time to stop."""

import os
import signal
import threading

SUPERVISED = "SHIELDWALL_SUPERVISED"


def stop_event(seconds: float | None = None) -> threading.Event:
    """Set on Ctrl-C, on SIGTERM, after `seconds`, or when the supervisor is gone."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # Not `stop.set()` here: the interrupted thread may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (
            name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), on_signal)
    if seconds is not None:
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop.set)
        timer.daemon = True
        timer.start()
    if os.environ.pop(SUPERVISED, None):

        def watch() -> None:
            os.read(0, 1)  # the supervisor holds the other end open for as long as it wants us
            stop.set()

        threading.Thread(target=watch, daemon=True).start()
    return stop
