"""`shieldwall info`: summarise a recording."""

import json as jsonlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from shieldwall._config.schema import load_config
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import RunStart, StateHash
from shieldwall._recording.recording_file import holds_raw_images
from shieldwall_cli._common import options as o
from shieldwall_cli._common.rows import rows_text


def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording, raw or not, or JSON lines.")],
    json: o.Json = False,
    config: o.ConfigFile = None,
) -> None:
    """Tell what a recording holds."""
    load_config(config)
    if holds_raw_images(file):
        from shieldwall_sensor._facade import RawRecording

        summary, rows = RawRecording(file).summary(), _raw_rows
    else:
        summary, rows = _summarise(InputFile(file)), _rows
    print(jsonlib.dumps(summary) if json else rows_text(rows(summary)))


def _format(summary: dict[str, Any]) -> str:
    ending = "" if summary["complete"] else ", cut short (it plays as far as it goes)"
    return f"{summary['format']}{ending}"


def _raw_rows(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "format", _format(summary)
    yield "length", "{seconds:.1f} s, {images} images of {size[0]}×{size[1]}".format_map(summary)
    yield "source", summary["source"] + (", calibrated" if summary["calibrated"] else "")


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "format", _format(summary)
    yield "length", "{seconds:.1f} s, {ticks} ticks, {hashes} hashes".format_map(summary)
    for source in summary["sources"]:
        yield "source", "{name} ({origin}), {frames} frames".format_map(source)
    for run in summary["runs"]:
        line = "{app}:{scene} from tick {tick}, seed {seed}, {seconds:.1f} s".format_map(run)
        yield "run", line + (f", on {run['date'].replace('T', ' at ')}" if run["date"] else "")
    yield "made with", ", ".join(f"{name} {v}" for name, v in summary["versions"].items())


def _date(capture_time: float) -> str | None:
    """Return the local date and time, or None if the source did not count Unix seconds."""
    if not 1e9 < capture_time < 1e10:
        return None
    return datetime.fromtimestamp(capture_time).astimezone().isoformat(timespec="seconds")


def _summarise(file: InputFile) -> dict[str, Any]:
    runs: list[dict[str, Any]] = []
    frames: Counter[tuple[str, str]] = Counter()
    versions: dict[str, Any] = {}
    hashes = last = 0
    for tick, entry in file:
        last = tick
        if isinstance(entry, RunStart):
            runs.append({"tick": tick, "app": entry.app, "scene": entry.scene, "seed": entry.seed})
            runs[-1]["date"] = _date(entry.time)
            versions = {str(name): str(value) for name, value in entry.versions.items()}
        elif isinstance(entry, Frame):
            frames[entry.source, entry.origin] += 1
            if runs and not runs[-1]["date"]:  # release 0.1.0 gives a run no date
                runs[-1]["date"] = _date(entry.time - (tick - runs[-1]["tick"]) / TICK_RATE)
        hashes += isinstance(entry, StateHash)
    if file.lines:  # count each line once, however often it is repeated
        frames = Counter((frame.source, frame.origin) for frame in file.lines)
    for run, end in zip(runs, [*(run["tick"] for run in runs[1:]), last], strict=False):
        run["seconds"] = round((end - run["tick"]) / TICK_RATE, 3)
    ticks = last - (runs[0]["tick"] if runs else 0)
    return {
        "format": "recording" if file.recording else "JSON lines",
        "complete": file.recording is None or file.recording.complete,
        "app": runs[0]["app"] if runs else None,
        "seconds": round(ticks / TICK_RATE, 3),
        "ticks": ticks,
        "frames": frames.total(),
        "hashes": hashes,
        "sources": [
            {"name": name, "origin": origin, "frames": n} for (name, origin), n in frames.items()
        ],
        "runs": runs,
        "versions": versions,
    }
