"""`shieldwall run`: the whole table."""

import logging
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from logging.handlers import MemoryHandler, RotatingFileHandler
from threading import Event
from typing import Annotated

from typer import Exit, Option

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.state_folder import state_folder
from shieldwall._config.schema import Config, load_config
from shieldwall._config.storage_config import MEGABYTE
from shieldwall._net.address import Address
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol import wire
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import Heartbeat, stop_event
from shieldwall_cli._supervisor.service import Service

log = logging.getLogger("shieldwall")
_REPORT_EVERY = 10.0  # seconds, while nothing changes
_LOOK_EVERY = 0.05
_ASK_EVERY = 0.25
_PATIENCE = 1.2  # seconds without a sign of life, after which a service has hung
_LOG_FILES = 4
_RESUME_TRIES = 3  # an app that takes the server down this often in a row is not resumed


def run(
    source: o.Sources = None,
    app: o.AppName = None,
    seed: o.Seed = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    share: o.Share = None,
    fullscreen: o.Fullscreen = False,
    no_display: Annotated[bool, Option("--no-display", help="Open no window.")] = False,
    seconds: o.Seconds = None,
    screenshot: o.Screenshot = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Start the table: sensor, server and display. One that crashes or hangs is started again."""
    stop = stop_event()
    settings = load_config(config)
    address = o.address_of(settings, port)
    windowed = not no_display and _has_screen()
    o.check_screenshot(screenshot)
    if screenshot and not windowed:
        raise UserError("--screenshot needs a display; without a screen, run under xvfb-run")
    common = _flags(port=address.port, config=config)
    # Lines wait in memory until the ports are ours: another table may be writing to the log.
    log.addHandler(log_lines := MemoryHandler(0))
    with RequestClient(address) as asker, _Table(asker, stop) as table:

        def server_flags(failures: int) -> list[str]:
            first = {"seed": seed, "overwrite": overwrite, "resume": resume}
            again = {"resume": True} if failures else first
            playing = table.playing if 0 < failures <= _RESUME_TRIES else None
            return common + _flags(
                journal=True, app=playing or app, record=record, share=share, **again
            )

        def display_flags(_failures: int) -> list[str]:
            # The seconds count from when the window first opens.
            left = None if seconds is None else max(began + seconds - time.monotonic(), 0.5)
            return common + _flags(fullscreen=fullscreen, seconds=left, screenshot=screenshot)

        table.start("server", server_flags)
        table.start("sensor", lambda _: common + _flags(journal=True, source=source))
        if table.tend(until=lambda: table.playing is not None):
            log_lines.setTarget(_log_file(address, settings))
            log_lines.flush()
            began = time.monotonic()
            if windowed:
                table.start("display", display_flags)
            else:
                _explain_no_window(address, no_display, shared=bool(share))
                table.narrates = True
            end = began + (math.inf if windowed or seconds is None else seconds)
            table.tend(until=lambda: time.monotonic() >= end)
    if table.failed:
        raise Exit(1)  # the service has said why


class _Table(ExitStack):
    """The last service to start is the first to go, so a screenshot still shows a live table."""

    def __init__(self, asker: RequestClient, stop: Event) -> None:
        super().__init__()
        self._asker, self._stop, self._heartbeat = asker, stop, Heartbeat()
        self._services: dict[str, Service] = {}
        self._asked = self._told_at = -math.inf
        self._told = ""
        self.playing: str | None = None  # the app and scene that our server last named
        self.narrates = self.failed = False

    def start(self, name: str, flags: Callable[[int], list[str]]) -> None:
        service = self._services[name] = Service(name, flags, _PATIENCE)

        def end() -> None:
            self.failed |= not service.stop()

        self.callback(end)

    def tend(self, until: Callable[[], bool]) -> bool:
        """False if the table must stop first."""
        while not until():
            ended = any(service.tend() is not None for service in self._services.values())
            if ended or self._stop.wait(_LOOK_EVERY):
                return False
            self._heartbeat.send()
            self._follow()
        return True

    def _follow(self) -> None:
        now = time.monotonic()
        if now - self._asked > (_ASK_EVERY if self.playing else _LOOK_EVERY):
            self._asked = now
            self._asker.send("status", {})
        try:
            while (status := self._asker.receive()) is not None:
                # Another table may be answering on these ports. A venv on Windows hides the pid.
                if status.get("pid") == self._services["server"].pid or sys.platform == "win32":
                    self._note(status, now)
        except BadMessage:
            return  # it is not our server

    def _note(self, status: wire.Fields, now: float) -> None:
        self.playing = f"{status['app']}:{status['scene']}"
        news = _progress(status)
        if self.narrates and (news != self._told or now - self._told_at > _REPORT_EVERY):
            self._told, self._told_at = news, now
            log.info("tick %s: %s", status["tick"], news)


def _flags(**values: object) -> list[str]:
    """A list gives its flag once for each item."""
    pairs = [
        (name, item) for name, v in values.items() for item in (v if isinstance(v, list) else [v])
    ]
    given = [(name, value) for name, value in pairs if value is not None and value is not False]
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given]


def _has_screen() -> bool:
    names = "DISPLAY", "ARCADE_HEADLESS"
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def _log_file(address: Address, settings: Config) -> logging.Handler:
    path = state_folder(address.port) / "table.log"
    size = round(settings.storage.log_mb * MEGABYTE / _LOG_FILES)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, "a", size, _LOG_FILES - 1, "utf-8")
    except OSError as error:
        log.warning("no log is kept in %s: %s", path, error.strerror)
        return logging.NullHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.raiseExceptions = False  # a full disk must not fill the terminal too
    return handler


def _explain_no_window(address: Address, asked: bool, shared: bool) -> None:
    log.info(
        "%s. To attach one on this machine: shieldwall display%s%s",
        "running without a display" if asked else "no screen was found, so there is no display",
        "" if address.port == Address().port else f" --port {address.port}",
        "" if shared else "  (add --share to `run` to watch from another)",
    )


def _progress(status: wire.Fields) -> str:
    state = status["status"]
    winner = f"{state['winner']} wins" if state.get("winner") else ""
    score = " ".join(status["score"].split())
    words = "demo" if status["demo"] else "", state.get("phase"), score, winner
    return ", ".join(str(word) for word in (status["app"], *words) if word)
