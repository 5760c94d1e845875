"""Decides when a service has crashed or hung, and when to start it again."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from shieldwall_cli._supervisor.child import Child

log = logging.getLogger("shieldwall")
_GRACE = 8.0  # seconds that a service gets to end by itself
_STARTING = 60.0  # seconds that it gets for its first sign of life
_HEAD_START = 0.7  # seconds before a silence is a hang, at which the replacement begins to load
_STEADY = 10.0  # seconds of life after which a failure is a first failure again
_LONGEST_PAUSE = 10.0


class Service:
    def __init__(self, name: str, arguments: Callable[[int], list[str]], patience: float) -> None:
        """`arguments` is told the failures in a row. `patience` seconds of silence are a hang."""
        self.name, self._arguments, self._patience = name, arguments, patience
        self.has_lived = False  # until it has, a failure is the user's to mend
        self._failures = 0
        self._restart_at: float | None = None
        self._understudy: Child | None = None
        self._launch()

    @property
    def pid(self) -> int:
        return self._child.pid

    def tend(self) -> int | None:
        """Call it often. Returns the exit code once the service has ended for good."""
        now, child = time.monotonic(), self._child
        if self._restart_at is not None:
            if now >= self._restart_at:
                self._restart_at = None
                self._launch()
            return None
        self.has_lived |= child.beats > 1
        code = child.exit_code
        left = (self._patience if child.beats > 2 else _STARTING) - child.silence(now)
        failures = 1 if now - child.born > _STEADY else self._failures + 1  # should it fail now
        if code is None and left >= 0:
            self._keep_understudy(wanted=left < _HEAD_START and failures == 1)
            return None
        child.end(0)
        # A signal that asks a lone service to end gives 0 too. Only a closed window means "stop".
        if (code == 0 and self.name == "display") or (code and code > 0 and not self.has_lived):
            return code
        if code is None and child.was_busy:  # it may be only slow, and would be so every time
            self._patience = min(2 * self._patience, _STARTING)
        pause = min(0.25 * (2 ** min(failures - 1, 8) - 1), _LONGEST_PAUSE)
        cause = "hung" if code is None else f"ended ({_describe(code)})"
        log.warning(
            "the %s %s; starting it again%s", self.name, cause, f" in {pause:g} s" * bool(pause)
        )
        self._failures, self._restart_at = failures, now + pause
        return self.tend()

    def stop(self) -> bool:
        """True if it ended well."""
        self._keep_understudy(wanted=False)
        return self._restart_at is not None or self._child.end(_GRACE) == 0

    def _launch(self) -> None:
        self._child = self._understudy or Child([self.name, *self._arguments(self._failures)])
        self._understudy = None
        self._child.begin()

    def _keep_understudy(self, wanted: bool) -> None:
        """Loading takes as long as half the wait for a hang, so the two overlap."""
        if wanted and not self._understudy:
            with suppress(OSError):  # the service may yet come back by itself
                self._understudy = Child([self.name, *self._arguments(1)])
        elif self._understudy and not wanted:
            self._understudy.end(0)
            self._understudy = None


def _describe(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit code {code}"
