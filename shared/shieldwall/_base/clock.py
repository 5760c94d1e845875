"""A fixed-rate clock with absolute deadlines, so that delays do not accumulate."""

import time


class TickClock:
    """Gives the deadline of each tick. After a stall it catches up on at most `catch_up` ticks."""

    def __init__(self, rate: float, catch_up: int, now: float) -> None:
        self._period = 1 / rate
        self._catch_up = catch_up
        self.deadline = now
        self.skipped = 0

    def beat(self, now: float) -> None:
        """Move on to the next deadline, once the present one has been met or missed."""
        self.deadline += self._period
        excess = int((now - self.deadline) / self._period) + 1 - self._catch_up
        if now > self.deadline and excess > 0:
            self.skipped += excess
            self.deadline += excess * self._period


def sleep_until(deadline: float) -> None:
    if (left := deadline - time.monotonic()) > 0:
        time.sleep(left)
