"""Plays a file at the speed at which it was recorded."""

from collections.abc import Callable

from shieldwall._base.clock import monotonic

Wait = Callable[[float], bool]  # like Event.wait: sleeps that many seconds, returns True to stop

_MAX_LAG = 0.25  # seconds; a file that falls further behind does not try to catch up


class Pacer:
    """Delays a file's items until their timestamps. It never delays a live source."""

    def __init__(self, live: bool, wait: Wait) -> None:
        self._live, self._wait, self._began = live, wait, monotonic()

    def wait_until(self, moment: float) -> bool:
        """Wait until `moment` seconds into the source. Return False if stopped."""
        early = 0.0 if self._live else self._began + moment - monotonic()
        if early < -_MAX_LAG:
            self._began -= early
        return not self._wait(max(early, 0))
