"""Spreads long work over ticks, so that it does not stop the table.

Sketch changes its canvas in rounds, normally one in each tick. A round runs in a greenlet (a
coroutine with its own stack). Code that takes time calls `spend` with an estimate of its cost. When
the tick's budget is used up, the round pauses there, and it continues in the next tick. No clock is
read, so a replay pauses at the same places.

Only a round may change the canvas, so a paused round finds it as it left it. Other code may read
the canvas, and must expect it to be half changed.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")
_BUDGET = 3200.0  # estimated microseconds in a tick
_USUAL_LOAD, _LEAST_SHARE = 1500.0, 0.5
_OVERRUN = 300.0  # microseconds by which one piece of work may exceed what is left
_BATCH = 25.0  # microseconds of small items that are counted together


class _Round(greenlet):
    budget = 0.0  # what is left in this tick


def spend(microseconds: float) -> None:
    """Count work that is about to be done. Wait for the next tick first, if this one is full."""
    if isinstance(current := getcurrent(), _Round):
        needed = microseconds - _OVERRUN if microseconds > 2 * _OVERRUN else microseconds / 2
        if current.budget <= needed and current.parent is not None:
            current.parent.switch()
        current.budget -= microseconds


def paced(items: Iterable[T], microseconds: float) -> Iterator[T]:
    """Yield the items, and `spend` that much on each."""
    owed = 0.0
    for item in items:
        if (owed := owed + microseconds) >= _BATCH:
            spend(owed)
            owed = 0.0
        yield item
    if owed:
        spend(owed)


class cached(Generic[T]):
    """A cached property that may pause. In Python 3.11, `cached_property` would hold a lock."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        value = self._compute(instance)
        setattr(instance, self._compute.__name__, value)
        return value


class Rounds:
    """Runs the rounds, one after another. Each begins with the actions that wait for it."""

    def __init__(self) -> None:
        self.waiting: deque[Callable[[], None]] = deque()
        self._round: _Round | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._round or self.waiting)

    def defer(self, action: Callable[..., None], *arguments: object) -> None:
        """Call `action` in the next round, after the actions that were deferred before it."""
        self.waiting.append(partial(action, *arguments))

    def tick(self, work: Callable[[], None], budgets: float = 1.0) -> None:
        """Continue the paused round, or else begin one that ends with `work`."""
        self._resume(work, budgets * _BUDGET)

    def finish(self) -> None:
        """Complete the paused round and all waiting actions now, however long that takes."""
        while self.is_busy:
            self._resume(lambda: None, math.inf)

    def _resume(self, work: Callable[[], None], budget: float) -> None:
        if not self._round:  # a greenlet is true from its start to its end
            self._round = _Round(partial(self._run, work))
        self._round.budget = budget
        self._round.switch()

    def _run(self, work: Callable[[], None]) -> None:
        for _ in paced(range(len(self.waiting)), 50):
            self.waiting.popleft()()
        work()


def share_of_budget(load: float) -> float:
    """Return the share of the budget for a tick that has `load` microseconds of other work."""
    return min(max(1 - (load - _USUAL_LOAD) / _BUDGET, _LEAST_SHARE), 1.0)
