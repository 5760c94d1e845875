"""The ball search, which detects stuck balls."""

from dataclasses import dataclass

from shieldwall_server.api import ticks
from .._physics.ball import SteelBall

# A ball is stuck if it stays within one of these distances for the time given with it.
_LIMITS = ((12.0, ticks(2.5)), (70.0, ticks(8)), (220.0, ticks(25)))


@dataclass
class _Track:
    anchors: list[tuple[complex, int]]  # for each limit: where the ball was, and when
    strikes: int = 0


class BallSearch:
    """Tracks how far each ball has moved."""

    def __init__(self) -> None:
        self._tracks: dict[SteelBall, _Track] = {}

    def stuck(self, balls: list[SteelBall], tick: int) -> list[tuple[SteelBall, int]]:
        """Return the balls found stuck in this tick, each with its count since it last moved far.

        `balls` are those that should be moving; any other is forgotten.
        """
        found = []
        new = {ball: _Track([(ball.at, tick)] * len(_LIMITS)) for ball in balls}
        self._tracks = {ball: self._tracks.get(ball, track) for ball, track in new.items()}
        for ball, track in self._tracks.items():
            overdue = False
            for index, (distance, duration) in enumerate(_LIMITS):
                anchor, since = track.anchors[index]
                if abs(ball.at - anchor) > distance:
                    track.anchors[index] = ball.at, tick
                    if index == len(_LIMITS) - 1:
                        track.strikes = 0
                elif tick - since >= duration:
                    track.anchors[index], overdue = (anchor, tick), True
            if overdue:
                track.strikes += 1
                found.append((ball, track.strikes))
        return found
