"""Frame pacing: when to draw, and for which moment. Times are seconds on the monotonic clock.

With vertical sync, a frame is drawn for the next refresh. The table's display waits for a new
snapshot until the last moment at which it can still meet that refresh. Without vertical sync, it
draws each snapshot as it arrives.
"""

import math
from collections import deque
from collections.abc import Callable
from itertools import count, cycle, pairwise
from statistics import median
from typing import Protocol

from shieldwall._base import clock
from shieldwall._protocol.timing import TICK_RATE

_TICK = 1 / TICK_RATE
_MIN_INTERVAL, _MAX_INTERVAL = 0.5 * _TICK, 1.5 * _TICK  # between frames without vertical sync
_PROBE_FRAMES = 12  # drawn one after another, to measure the refresh
_PROBE_PAUSES = 0.0, 0.001, 0.002  # before those frames; only a refresh makes them end evenly
_EVEN = 0.0007  # the most by which an even interval differs from the median
_REVIEW_FRAMES = 60  # after each so many, the refresh is measured again if most did not fit it
_MIN_RATE, _MAX_RATE = 20, 250  # Hz; any other refresh is treated as no vertical sync
_BLOCKED = 0.001  # a swap that takes longer than this may have waited for a refresh
_MIN_MARGIN, _MAX_MARGIN = 0.002, 0.008  # kept between the end of drawing and the refresh
_MARGIN_STEP = 0.001  # added for a refresh that a busy machine, or a compositor, made it miss
_MARGIN_DECAY = 0.001 / 20  # per second
_SHIFT_SNAPSHOTS = 12  # between two requests to shift the server's ticks
_ARRIVAL_MARGIN = 0.0015  # by which a snapshot should arrive before drawing must begin
_LOCK_RANGE = 0.004  # how far the refresh rate may be from a multiple of the tick rate


class Screen(Protocol):
    """What the frame loop needs of a window."""

    def send_input(self) -> None: ...

    def receive(self, seconds: float) -> bool:
        """Wait for at most `seconds`, and return whether a new snapshot has come."""

    def render(self, shown_at: float) -> None:
        """Draw the table as it will be at `shown_at`, and wait until the GPU has finished."""

    def present(self) -> None:
        """Swap the buffers, and wait until the swap has happened."""

    def shift_ticks(self, seconds: float, early: bool) -> None:
        """Ask the server to move its ticks by `seconds`, later if positive.

        With `early`, a tick may begin as soon as a sensor's frame has come.
        """


class Refresh:
    """Measures a monitor's refresh from the ends of swaps, and follows it by a phase-locked loop.

    A driver may ignore the request for vertical sync, and a window may move to another monitor.
    """

    def __init__(self) -> None:
        self.period: float | None = None  # None without vertical sync
        self.is_probing = True
        self._last = 0.0  # the time of a recent refresh
        self._swaps: list[tuple[float, float]] = []  # while probing: when each began and ended
        self._swap_time = 0.0  # the median, in the last probe
        self._misfits: list[bool] = []

    def after(self, moment: float) -> float:
        """Return the earliest time at which a frame that is finished at `moment` can be shown."""
        if self.period is None:
            return moment
        return self._last + max(math.ceil((moment - self._last) / self.period), 1) * self.period

    def add_swap(self, began: float, ended: float) -> None:
        if self.is_probing:
            self._swaps.append((began, ended))
            if len(self._swaps) == _PROBE_FRAMES:
                self._swap_time = median(end - start for start, end in self._swaps)
                if self._swap_time > _BLOCKED:
                    self.period, self._last = _even_interval([end for _, end in self._swaps]), ended
                self.is_probing, self._swaps = False, []
            return
        if self.period is None:
            self._misfits.append(abs(ended - began - self._swap_time) > _BLOCKED)
        else:
            self._misfits.append(abs(ended - self.after(began)) > self.period / 8)
            self._follow(ended, self.period)
        if len(self._misfits) == _REVIEW_FRAMES:
            if sum(self._misfits) > _REVIEW_FRAMES / 3:
                self.period, self.is_probing = None, True
            self._misfits = []

    def _follow(self, ended: float, period: float) -> None:
        refreshes = max(round((ended - self._last) / period), 1)
        error = ended - self._last - refreshes * period
        correction = 0.2 * min(max(error, -period / 16), period / 16)  # a late wake-up says little
        self._last += refreshes * period + correction
        self.period = period + 0.05 * correction / refreshes


def _even_interval(times: list[float]) -> float | None:
    """Return the interval of `times` if most are evenly spaced at a monitor's rate, or None."""
    intervals = [b - a for a, b in pairwise(times)]
    typical = median(intervals)
    even = [interval for interval in intervals if abs(interval - typical) < _EVEN]
    if len(even) > len(intervals) / 2 and 1 / _MAX_RATE < typical < 1 / _MIN_RATE:
        return sum(even) / len(even)
    return None


class FrameLoop:
    """Takes a screen through its frames: send input, wait for a snapshot, draw, present."""

    def __init__(
        self,
        screen: Screen,
        is_live: bool,
        may_sync: bool,
        now: Callable[[], float] = clock.monotonic,
        sleep_until: Callable[[float], None] = clock.sleep_until,
    ) -> None:
        """A screen that `is_live` shows each snapshot at once; any other has a jitter buffer."""
        self._screen, self._is_live, self._may_sync = screen, is_live, may_sync
        self._now, self._sleep_until = now, sleep_until
        self.refresh = Refresh()
        self._metronome = clock.TickClock(TICK_RATE, catch_up=1, now=now())
        self._began = -math.inf  # when the last frame's drawing began
        self._pauses, self._frames = cycle(_PROBE_PAUSES), count()
        self._draw_times = deque([0.0], maxlen=60)
        self._margin = _MIN_MARGIN
        self._lateness: list[float] = []  # of each snapshot, against the last moment to draw

    def show_frame(self) -> None:
        durations = sorted(self._draw_times)
        typical, long = durations[len(durations) // 2], durations[len(durations) * 95 // 100]
        if period := self.refresh.period:
            self._wait_with_sync(period, budget=long + self._margin)
        else:
            self._wait_without_sync()
        self._began = self._now()
        shown_at = self.refresh.after(self._began + typical)
        self._screen.render(shown_at)
        submitted = self._now()
        self._screen.present()
        presented = self._now()
        self._draw_times.append(submitted - self._began)
        if self._may_sync:
            self.refresh.add_swap(submitted, presented)
        if period:
            missed = presented > shown_at + period / 2
            avoidable = submitted - shown_at < _MAX_MARGIN - self._margin
            change = _MARGIN_STEP if missed and avoidable else -_MARGIN_DECAY * period
            self._margin = min(max(self._margin + change, _MIN_MARGIN), _MAX_MARGIN)

    def _wait_with_sync(self, period: float, budget: float) -> None:
        """Wait for a new snapshot, but not beyond `budget` seconds before the next refresh."""
        screen = self._screen
        screen.send_input()
        came_too_late = screen.receive(0)  # while the last frame was drawn and presented
        if not self._is_live:
            return
        latest = self.refresh.after(self._now()) - budget
        if came_too_late:
            self._lateness.append(budget)
        if screen.receive(max(latest - self._now(), 0)):
            self._lateness.append(self._now() - latest)
        if len(self._lateness) >= _SHIFT_SNAPSHOTS:
            lateness, self._lateness = sorted(self._lateness)[-3], []  # two may be outliers
            refreshes = _TICK / period
            in_step = abs(refreshes - round(refreshes)) < _LOCK_RANGE * refreshes
            can_lock = in_step and budget + _ARRIVAL_MARGIN < period
            seconds = -lateness - _ARRIVAL_MARGIN if can_lock else 0.0
            screen.shift_ticks(seconds, early=refreshes > 1 + _LOCK_RANGE)

    def _wait_without_sync(self) -> None:
        if self._may_sync and self.refresh.is_probing:
            start = end = self._now() + next(self._pauses)
        elif self._is_live:
            start, end = self._began + _MIN_INTERVAL, self._began + _MAX_INTERVAL
            if next(self._frames) % _SHIFT_SNAPSHOTS == 0:
                self._screen.shift_ticks(0.0, early=True)
        else:
            self._metronome.beat(self._now())
            start = end = self._metronome.deadline
        self._sleep_until(start)
        self._screen.send_input()
        self._screen.receive(max(end - self._now(), 0))
