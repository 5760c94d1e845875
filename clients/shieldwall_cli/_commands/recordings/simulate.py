"""`shieldwall simulate`: the server alone."""

import gc
import json as jsonlib
import logging
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_cli._common import options as o

_TICKS_WITHOUT_INPUT = 600


def simulate(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="JSON lines, or a recording and any that follow it."),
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
    from shieldwall_server._replay.playback import Playback
    from shieldwall_server._replay.recorder import Recorder
    from shieldwall_server._replay.rotating_recording import RotatingRecording
    from shieldwall_server._replay.transcript import tick_json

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
        from shieldwall_cli._screens.viewer import viewer_of, watch

        logging.getLogger("shieldwall").addFilter(_Once())  # each seek plays the file anew
        watch(viewer_of(file, settings, app, seed, ticks), settings, seconds, screenshot)
        return
    if file and verify:
        file = file.with_those_before()
    first = file.first_start().tick if file and file.recording else 0
    until = None if ticks is None else first + ticks
    playback = Playback(file, settings, app, seed, until, verify, strict=strict)
    gc.freeze()  # as the server does: collections need not walk every imported module
    simulation, count, began = playback.simulation, 0, time.monotonic()
    with ExitStack() as stack:
        recorder, failed = None, False
        if record:
            recorder = stack.enter_context(
                closing(Recorder(simulation, RotatingRecording(record, overwrite=overwrite)))
            )
        for outcome in playback:
            count += 1
            failed |= bool(outcome.failures)
            if recorder:
                recorder.add(outcome)
            if json:
                print(jsonlib.dumps(tick_json(simulation, outcome)))
    if strict and not playback.hashes_compared:
        raise UserError("no hash was compared: what was played holds none from the start of a run")
    verdict = f"verified: all {playback.hashes_compared} hashes match"
    if json:
        if playback.hashes_compared:
            logging.getLogger("shieldwall").info(verdict)
        raise Exit(failed and not verify)
    speed = count / TICK_RATE / max(time.monotonic() - began, 1e-9)
    print(f"{count} ticks of {simulation.start.app} at {speed:.0f} times real time")
    print(f"hash {simulation.run.digest()}, status {jsonlib.dumps(simulation.run.app.status())}")
    if playback.hashes_compared:
        print(verdict)
    raise Exit(failed and not verify)  # a failure that was recorded is rightly played again


class _Once(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._told
        self._told.add(record.getMessage())
        return is_new
