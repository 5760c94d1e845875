"""The ball search: notices a ball that is getting nowhere."""

from dataclasses import dataclass

from shieldwall_server.api import ticks

from .._physics.parts import Marble

# A ball is stuck when it stays within a distance for a time: at rest, rattling, or penned in.
_PENS = ((12.0, ticks(2.5)), (70.0, ticks(8)), (220.0, ticks(25)))


@dataclass
class _Watch:
    anchors: list[tuple[complex, int]]  # for each pen: where the ball was, and when
    strikes: int = 0


class BallSearch:
    def __init__(self) -> None:
        self._watches: dict[Marble, _Watch] = {}

    def stuck(self, balls: list[Marble], tick: int) -> list[tuple[Marble, int]]:
        """Those found stuck on this tick, and how often since each last got well away.

        `balls` are those that should be moving; any other is forgotten.
        """
        found = []
        self._watches = {
            ball: self._watches.get(ball) or _Watch([(ball.at, tick)] * len(_PENS))
            for ball in balls
        }
        for ball, watch in self._watches.items():
            overdue = False
            for index, (distance, patience) in enumerate(_PENS):
                anchor, since = watch.anchors[index]
                if abs(ball.at - anchor) > distance:
                    watch.anchors[index] = ball.at, tick
                    if index == len(_PENS) - 1:
                        watch.strikes = 0
                elif tick - since >= patience:
                    watch.anchors[index], overdue = (anchor, tick), True
            if overdue:
                watch.strikes += 1
                found.append((ball, watch.strikes))
        return found
