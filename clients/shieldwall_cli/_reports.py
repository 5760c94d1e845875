"""`shieldwall info`."""

import json as jsonlib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from shieldwall._config import load_config
from shieldwall._frame import Frame
from shieldwall._inputs import InputFile, RunStart, StateHash
from shieldwall._wire import TICK_RATE
from shieldwall_cli import _options as o
from shieldwall_cli._rows import print_rows


def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording, or JSON lines.")],
    json: o.Json = False,
    config: o.ConfigFile = None,
) -> None:
    """Tell what a recording holds."""
    load_config(config)
    facts = _survey(InputFile(file))
    if json:
        print(jsonlib.dumps(facts))
        return
    ending = "" if facts["complete"] else ", cut short (it plays as far as it goes)"
    print_rows(
        [
            ("format", f"{facts['format']}{ending}"),
            (
                "length",
                f"{facts['seconds']:.1f} s, {facts['ticks']} ticks, {facts['hashes']} hashes",
            ),
            *(
                ("source", f"{s['name']} ({s['origin']}), {s['frames']} frames")
                for s in facts["sources"]
            ),
            *(
                ("run", f"{r['app']}:{r['scene']} from tick {r['tick']}, seed {r['seed']}")
                for r in facts["runs"]
            ),
            ("made with", ", ".join(f"{name} {v}" for name, v in facts["versions"].items())),
        ]
    )


def _survey(file: InputFile) -> dict[str, Any]:
    runs: list[dict[str, Any]] = []
    frames: Counter[tuple[str, str]] = Counter()
    versions: dict[str, Any] = {}
    hashes = last = 0
    for tick, entry in file:
        last = tick
        if isinstance(entry, RunStart):
            runs.append({"tick": tick, "app": entry.app, "scene": entry.scene, "seed": entry.seed})
            versions = {str(name): str(value) for name, value in entry.versions.items()}
        elif isinstance(entry, Frame):
            frames[entry.source, entry.origin] += 1
        hashes += isinstance(entry, StateHash)
    if file.lines:  # not counting the repeats of held lines
        frames = Counter((frame.source, frame.origin) for frame in file.lines)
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
