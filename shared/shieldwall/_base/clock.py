"""The two clocks that every process reads, and a fixed-rate clock with absolute deadlines.

On Windows before Python 3.13, `time.monotonic` and `time.time` advance in steps of 15.6 ms, which
is almost a tick. Use `monotonic` and `wall_clock` in their place.
"""

import ctypes
import sys
import time

_FILETIME_OF_1970 = 116_444_736_000_000_000  # in units of 100 ns since 1601
_MAX_SLEW = 0.006  # the share by which a shift may lengthen or shorten a tick
_MAX_EARLY = 0.5  # ticks; the jitter buffers of other displays must absorb it


def monotonic() -> float:
    """Return the seconds since some fixed moment, for intervals and deadlines."""
    return time.perf_counter()


def wall_clock() -> float:
    """Return the seconds since 1970, for time stamps that another process reads."""
    if sys.platform == "win32":
        filetime = ctypes.c_uint64()
        ctypes.windll.kernel32.GetSystemTimePreciseAsFileTime(ctypes.byref(filetime))
        return (filetime.value - _FILETIME_OF_1970) / 1e7
    return time.time()


class TickClock:
    """Gives the deadline of each tick. After a stall it catches up on at most `catch_up` ticks."""

    def __init__(self, rate: float, catch_up: int, now: float) -> None:
        self._period = 1 / rate
        self._catch_up = catch_up
        self.deadline = now
        self.skipped = 0
        self.shift = 0.0  # seconds by which the deadlines are still to move, a little in each tick
        self._early_beats = 0

    @property
    def earliest(self) -> float:
        """When the next tick may begin, if a sensor's frame is waiting for it."""
        return self.deadline - _MAX_EARLY * self._period if self._early_beats else self.deadline

    def allow_early(self, allowed: bool) -> None:
        """Let the ticks of the next second begin early, or stop that."""
        self._early_beats = round(1 / self._period) if allowed else 0

    def beat(self, now: float, followed_sensor: bool = False) -> None:
        """Move on to the next deadline, once the present one has been met or missed.

        While early ticks follow a sensor, a shift has no use, and is dropped.
        """
        if self._early_beats:
            self._early_beats -= 1
            if followed_sensor:
                self.shift = 0.0
        most = _MAX_SLEW * self._period
        slew = min(max(self.shift, -most), most)
        self.shift -= slew
        self.deadline += self._period + slew
        excess = int((now - self.deadline) / self._period) + 1 - self._catch_up
        if now > self.deadline and excess > 0:
            self.skipped += excess
            self.deadline += excess * self._period


def sleep_until(deadline: float) -> None:
    if (left := deadline - monotonic()) > 0:
        time.sleep(left)
