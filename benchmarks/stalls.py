"""The longest ticks under a crowd, in every app and scene, and in Sketch at its limit of ink.

python benchmarks/stalls.py [--repeat N] [WORDS ...]

Only cases whose names have all the words are run. A run is exact, so with `--repeat` each tick
counts with its least time, which takes out what other programs add.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from _report import report

# isort: split
import numpy as np

from _crowds import CROWDS, camera_frame
from _full_canvas import ACTIONS, CANVASES, draw, loaded, play, rub_and_undo
from _live_tick import live_tick
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall._recording.inputs import Command
from shieldwall_server.api import installed_apps

LONGEST_MS, P99_MS = 25, round(1000 / 60 / 2, 2)
Case = Callable[[], list[float]]


def scenes() -> list[str]:
    return [f"{name}:{scene}" for name, app in installed_apps().items() for scene in app.scenes]


@cache
def messages(crowd: str) -> list[bytes]:
    return [encode_frame(CROWDS[crowd](tick)) for tick in range(150)]


def under_crowd(scene: str, crowd: str) -> list[float]:
    with live_tick(scene) as live:
        for message in messages(crowd):
            live.tick([message])
        return live.costs


def start_of(scene: str) -> list[float]:
    """The tick that begins a scene after another, and the half second after it."""
    with live_tick("sandbox:playground") as live:
        live.tick(commands=[Command("app", scene)])
        play(live, lambda tick: camera_frame(tick, ()), 30)
        return live.costs


def next_scene(scene: str) -> list[float]:
    """The sandbox changes its scene within one run."""
    with live_tick(scene) as live:
        play(live, lambda tick: replace(camera_frame(tick, ()), keys=("n",) * (tick > 2)), 30)
        return live.costs[3:]


def children() -> list[float]:
    with loaded(None) as live:
        draw(live, 3600)
        assert sum(len(drawing.strands) for drawing in live.app.canvas) >= 600
        rub_and_undo(live)
        return live.costs


def on_full_canvas(canvas: str, action: str | None) -> list[float]:
    with loaded(CANVASES[canvas]()) as live:
        if action:
            live.costs.clear()
            ACTIONS[action](live)
        return live.costs


def unattended() -> list[float]:
    """The full garbage collection, which waits until nobody has touched the table for a while."""
    with loaded(CANVASES["2,400 drawings"]()) as live:
        live.costs.clear()
        play(live, lambda tick: camera_frame(tick, ()), 700)
        return live.costs


def cases() -> Iterator[tuple[str, Case]]:
    for crowd in CROWDS:
        for scene in scenes():
            yield f"{scene}, {crowd}", partial(under_crowd, scene, crowd)
    yield "children draw 600 strokes, rub and undo", children
    for canvas in CANVASES:
        for action in (None, *ACTIONS):
            yield f"full of {canvas}: {action or 'load'}", partial(on_full_canvas, canvas, action)
    for scene in [*scenes(), "launcher"]:
        yield f"start of {scene}", partial(start_of, scene)
    for scene in ("sandbox:gather", "sandbox:sand"):
        yield f"start of the scene after {scene}", partial(next_scene, scene)
    yield "a full canvas that nobody touches", unattended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeat", type=int, default=1)
    options = parser.parse_args()
    for name, case in cases():
        if all(word in name for word in options.words):
            costs = np.min([case() for _ in range(options.repeat)], axis=0)
            if not name.startswith("start"):
                report(f"{name}: p99", np.percentile(costs, 99), "ms", most=P99_MS)
            report(f"{name}: longest of {len(costs)}", costs.max(), "ms", most=LONGEST_MS)


if __name__ == "__main__":
    main()
