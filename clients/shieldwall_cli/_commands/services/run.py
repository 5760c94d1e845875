"""`shieldwall run`: start and supervise the whole table."""

import logging
import math
import os
import sys
from logging.handlers import MemoryHandler, RotatingFileHandler
from pathlib import Path
from typing import Annotated

import tomlkit
from typer import Exit, Option

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import state_folder
from shieldwall._config.schema import MEGABYTE, Config, default_config_path, load_config
from shieldwall._config.settings import read_toml
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.sockets import RequestClient
from shieldwall._net.web_address import forget_url, parse_listen, published_url
from shieldwall_cli._commands.control.invite import DEFAULT_HOURS, print_invitation
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_cli._common.qr_code import print_qr_code
from shieldwall_cli._supervisor.app_choice import AppChoice
from shieldwall_cli._supervisor.supervisor import Supervisor

log = logging.getLogger("shieldwall")
_LOG_FILES = 4
_MAX_KEPT_CONFIG = 30_000  # characters; an environment variable cannot be much longer on Windows


def run(
    source: o.Sources = None,
    app: o.AppName = None,
    seed: o.Seed = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    share: o.Share = None,
    web: Annotated[
        str | None,
        Option(
            metavar="[[ADDRESS:]PORT]",
            help="Also serve browsers: on this machine, or with 0.0.0.0:8460 on every network.",
        ),
    ] = None,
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
    if web is not None:
        parse_listen(web)
    if screenshot and not windowed:
        raise UserError("--screenshot needs a display; without a screen, run under xvfb-run")
    common = _flags(port=address.port, config=config)
    # Log lines stay in memory until our server has the ports, since another table may have the log.
    log.addHandler(log_lines := MemoryHandler(0))
    choice, kept = AppChoice(app, settings.server), _config_text(config)
    with RequestClient(address) as client, Supervisor(client, stop, choice, kept) as supervisor:

        def server_flags(failures: int) -> list[str]:
            first = {"seed": seed, "overwrite": overwrite, "resume": resume}
            again = {"resume": True} if failures else first
            return common + _flags(
                journal=True, record=record, share=share, **choice.flags(failures), **again
            )

        def display_flags(_failures: int) -> list[str]:
            # The seconds count from when the window first opens.
            left = None if seconds is None else max(began + seconds - monotonic(), 0.5)
            return common + _flags(fullscreen=fullscreen, seconds=left, screenshot=screenshot)

        supervisor.start("server", server_flags)
        supervisor.start("sensor", lambda _: common + _flags(journal=True, source=source))
        # A window with no time limit opens early, to show that the server is compiling.
        early = windowed and seconds is None
        if supervisor.run_until(
            lambda: supervisor.server_has_answered or (early and supervisor.server_is_compiling)
        ):
            log_lines.setTarget(_log_handler(address, settings))
            log_lines.flush()
            began = monotonic()
            if windowed:
                supervisor.start("display", display_flags)
            else:
                _explain_no_window(address, no_display, shared=bool(share))
                supervisor.logs_progress = True
            end = began + (math.inf if windowed or seconds is None else seconds)
            if web is not None:
                forget_url(address)  # of a gateway that was killed
                supervisor.start("web", lambda _: common + _flags(listen=web))
                supervisor.run_until(lambda: bool(published_url(address)) or monotonic() >= end)
                _print_links(settings, address)
            supervisor.run_until(lambda: monotonic() >= end)
    if supervisor.failed:
        raise Exit(1)  # the service has logged the cause


def _config_text(path: Path | None) -> str:
    """Return the config's values as TOML, without its comments, or "" if they are too long."""
    file = path or default_config_path()
    text = tomlkit.dumps({"version": 1} | (read_toml(file) if file.is_file() else {}))
    return text if len(text) <= _MAX_KEPT_CONFIG else ""


def _flags(**values: object) -> list[str]:
    """Return keyword arguments as command-line flags. A list repeats its flag for each item."""
    pairs = [
        (name, item) for name, v in values.items() for item in (v if isinstance(v, list) else [v])
    ]
    given = [(name, value) for name, value in pairs if value is not None and value is not False]
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given]


def _print_links(settings: Config, table: Address) -> None:
    """Print the gateway's address. Only a terminal gets an invitation, as all else may be a log."""
    if url := published_url(table):
        condition = ", with an invitation" * settings.network.watching_needs_key
        print(f"To watch in a browser{condition}: {url}")
        if sys.stdout.isatty():
            print_invitation(settings, table, "play", DEFAULT_HOURS)
        else:
            print("For a link to play, run: shieldwall invite")
            print_qr_code(url)
        if f"//{LOOPBACK}:" in url:
            print("Only this machine can open it. For phones, use --web 0.0.0.0:8460", flush=True)


def _has_screen() -> bool:
    names = "DISPLAY", "ARCADE_HEADLESS"
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def _log_handler(address: Address, settings: Config) -> logging.Handler:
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


def _explain_no_window(address: Address, requested: bool, shared: bool) -> None:
    log.info(
        "%s. To attach one on this machine: shieldwall display%s%s",
        "running without a display" if requested else "no screen was found, so there is no display",
        "" if address.port == Address().port else f" --port {address.port}",
        "" if shared else "  (add --share to `run` to watch from another)",
    )
