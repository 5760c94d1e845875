"""The schedule on which a source's last state is repeated, so that the source does not time out."""

from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Repeater(Generic[T]):
    """Holds the last state of each source, and tells when to repeat it. Any clock can be used.

    A repeat falls due only `slack` intervals after its time. This leaves out a repeat that a new
    state would follow at once, which would make the movement between the two look too fast.
    """

    def __init__(self, interval: float, slack: float = 0.5) -> None:
        self._interval, self._delay = interval, interval * (1 + slack)
        self.held: dict[str, tuple[T, float]] = {}  # by source: its state, and when it was sent

    def hold(self, source: str, state: T, now: float) -> None:
        self.held[source] = state, now

    def due(self, now: float) -> Iterator[tuple[T, float]]:
        """Yield each repeat that has fallen due by `now`, with its time, oldest first."""
        while self.held:
            source, (state, sent) = min(self.held.items(), key=lambda item: item[1][1])
            if sent + self._delay >= now:
                return
            self.hold(source, state, sent + self._interval)
            yield self.held[source]
