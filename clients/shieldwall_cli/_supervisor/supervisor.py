"""Supervises the services of one table, and follows the server's status."""

import logging
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from threading import Event

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol.wire import Fields
from shieldwall_cli._common.lifetime import Heartbeat
from shieldwall_cli._supervisor.app_choice import AppChoice
from shieldwall_cli._supervisor.service import Service

log = logging.getLogger("shieldwall")
_POLL_PERIOD, _STATUS_PERIOD = 0.05, 0.25  # seconds
_PROGRESS_PERIOD = 10.0  # seconds between progress lines while nothing changes


class Supervisor(ExitStack):
    """Runs services. It stops them in reverse order, so that a screenshot shows a live table."""

    def __init__(
        self, client: RequestClient, stop: Event, choice: AppChoice, kept_config: str
    ) -> None:
        super().__init__()
        self._choice, self._kept_config = choice, kept_config
        self._client, self._stop, self._heartbeat = client, stop, Heartbeat()
        self._services: dict[str, Service] = {}
        self._requested_at = self._logged_at = -math.inf
        self._last_progress = ""
        self.server_has_answered = self.logs_progress = self.failed = False

    def start(self, name: str, flags: Callable[[int], list[str]]) -> None:
        service = self._services[name] = Service(name, flags, self._kept_config)
        if name == "server":
            service.on_hang = self._choice.on_hang

        def stop() -> None:
            self.failed |= not service.stop()

        self.callback(stop)

    @property
    def server_is_compiling(self) -> bool:
        return self._services["server"].is_busy

    def run_until(self, condition: Callable[[], bool]) -> bool:
        """Supervise until `condition` holds. Return False if the table must stop before that."""
        while not condition():
            ended = any(service.poll() is not None for service in self._services.values())
            if ended or self._stop.wait(_POLL_PERIOD):
                return False
            self._heartbeat.send()
            self._poll_status(monotonic())
        return True

    def _poll_status(self, now: float) -> None:
        period = _STATUS_PERIOD if self.server_has_answered else _POLL_PERIOD
        if now - self._requested_at > period:
            self._requested_at = now
            self._client.send("status", {})
        with suppress(BadMessage):  # another program has the port
            while (status := self._client.receive()) is not None:
                # Another table may be answering on these ports. A venv on Windows hides the pid.
                if status.get("pid") == self._services["server"].pid or sys.platform == "win32":
                    self.server_has_answered = True
                    self._choice.on_status(status["app"], status["scene"])
                    if self.logs_progress:
                        self._log_progress(status, now)

    def _log_progress(self, status: Fields, now: float) -> None:
        state = status["status"]
        winner = f"{state['winner']} wins" if state.get("winner") else ""
        score = " ".join(status["score"].split())
        words = status["app"], "demo" if status["demo"] else "", state.get("phase"), score, winner
        progress = ", ".join(str(word) for word in words if word)
        if progress != self._last_progress or now - self._logged_at > _PROGRESS_PERIOD:
            self._last_progress, self._logged_at = progress, now
            log.info("tick %s: %s", status["tick"], progress)
