"""Playing a file as fast as it was recorded."""

import time
from threading import Event

_MAX_LAG = 0.25  # seconds; a file that falls further behind its pace gives up the lost time


class Pace:
    """Holds a file to its own times. A live source keeps its own pace."""

    def __init__(self, live: bool, stop: Event) -> None:
        self._live, self._stop, self._began = live, stop, time.monotonic()

    def reach(self, moment: float) -> bool:
        """Waits until that many seconds into the source. False once stopped."""
        early = 0.0 if self._live else self._began + moment - time.monotonic()
        if early < -_MAX_LAG:
            self._began -= early
        return not self._stop.wait(max(early, 0))
