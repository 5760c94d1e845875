"""Copying snapshots to many spectators, outside the interpreter and after the tick."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from uuid import uuid4

import zmq

from shieldwall._net.address import Context, Socket


class Fanout:
    """ZeroMQ's proxy, on a thread to which the sockets belong until it is closed."""

    def __init__(
        self, context: Context, source: Socket, spectators: Socket, capture: Socket | None = None
    ) -> None:
        self._wheel, self._steered = inproc_pair(context, zmq.PAIR, zmq.PAIR)
        sockets = source, spectators, capture, self._steered
        self._thread = Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._wheel.send(b"TERMINATE")
        self._thread.join()
        self._wheel.close(0)
        self._steered.close(0)


def inproc_pair(context: Context, sending: int, receiving: int) -> tuple[Socket, Socket]:
    name, near, far = f"inproc://{uuid4()}", context.socket(sending), context.socket(receiving)
    near.sndhwm = far.rcvhwm = 2
    if receiving == zmq.SUB:
        far.subscribe(b"")
    near.bind(name)
    far.connect(name)
    return near, far


@contextmanager
def courteous_threads() -> Iterator[None]:
    """On Linux, threads that are started meanwhile never take the core from one that wakes them."""
    changed = False
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            changed = True
    try:
        yield
    finally:
        if sys.platform == "linux" and changed:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
