"""Timers and animations, counted in ticks."""

import heapq
import math
from collections.abc import Callable
from itertools import count
from typing import Any, Literal

from shieldwall._config.settings import suggest
from shieldwall_server._physics.entity import Entity

Curve = Literal["linear", "in", "out", "smooth", "spring"]
_CURVES: dict[Curve, Callable[[float], float]] = {
    "linear": lambda t: t,
    "in": lambda t: t**3,
    "out": lambda t: 1 - (1 - t) ** 3,
    "smooth": lambda t: t * t * (3 - 2 * t),
    "spring": lambda t: 1 - (1 - t) ** 4 * math.cos(2.5 * math.pi * t),
}


def ease(share: float, curve: Curve = "smooth") -> float:
    """Return the progress of a motion after `share` of its time. `share` is clamped to 0 to 1."""
    if curve not in _CURVES:
        raise ValueError(f"{curve!r} is no curve; {suggest(curve, _CURVES)}")
    return _CURVES[curve](min(max(share, 0.0), 1.0))


class Timer:
    """A call that is waiting, or an animation that is running."""

    def __init__(self) -> None:
        self.active = True  # until it has finished or is cancelled

    def cancel(self) -> None:
        self.active = False


class Timers:
    """The timers of one world. Those that are due in the same tick run in the order of creation."""

    def __init__(self) -> None:
        self._tick = 0
        self._order = count()
        self._queue: list[tuple[int, int, Timer, Callable[[], object]]] = []  # a heap
        self._animating: dict[tuple[Entity, str], Timer] = {}  # by entity and attribute

    def after(self, ticks: int, call: Callable[[], object]) -> Timer:
        timer = Timer()

        def finish() -> None:
            timer.active = False
            call()

        self._schedule(_whole(ticks), timer, finish)
        return timer

    def animate(self, entity: Entity, ticks: int, curve: Curve, goals: dict[str, Any]) -> Timer:
        """Move attributes to their goals. A later animation of the same attribute takes it over."""
        timer, began, ticks = Timer(), self._tick, _whole(ticks)
        starts = {name: getattr(entity, name) for name in goals}
        self._animating.update({(entity, name): timer for name in goals})

        def step() -> None:
            share = (self._tick - began) / ticks
            for name, goal in goals.items():
                if self._animating.get((entity, name)) is timer:
                    value = _between(name, starts[name], goal, ease(share, curve))
                    setattr(entity, name, goal if share >= 1 else value)
            timer.active = share < 1 and entity.alive
            self._schedule(1, timer, step)

        self._schedule(1, timer, step)
        return timer

    def run(self, tick: int) -> None:
        self._tick = tick
        while self._queue and self._queue[0][0] <= tick:
            _, _, timer, call = heapq.heappop(self._queue)
            if timer.active:
                call()
        self._animating = {key: timer for key, timer in self._animating.items() if timer.active}

    def _schedule(self, ticks: int, timer: Timer, call: Callable[[], object]) -> None:
        heapq.heappush(self._queue, (self._tick + ticks, next(self._order), timer, call))


def _whole(ticks: int) -> int:
    """Return a delay of at least one tick."""
    if ticks % 1 or ticks < 0:
        raise ValueError(f"{ticks} is not a whole number of ticks; for seconds, use ticks(seconds)")
    return max(int(ticks), 1)


def _between(name: str, start: Any, goal: Any, share: float) -> Any:
    if name == "angle":
        return start + (goal - start) * share
    if name == "tint":
        channels = zip((*start, 255)[:4], (*goal, 255)[:4], strict=True)
        return tuple(min(max(round(a + (b - a) * share), 0), 255) for a, b in channels)
    return tuple(a + (b - a) * share for a, b in zip(start, goal, strict=True))
