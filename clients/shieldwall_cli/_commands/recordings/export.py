"""`shieldwall export`: write part of a recording as a small fixture or as JSON lines."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.errors import UserError
from shieldwall._base.store import replacing
from shieldwall._config.schema import load_config
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.input_file import InputFile, write_entries
from shieldwall._recording.inputs import Entry, RunStart
from shieldwall._recording.jsonl import frame_to_json
from shieldwall._recording.mcap_file import already_exists
from shieldwall_cli._common import options as o

Entries = Iterable[tuple[int, Entry]]  # read once, and never held in memory


def export(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A .mcap or a .jsonl file to write.")],
    start: o.Start = 0.0,
    end: o.End = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace OUT if it exists.")] = False,
    config: o.ConfigFile = None,
) -> None:
    """Cut a recording down to a fixture for a test, or to JSON lines."""
    load_config(config)
    recording = InputFile(file)
    if out.suffix.lower() not in (".mcap", ".jsonl"):
        raise UserError(f"{out} must end in .mcap, for a recording, or in .jsonl, for JSON lines")
    if out.exists() and out.samefile(file):
        raise UserError(f"{out} is the recording itself; choose another name")
    if out.exists() and not overwrite:
        raise already_exists(out)
    o.check_span(start, end)
    origin = recording.first_start().tick
    first = origin + round(start * TICK_RATE)
    until = math.inf if end is None else origin + end * TICK_RATE
    as_lines = out.suffix.lower() == ".jsonl"
    _, run = next(recording.from_run_at(first))
    if isinstance(run, RunStart) and run.continues and not as_lines:
        recording = recording.with_those_before()  # replay is exact only from a run's true start
    starts, last = recording.outline(until)
    if last <= first:
        raise UserError(f"{file} ends before {start:g} s; `shieldwall info` shows its length")
    cut: Entries = takewhile(lambda item: item[0] <= until, recording.from_run_at(first))
    with replacing(out) as draft:
        if as_lines:
            with draft.open("w", encoding="utf-8") as lines:
                lines.writelines(_lines(cut, first, last))
        else:
            if max(starts) <= first:  # a demo that returns in a later run needs its frames
                cut = _without_idle_demo(cut)
            write_entries(draft, cut, overwrite=True)
            first = max(tick for tick in starts if tick <= first)
    span = (first - origin) / TICK_RATE, (last - origin) / TICK_RATE
    logging.getLogger("shieldwall").info(
        "wrote %s: from %.1f s to %.1f s, %d bytes", out, *span, out.stat().st_size
    )


def _without_idle_demo(entries: Entries) -> Iterator[tuple[int, Entry]]:
    """Drop the demo frames that the run ignores, which would otherwise be most of the file."""
    from shieldwall_server._facade import find_app

    accepts_demo = True
    for tick, entry in entries:
        if isinstance(entry, RunStart):
            accepts_demo = entry.demo and find_app(entry.app).plays_demo
            held, pending = (
                tuple(f for f in frames if accepts_demo or f.origin != "demo")
                for frames in (entry.held, entry.pending)
            )
            entry = replace(entry, held=held, pending=pending)
        if accepts_demo or not (isinstance(entry, Frame) and entry.origin == "demo"):
            yield tick, entry


def _lines(entries: Entries, first: int, last: int) -> Iterator[str]:
    for tick, frame in _with_releases(_frames_after(entries, first), last):
        timed = replace(frame, time=(tick - first - 1) / TICK_RATE)
        yield frame_to_json(timed, with_source=True) + "\n"


def _frames_after(entries: Entries, first: int) -> Iterator[tuple[int, Frame]]:
    for tick, entry in _without_idle_demo(entries):
        if isinstance(entry, Frame) and tick > first:
            yield tick, entry
        elif isinstance(entry, RunStart) and tick == first:
            yield from ((tick + 1, frame) for frame in entry.pending)


def _with_releases(frames: Iterable[tuple[int, Frame]], end: int) -> Iterator[tuple[int, Frame]]:
    """Add an empty frame where a source timed out, since a JSON line holds until the next."""
    from shieldwall_server._facade import SILENCE_TICKS

    held: dict[str, tuple[int, Frame]] = {}  # with the tick of its release, the soonest first

    def released(now: int) -> Iterator[tuple[int, Frame]]:
        for tick, frame in list(takewhile(lambda item: item[0] < now, held.values())):
            del held[frame.source]
            yield tick, replace(frame, contacts=(), shields=(), keys=())

    for tick, frame in frames:
        yield from released(tick)
        held.pop(frame.source, None)
        held[frame.source] = tick + SILENCE_TICKS, frame
        yield tick, frame
    yield from released(end)
