"""The `shieldwall` command. Each command imports its service only when it runs."""

import logging
import os
import sys
from collections.abc import Callable
from importlib.metadata import entry_points, version
from typing import Annotated, Any

# Our arrays are small, and BLAS's idle threads would spin on the cores that the services share.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import typer

from shieldwall._base.errors import UserError, without_escapes
from shieldwall._net.web_address import DEFAULT_LISTEN
from shieldwall_cli._commands.control.app import app
from shieldwall_cli._commands.control.invite import invite
from shieldwall_cli._commands.control.mark import mark
from shieldwall_cli._commands.control.stats import stats
from shieldwall_cli._commands.control.status import status
from shieldwall_cli._commands.recordings.export import export
from shieldwall_cli._commands.recordings.info import info
from shieldwall_cli._commands.recordings.replay import replay
from shieldwall_cli._commands.recordings.simulate import simulate
from shieldwall_cli._commands.recordings.track import track
from shieldwall_cli._commands.services.display import display
from shieldwall_cli._commands.services.relay import relay
from shieldwall_cli._commands.services.run import run
from shieldwall_cli._commands.services.sensor import sensor
from shieldwall_cli._commands.services.server import server
from shieldwall_cli._commands.services.web import web
from shieldwall_cli._commands.setup.calibrate import calibrate
from shieldwall_cli._commands.setup.config import config
from shieldwall_cli._commands.setup.doctor import doctor
from shieldwall_cli._commands.setup.key import key
from shieldwall_cli._commands.setup.setup import setup
from shieldwall_cli._commands.setup.tags import tags
from shieldwall_cli._common.options import EVERY_ADDRESS

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_COMMANDS_BY_PANEL: dict[str | None, tuple[Callable[..., None], ...]] = {
    None: (run, sensor, server, display, status, stats, app),
    "Recordings": (track, replay, simulate, info, mark, export),
    "Setting up a table": (setup, calibrate, doctor, config, tags),
    "On a network": (web, invite, key, relay),
}
for panel, commands in _COMMANDS_BY_PANEL.items():
    for command in commands:
        cli.command(rich_help_panel=panel)(command)


@cli.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """An interactive table. Start with `shieldwall run`."""
    if show_version:
        print(f"shieldwall {version('shieldwall')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _with_default_addresses(arguments: list[str]) -> list[str]:
    """Give a bare `--share` or `--web` its address: typer has no option with an optional value."""
    defaults = {"--share": EVERY_ADDRESS, "--web": DEFAULT_LISTEN}
    following = [*arguments[1:], "-"]
    return [
        f"{word}={defaults[word]}" if word in defaults and after.startswith("-") else word
        for word, after in zip(arguments, following, strict=False)
    ]


def _add_app_commands(arguments: list[str]) -> None:
    """Add the apps' own commands. Loading is slow, so it loads only those that are needed."""
    for entry_point in entry_points(group="shieldwall.commands"):
        if arguments[:1] in ([], ["--help"], [entry_point.name]):
            cli.add_typer(entry_point.load(), name=entry_point.name, rich_help_panel="Apps")


def _hide_types_of_flags(command: Any) -> None:
    """Keep `--help` from showing <bool> beside a flag, as if it took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_types_of_flags(subcommand)


class _SafeFormatter(logging.Formatter):
    """Messages quote files and names, whose escape codes must not reach the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return without_escapes(super().format(record))


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("shieldwall: %(message)s"))
    log = logging.getLogger("shieldwall")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _add_app_commands(sys.argv[1:])
        _hide_types_of_flags(root := typer.main.get_command(cli))
        sys.exit(root(_with_default_addresses(sys.argv[1:]), "shieldwall", standalone_mode=False))
    except UserError as error:
        log.error("%s", error)
    except typer.Abort:
        sys.exit(130)
    except OSError as error:
        log.error("%s%s", f"{error.filename}: " if error.filename else "", error.strerror or error)
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer does not export its usage errors
            raise
        if reason := error.format_message():  # a bare group has printed its help instead
            log.error("%s (see --help)", reason)
        sys.exit(2)
    sys.exit(1)
