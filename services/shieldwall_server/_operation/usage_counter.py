"""Counts visits, time and matches. It keeps no time of day, position or source."""

import datetime
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from shieldwall._recording.usage import Increment

_VISIT_GAP = 60.0  # seconds without a person's action that end a visit


@dataclass
class _Counts:
    visits: int = 0
    seconds: float = 0.0
    matches: int = 0


class UsageCounter:
    """A visit is people's use of one app. It lasts from their first action to their last."""

    def __init__(self) -> None:
        self._counts: dict[tuple[datetime.date, str], _Counts] = defaultdict(_Counts)
        self._app, self._last_action = "", -math.inf
        self.begin_run()

    def begin_run(self) -> None:
        self._is_over = False
        self._has_players = False  # whether a person has acted in this match

    def add_action(self, app: str, now: float, day: datetime.date) -> None:
        """Count a tick in which a person did something."""
        pause, counts = now - self._last_action, self._counts[day, app]
        if app != self._app or pause > _VISIT_GAP:
            counts.visits += 1
        else:
            counts.seconds += pause
        self._app, self._last_action = app, now
        self._has_players = True

    def add_phase(self, app: str, phase: object, day: datetime.date) -> None:
        """Count a match when the phase changes to "over", if a person took part."""
        if phase == "over" and not self._is_over and self._has_players:
            self._counts[day, app].matches += 1
        self._is_over = phase == "over"
        self._has_players &= not self._is_over

    def take(self) -> list[Increment]:
        """Return what has been counted since the last call."""
        counts, self._counts = self._counts, defaultdict(_Counts)
        return [
            Increment.model_construct(day=day, app=Path(app).stem, **vars(each))
            for (day, app), each in counts.items()
        ]
