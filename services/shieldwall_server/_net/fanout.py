"""Copies snapshots to many spectators on a thread that does not hold Python's GIL."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from uuid import uuid4

import zmq

from shieldwall._net.address import Context, Socket


class Fanout:
    """A ZeroMQ proxy thread. No other thread may use its sockets until it is closed."""

    def __init__(self, source: Socket, spectators: Socket, capture: Socket | None = None) -> None:
        self._control, self._proxy_control = inproc_pair(spectators.context, zmq.PAIR, zmq.PAIR)
        sockets = source, spectators, capture, self._proxy_control
        self._thread = Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._control.send(b"TERMINATE")
        self._thread.join()
        self._control.close(0)
        self._proxy_control.close(0)


def inproc_pair(context: Context, sending: int, receiving: int) -> tuple[Socket, Socket]:
    sender, receiver = context.socket(sending), context.socket(receiving)
    sender.sndhwm = receiver.rcvhwm = 2
    if receiving == zmq.SUB:
        receiver.subscribe(b"")
    sender.bind(name := f"inproc://{uuid4()}")
    receiver.connect(name)
    return sender, receiver


@contextmanager
def batch_scheduling() -> Iterator[None]:
    """On Linux, start this block's threads with SCHED_BATCH, so they never preempt the tick."""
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
