"""Measures tick timing, latency and traffic for `shieldwall status`."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.errors import Rejections
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE

_LATE = 0.002  # seconds; a tick that starts this long after its deadline is late
_RECENT = 2 * TICK_RATE  # ticks over which rates and means are taken
_WINDOW = 10 * TICK_RATE  # ticks over which percentiles are taken
_MAX_LATENCY = 10.0  # seconds; a frame that seems older was stamped by another clock


class Metrics:
    def __init__(self) -> None:
        self._started = monotonic()
        self._ticks: deque[tuple[float, float, list[str]]] = deque(maxlen=_RECENT)
        self._durations: deque[float] = deque(maxlen=_WINDOW)
        self._latencies: deque[tuple[int, float]] = deque(maxlen=_WINDOW)  # tick, seconds
        self._count = self._late = 0

    def add_tick(self, deadline: float, began: float, frames: list[Frame]) -> None:
        """Record a tick that has just ended, and the frames that it accepted."""
        duration, now = monotonic() - began, wall_clock()
        self._count += 1
        self._late += began - deadline > _LATE
        self._ticks.append((began, duration, [frame.source for frame in frames]))
        self._durations.append(duration)
        for frame in frames:
            # Only this machine's sources, whose names have no @, read the same clock as we do.
            if 0 <= now - frame.time < _MAX_LATENCY and "@" not in frame.source:
                self._latencies.append((self._count, now - frame.time))

    def source_rates(self) -> dict[str, float]:
        frames = Counter(name for _, _, names in list(self._ticks)[1:] for name in names)
        return {name: round(count / self._span, 1) for name, count in frames.items()}

    def status(self) -> dict[str, Any]:
        ticks = self._ticks
        latencies = [seconds for tick, seconds in self._latencies if tick > self._count - _WINDOW]
        return {
            "uptime": round(monotonic() - self._started, 1),
            "tick_rate": round(max(len(ticks) - 1, 0) / self._span, 2),
            "tick_ms": round(
                1000 * sum(duration for _, duration, _ in ticks) / max(len(ticks), 1), 3
            ),
            "tick_p99_ms": _percentile_ms(self._durations, 99) or 0.0,
            "late_ticks": self._late,
            "late_share": round(self._late / max(self._count, 1), 6),
            "latency_ms": _percentile_ms(latencies, 50),
            "latency_p99_ms": _percentile_ms(latencies, 99),
        }

    @property
    def _span(self) -> float:
        return (self._ticks[-1][0] - self._ticks[0][0] if self._ticks else 0.0) or 1.0


def traffic_status(displays: list[str], rejections: Rejections) -> dict[str, Any]:
    return {
        "displays": len(displays),
        "display_hosts": dict(Counter(sorted(displays))),
        "rejected": rejections.counts.total(),
        "rejected_by_kind": dict(rejections.counts),
        "last_rejection": rejections.last,
    }


def _percentile_ms(seconds: Iterable[float], percent: int) -> float | None:
    ordered = sorted(seconds)
    return round(1000 * ordered[len(ordered) * percent // 100], 3) if ordered else None
