"""Chooses the app with which a server starts again after it has failed."""

import logging
import math

from shieldwall._base.clock import monotonic
from shieldwall._config.app_names import BUILT_IN_LAUNCHER, LAUNCHER
from shieldwall._config.schema import ServerConfig

log = logging.getLogger("shieldwall")
_RESUME_TRIES = 3  # an app that makes the server fail this often in a row is not resumed
_HANG_MEMORY = 3600.0  # seconds; one hang may be the machine's fault, and two in this time are not


class AppChoice:
    """Resumes the app that was running. One that keeps hanging gives way to the launcher."""

    def __init__(self, first: str | None, config: ServerConfig) -> None:
        self._running: str | None = None  # as NAME:SCENE, from the server's latest status
        self._first, self._config = first, config
        self._hung_at: dict[str, float] = {}  # by the app's name
        self._failure: str | None = None  # for the next server's status

    def on_status(self, app: str, scene: str) -> None:
        self._running, self._failure = f"{app}:{scene}", None

    def on_hang(self, while_starting: bool) -> None:
        app = self._running.rpartition(":")[0] if self._running else self._first or self._config.app
        before, self._hung_at[app] = self._hung_at.get(app, -math.inf), monotonic()
        if while_starting or monotonic() - before < _HANG_MEMORY:
            is_launcher = app in (LAUNCHER, BUILT_IN_LAUNCHER, self._config.launcher)
            self._running, self._first = None, BUILT_IN_LAUNCHER if is_launcher else LAUNCHER
            self._failure = f"{app} hung, so the table is back at the launcher"
            log.error("%s", self._failure)

    def flags(self, failures: int) -> dict[str, str | None]:
        """Return the flags of the next server, after that many failures in a row."""
        resumed = self._running if 0 < failures <= _RESUME_TRIES else None
        return {"app": resumed or self._first, "failure": self._failure}
