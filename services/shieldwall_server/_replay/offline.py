"""Plays input to its end for `shieldwall simulate`, and summarises the result."""

import gc
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.input_file import InputFile
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._replay.transcript import tick_json
from shieldwall_server._sim.simulation import Simulation


class Summary(NamedTuple):
    simulation: Simulation  # after the last tick
    ticks: int
    speed: float  # as a multiple of real time
    hashes_compared: int
    app_failed: bool


def simulate(
    file: InputFile | None,
    config: Config,
    app: str | None,
    seed: int | None,
    ticks: int | None,
    verify: bool,
    strict: bool,
    record: Path | None,
    overwrite: bool,
    on_tick: Callable[[dict[str, Any]], None] | None,
) -> Summary:
    """Play `ticks` ticks, or all of `file`. `on_tick` is given each tick as JSON values."""
    if file and verify:
        file = file.with_those_before()
    first = file.first_start().tick if file and file.recording else 0
    until = None if ticks is None else first + ticks
    playback = Playback(file, config, app, seed, until, verify, strict=strict)
    gc.freeze()  # so that collections need not walk every imported module
    simulation, count, failed, began = playback.simulation, 0, False, monotonic()
    recorder = (
        Recorder(simulation, RotatingRecording(record, overwrite=overwrite)) if record else None
    )
    with closing(recorder) if recorder else nullcontext():
        for outcome in playback:
            count += 1
            failed |= bool(outcome.failures)
            if recorder:
                recorder.add(outcome)
            if on_tick:
                on_tick(tick_json(simulation, outcome))
    if strict and not playback.hashes_compared:
        raise UserError("no hash was compared: what was played holds none from the start of a run")
    speed = count / TICK_RATE / max(monotonic() - began, 1e-9)
    return Summary(simulation, count, speed, playback.hashes_compared, failed)
