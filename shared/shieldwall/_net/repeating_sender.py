"""A frame sender that keeps its sources alive from a background thread."""

import math
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count

from shieldwall._base.clock import monotonic
from shieldwall._base.repeater import Repeater
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import FrameSender
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import LIVE_REPEAT_INTERVAL


class RepeatingSender:
    """Numbers and sends frames, and repeats each source's last one for up to `max_age` seconds."""

    def __init__(self, sender: FrameSender, max_age: float = math.inf) -> None:
        self._sender, self._max_age = sender, max_age
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._seqs: defaultdict[str, count[int]] = defaultdict(count)
        self._repeater = Repeater[tuple[Frame, float]](LIVE_REPEAT_INTERVAL)
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    def send(self, frame: Frame) -> bool:
        """Return whether the frame was sent. Raises `Rejected` if the server rejects us."""
        with self._lock:
            now = monotonic()
            self._repeater.hold(frame.source, (frame, now), now)
            return self._send_numbered(frame)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._sender.close()

    def _send_numbered(self, frame: Frame) -> bool:
        return self._sender.send(replace(frame, seq=next(self._seqs[frame.source])))

    def _repeat(self) -> None:
        while not self._closed.wait(LIVE_REPEAT_INTERVAL / 2):
            with self._lock, suppress(Rejected):  # the next call of `send` raises it again
                now = monotonic()
                # After a stall several repeats of one frame are due, and one is enough.
                for frame, first_sent in dict(self._repeater.due(now)):
                    if (age := now - first_sent) < self._max_age:
                        self._send_numbered(replace(frame, time=frame.time + age))
