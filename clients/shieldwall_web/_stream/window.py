"""Flow control for one browser, so that a slow link gets fewer snapshots and never a queue."""

import math
from collections import deque

from shieldwall._base.errors import BadMessage

_MAX_WINDOW = 20  # messages: 60 a second over a round trip of 200 ms, with delayed acks
_MAX_QUEUEING = 0.04  # seconds that a message may wait behind others


class SendWindow:
    """A delay-based sliding window, as in TCP Vegas.

    It grows when a message that filled it was not delayed, and halves when any message was.
    """

    def __init__(self) -> None:
        self._size, self._acknowledged = 2, 0
        # Each message that is under way: when it was sent, and how many were ahead of it then
        self._sent: deque[tuple[float, int]] = deque()
        self._least_trip = math.inf

    @property
    def has_room(self) -> bool:
        return len(self._sent) < self._size

    def on_send(self, now: float) -> None:
        self._sent.append((now, len(self._sent)))

    def on_ack(self, count: int, time: float) -> None:
        """Note that the browser has read `count` messages. `time` leaves out its own delay."""
        if not 0 < count - self._acknowledged <= len(self._sent):
            raise BadMessage("it acknowledges a message that was not sent")
        for _ in range(count - self._acknowledged):
            sent_at, ahead = self._sent.popleft()
        self._acknowledged, trip = count, time - sent_at
        # A message that was alone shows the link's own delay, which may have grown.
        self._least_trip = min(self._least_trip, trip) if ahead else trip
        if trip > self._least_trip + _MAX_QUEUEING:
            self._size = max(self._size // 2, 1)
        elif ahead + 1 >= self._size:
            self._size = min(self._size + 1, _MAX_WINDOW)
