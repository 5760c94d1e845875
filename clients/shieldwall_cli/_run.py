"""`shieldwall run`: the whole table."""

import logging
import math
import os
import sys
import time
from threading import Event
from typing import Annotated

from typer import Exit, Option

from shieldwall import _wire as wire
from shieldwall._config import load_config
from shieldwall._errors import UserError
from shieldwall._sockets import Address, Asker
from shieldwall_cli import _options as o
from shieldwall_cli._lifetime import stop_event
from shieldwall_cli._services import display_command
from shieldwall_cli._supervisor import Supervisor

log = logging.getLogger("shieldwall")
_REPORT_EVERY = 10.0  # seconds, while nothing changes


def run(
    source: o.Source = None,
    app: o.AppName = None,
    seed: o.Seed = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    share: o.Share = None,
    fullscreen: o.Fullscreen = False,
    no_display: Annotated[bool, Option("--no-display", help="Open no window.")] = False,
    seconds: o.Seconds = None,
    screenshot: o.Screenshot = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Start the table: sensor, server and display."""
    stop = stop_event()
    address = o.address_of(load_config(config), port)
    windowed = not no_display and _has_screen()
    o.check_screenshot(screenshot)
    if screenshot and not windowed:
        raise UserError("--screenshot needs a display; without a screen, run under xvfb-run")
    common = _flags(port=address.port, config=config)
    supervisor = Supervisor()
    try:
        supervisor.start(
            "server",
            *common,
            *_flags(app=app, seed=seed, record=record, overwrite=overwrite, share=share),
        )
        supervisor.start("sensor", *common, *_flags(source=source))
        with Asker(address) as asker:
            if _await_server(supervisor, asker, stop):
                if windowed:
                    supervisor.start(
                        "display",
                        *common,
                        *_flags(fullscreen=fullscreen, seconds=seconds, screenshot=screenshot),
                    )
                else:
                    _explain_no_window(address, no_display, shared=bool(share))
                _watch(supervisor, None if windowed else asker, stop, None if windowed else seconds)
        ended = supervisor.ended()
    finally:
        clean = supervisor.stop()
    if ended and ended[1] < 0:
        raise UserError(
            f"the {ended[0]} was killed by signal {-ended[1]}, so the table has stopped"
        )
    if not clean:
        raise Exit(1)  # the service has said why


def _flags(**values: object) -> list[str]:
    given = {
        name: value for name, value in values.items() if value is not None and value is not False
    }
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]


def _has_screen() -> bool:
    names = "DISPLAY", "ARCADE_HEADLESS"
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def _explain_no_window(address: Address, asked: bool, shared: bool) -> None:
    log.info(
        "%s. To attach one on this machine: %s%s",
        "running without a display" if asked else "no screen was found, so there is no display",
        display_command(address, spectator=False),
        "" if shared else "  (add --share to `run` to watch from another)",
    )


def _await_server(supervisor: Supervisor, asker: Asker, stop: Event) -> bool:
    """Wait for our own server: another table may be answering on these ports."""
    while not stop.is_set() and not supervisor.ended():
        asker.send("status", {})
        if (status := asker.receive(0.1)) is not None:
            if status.get("pid") == supervisor.pid("server") or sys.platform == "win32":
                return True
            stop.wait(0.1)
    return False


def _watch(supervisor: Supervisor, asker: Asker | None, stop: Event, seconds: float | None) -> None:
    """Until it is time to stop; with an `asker`, tell how the match goes."""
    end = time.monotonic() + (math.inf if seconds is None else seconds)
    told, told_at = "", -math.inf
    while not supervisor.ended() and (now := time.monotonic()) < end and not stop.wait(0.1):
        if asker is None:
            continue
        if (status := asker.receive()) is None:
            asker.send("status", {})
        elif (news := _progress(status)) != told or now - told_at > _REPORT_EVERY:
            told, told_at = news, now
            log.info("tick %s: %s", status["tick"], news)


def _progress(status: wire.Fields) -> str:
    state = status["status"]
    winner = f"{state['winner']} wins" if state.get("winner") else ""
    words = (
        "demo" if status["demo"] else "",
        state.get("phase"),
        " ".join(status["score"].split()),
        winner,
    )
    return ", ".join(word for word in (status["app"], *words) if word)
