"""Flow control for one browser, so that a slow link gets fewer snapshots and never a queue."""

import math
from collections import deque

from shieldwall._base.errors import BadMessage

_MAX_WINDOW = 12  # messages: 60 a second over a round trip of 200 ms
_MAX_QUEUEING = 0.04  # seconds that a message may wait behind others


class SendWindow:
    """A delay-based sliding window, as in TCP Vegas.

    It grows while it is full and round trips stay near their minimum, and halves when they do not.
    """

    def __init__(self) -> None:
        self._size, self._acknowledged = 2, 0
        self._sent: deque[float] = deque()  # the time of each message that is under way
        self._least_trip = math.inf

    @property
    def has_room(self) -> bool:
        return len(self._sent) < self._size

    def on_send(self, now: float) -> None:
        self._sent.append(now)

    def on_ack(self, count: int, now: float) -> None:
        """Note that the browser has read `count` messages since it connected."""
        if not 0 < count - self._acknowledged <= len(self._sent):
            raise BadMessage("it acknowledges a message that was not sent")
        was_full, was_alone = not self.has_room, len(self._sent) == self._size == 1
        for _ in range(count - self._acknowledged):
            trip = now - self._sent.popleft()
        self._acknowledged = count
        # A message that was alone shows the link's own delay, which may have grown.
        self._least_trip = trip if was_alone else min(self._least_trip, trip)
        if trip > self._least_trip + _MAX_QUEUEING:
            self._size = max(self._size // 2, 1)
        elif was_full:
            self._size = min(self._size + 1, _MAX_WINDOW)
