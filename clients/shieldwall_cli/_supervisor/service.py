"""Decides when a service has crashed or hung, and when to start it again."""

import logging
import signal
from collections.abc import Callable
from contextlib import suppress

from shieldwall._base.clock import monotonic
from shieldwall._config.schema import KEPT_CONFIG
from shieldwall_cli._supervisor.child import Child

log = logging.getLogger("shieldwall")
_STARTED_AFTER = 3  # heartbeats; the first passes of a loop fill caches, and may be slow
# Seconds
_LONG_TIMEOUT = 60.0  # without a heartbeat, while a service starts, compiles or exits
_HANG_TIMEOUT = 2.0  # without a heartbeat, while its loop runs
_STOP_TIMEOUT = 8.0
_REPORT_TIMEOUT = 0.3  # for a hung service to log where it is
_MAX_POLL_GAP = 0.2  # in a longer gap the supervisor was suspended, and perhaps the service too
_STABLE_AFTER = 10.0  # of running, after which earlier failures no longer count
_MAX_BACKOFF = 10.0


class Service:
    """Keeps one service running: a heartbeat watchdog, and restarts with exponential backoff."""

    def __init__(self, name: str, flags: Callable[[int], list[str]], kept_config: str = "") -> None:
        """Start the service. `flags` is called at each start with the failures in a row.

        `kept_config` is TOML that takes the config file's place after a restart has failed.
        """
        self.on_hang: Callable[[bool], None] = lambda while_starting: None
        self._kept_config, self._uses_kept_config = kept_config, False
        self.name, self._flags = name, flags
        self._has_run = False  # a failure before that is a mistake that the user must correct
        self._failures = 0
        self._restart_at: float | None = None
        self._start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_busy(self) -> bool:
        return self._child.is_busy

    def poll(self) -> int | None:
        """Restart the service if needed. Return its exit code if it will not be restarted."""
        now, child = monotonic(), self._child
        if self._restart_at is None:
            self._has_run |= child.heartbeats > 1
            if (code := child.exit_code) is None and not self._has_hung(now):
                return None
            if code is None:
                child.report_hang()
            child.stop(_REPORT_TIMEOUT)
            # SIGTERM to any one service gives 0 too. Only a closed window stops the table.
            if (code == 0 and self.name == "display") or (code and code > 0 and not self._has_run):
                return code
            self._failures = 1 if now - child.started_at > _STABLE_AFTER else self._failures + 1
            backoff = min(0.25 * (2 ** min(self._failures - 1, 8) - 1), _MAX_BACKOFF)
            cause = "hung" if code is None else f"ended ({_describe_exit(code)})"
            when = f" in {backoff:g} s" if backoff else ""
            log.warning("the %s %s; starting it again%s", self.name, cause, when)
            if code is None:
                self.on_hang(child.heartbeats < _STARTED_AFTER)
            failed_to_start = code is not None and code > 0 and child.heartbeats <= 1
            self._uses_kept_config = failed_to_start and bool(self._kept_config)
            if self._uses_kept_config:
                log.warning("the %s will use the config with which the table started", self.name)
            self._restart_at = now + backoff
        if now >= self._restart_at:
            self._start()
        return None

    def stop(self) -> bool:
        """Stop the service, and return whether it ended without an error."""
        return self._restart_at is not None or self._child.stop(_STOP_TIMEOUT) == 0

    def _start(self) -> None:
        environment = {KEPT_CONFIG: self._kept_config} if self._uses_kept_config else {}
        self._child = Child([self.name, *self._flags(self._failures)], environment)
        self._restart_at = None
        self._signs, self._silence, self._polled_at = 0, 0.0, monotonic()

    def _has_hung(self, now: float) -> bool:
        self._silence += min(now - self._polled_at, _MAX_POLL_GAP)
        self._polled_at = now
        child = self._child
        if self._signs != child.signs:
            self._signs, self._silence = child.signs, 0.0
        in_loop = child.heartbeats >= _STARTED_AFTER and not (child.is_exiting or child.is_busy)
        return self._silence > (_HANG_TIMEOUT if in_loop else _LONG_TIMEOUT)


def _describe_exit(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit code {code}"
