"""`shieldwall simulate`: the server alone."""

import json as jsonlib
import logging
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._config import load_config
from shieldwall._errors import UserError
from shieldwall._wire import TICK_RATE
from shieldwall_cli import _options as o

_TICKS_WITHOUT_INPUT = 600


def simulate(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A recording, or JSON lines.")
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
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    config: o.ConfigFile = None,
) -> None:
    """Run the world offline, at full speed, on recorded input."""
    from shieldwall._inputs import InputFile
    from shieldwall._recording import RecordingWriter
    from shieldwall_server._offline import Playback, tick_json
    from shieldwall_server._recorder import Recorder

    if file and record and file.resolve() == record.resolve():
        raise UserError(f"--record {record} would write over the input; choose another name")
    if file is None and ticks is None:
        ticks = _TICKS_WITHOUT_INPUT
    playback = Playback(
        InputFile(file) if file else None, load_config(config), app, seed, ticks, verify
    )
    simulation, count, began = playback.simulation, 0, time.monotonic()
    with ExitStack() as stack:
        recorder = None
        if record:
            recorder = stack.enter_context(
                closing(Recorder(RecordingWriter(record, overwrite), simulation))
            )
        for outcome in playback:
            count += 1
            if recorder:
                recorder.add(outcome)
            if json:
                print(jsonlib.dumps(tick_json(simulation, outcome)))
    verdict = f"verified: all {playback.hashes_compared} hashes match"
    if json:
        if playback.compares:
            logging.getLogger("shieldwall").info(verdict)
        return
    speed = count / TICK_RATE / max(time.monotonic() - began, 1e-9)
    print(f"{count} ticks of {simulation.start.app} at {speed:.0f} times real time")
    print(f"hash {simulation.run.digest()}, status {jsonlib.dumps(simulation.run.app.status())}")
    if playback.compares:
        print(verdict)
