"""`shieldwall export`: write part of a recording as a fixture, JSON lines, CSV or a video."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.errors import UserError
from shieldwall._base.spreadsheet import write_csv
from shieldwall._base.store import replacing
from shieldwall._config.schema import Config, load_config
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.input_file import InputFile, write_entries
from shieldwall._recording.inputs import Entry, RunStart
from shieldwall._recording.jsonl import frame_to_json
from shieldwall._recording.mcap_file import already_exists
from shieldwall._recording.touch_rows import touch_rows
from shieldwall_cli._common import options as o

Entries = Iterable[tuple[int, Entry]]  # read once, and never held in memory
_VIDEO_SIZES = {".mp4": "1280x720", ".gif": "640x360"}
_MAX_VIDEO_SIDE = 4096


def export(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A .mp4, .gif, .csv, .jsonl or .mcap.")],
    start: o.Start = 0.0,
    end: o.End = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Of a video: 1280x720, or 640x360 for a GIF.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace OUT if it exists.")] = False,
    config: o.ConfigFile = None,
) -> None:
    """Write part of a recording as a video, a table of touches, or a fixture for a test."""
    settings, recording, kind = load_config(config), InputFile(file), out.suffix.lower()
    if kind not in (".mcap", ".jsonl", ".csv", *_VIDEO_SIZES):
        raise UserError(f"{out} must end in .mp4, .gif, .csv, .jsonl or .mcap")
    if size and kind not in _VIDEO_SIZES:
        raise UserError("--size is for a video; leave it out, or write a .mp4 or a .gif")
    if out.exists() and out.samefile(file):
        raise UserError(f"{out} is the recording itself; choose another name")
    if out.exists() and not overwrite:
        raise already_exists(out)
    o.check_span(start, end)
    origin = recording.first_start().tick
    first = origin + round(start * TICK_RATE)
    until = math.inf if end is None else origin + end * TICK_RATE
    _, run = next(recording.from_run_at(first))
    if isinstance(run, RunStart) and run.continues and kind not in (".jsonl", ".csv"):
        recording = recording.with_those_before()  # replay is exact only from a run's true start
    starts, last = recording.outline(until)
    if last <= first:
        raise UserError(f"{file} ends before {start:g} s; `shieldwall info` shows its length")
    cut: Entries = takewhile(lambda item: item[0] <= until, recording.from_run_at(first))
    with replacing(out) as draft:
        if kind in _VIDEO_SIZES:
            pixels = o.pixel_size("--size", size or _VIDEO_SIZES[kind])
            _write_video(recording, settings, (first, last), draft, pixels, kind == ".gif")
        elif kind == ".csv":
            with draft.open("w", encoding="utf-8", newline="") as table:
                entries = takewhile(lambda item: item[0] <= until, recording)
                write_csv(table, touch_rows(entries, origin, first))
        elif kind == ".jsonl":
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


def _write_video(
    recording: InputFile,
    config: Config,
    span: tuple[int, int],
    path: Path,
    size: tuple[int, int],
    as_gif: bool,
) -> None:
    from shieldwall_cli._common import video
    from shieldwall_display._facade import render_images
    from shieldwall_server._facade import Clip

    if max(size) > _MAX_VIDEO_SIDE or size[0] % 2 or size[1] % 2:
        raise UserError(f"--size needs two even numbers, of at most {_MAX_VIDEO_SIDE}")
    longest = video.MAX_GIF_PIXELS // (size[0] * size[1] * video.GIF_RATE)
    if as_gif and span[1] - span[0] > longest * TICK_RATE:
        raise UserError(
            f"a GIF of this size is limited to {longest} s; use --from and --to, or write a .mp4"
        )
    rate = video.GIF_RATE if as_gif else video.MP4_RATE
    clip = Clip(recording, config, *span, TICK_RATE // rate)
    images = render_images(clip, clip.assets.rendition, size)
    if as_gif:
        video.write_gif(images, path)
    else:
        video.write_mp4(images, path, size)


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
