"""`shieldwall simulate`: run the world offline."""

import json as jsonlib
import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_display import _facade as display

_TICKS_WITHOUT_INPUT = 600


def simulate(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="JSON lines, or a recording and any that follow it."),
    ] = None,
    ticks: Annotated[
        int | None, Option(metavar="N", min=0, help="Run this many ticks, not to the input's end.")
    ] = None,
    app: o.AppName = None,
    seed: o.Seed = None,
    json: Annotated[bool, Option("--json", help="Print a tick a line.")] = False,
    verify: Annotated[
        bool, Option("--verify", help="Fail at the first hash that differs from the recording's.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="With --verify: compare hashes whichever release made them.")
    ] = False,
    show: Annotated[bool, Option("--show", help="Watch it, with pause, step and seek.")] = False,
    seconds: o.Seconds = None,
    screenshot: o.Screenshot = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    config: o.ConfigFile = None,
) -> None:
    """Run the world offline, at full speed, on recorded input."""
    from shieldwall._recording.input_file import InputFile
    from shieldwall_server import _facade as server

    if record and any(record.resolve() == path.resolve() for path in files or ()):
        raise UserError(f"--record {record} would write over the input; choose another name")
    if strict and not verify:
        raise UserError("--strict changes what --verify compares; add --verify")
    if show and (json or record or verify):
        raise UserError("--show only shows; leave out --json, --record and --verify")
    if not show and (seconds is not None or screenshot):
        raise UserError("--seconds and --screenshot are for --show; to stop early, use --ticks")
    file, settings = InputFile(*files) if files else None, load_config(config)
    if file is None and ticks is None:
        ticks = _TICKS_WITHOUT_INPUT
    if show:
        logging.getLogger("shieldwall").addFilter(_Once())  # each seek plays the file again
        viewer, stop = server.open_viewer(file, settings, app, seed, ticks), stop_event()
        o.check_screenshot(screenshot)
        with server.serving(viewer, stop) as address:
            display.main(
                settings,
                address,
                stop,
                spectator=False,
                fullscreen=False,
                size=(1280, 720),
                seconds=seconds,
                screenshot=screenshot,
                with_hands=False,
            )
        return
    on_tick = (lambda tick: print(jsonlib.dumps(tick))) if json else None
    result = server.simulate(
        file, settings, app, seed, ticks, verify, strict, record, overwrite, on_tick
    )
    if not json:
        name, run = result.simulation.start.app, result.simulation.run
        print(f"{result.ticks} ticks of {name} at {result.speed:.0f} times real time")
        print(f"hash {run.digest()}, status {jsonlib.dumps(run.app.status())}")
    if verify:
        report, count = (
            logging.getLogger("shieldwall").info if json else print,
            result.hashes_compared,
        )
        report(f"verified: all {count} hashes match" if count else "no hash was compared")
    raise Exit(result.app_failed and not verify)  # with --verify, a recorded failure is expected


class _Once(logging.Filter):
    """Lets each distinct message through once."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def filter(self, record: logging.LogRecord) -> bool:
        self._seen[record.getMessage()] += 1
        return self._seen[record.getMessage()] == 1
