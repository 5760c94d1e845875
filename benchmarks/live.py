"""The whole path in real processes: a 58 Hz sensor, the server and a display, sharing the cores.

The source is the 58 Hz video_test2.avi, or without it a film of the demo. Unless GALLIUM_NOOP is
0, Mesa fills no pixels, which stands in for a GPU on a machine that has none. Xvfb has no
vertical sync, so for each of `--refresh` the swap is made to wait as that monitor's would; 0 leaves
the swap as it is. `--plot FILE` draws the delays, and needs matplotlib.

Judder is the error of a frame's step, for an entity that moves evenly at 500 mm/s.
"""

import argparse
import math
import multiprocessing
import os
import tempfile
import threading
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from _report import report

# isort: split
import cv2
import numpy as np

from _screen import a_screen
from pacing import plot
from shieldwall._base.clock import TickClock, monotonic, sleep_until, wall_clock
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_sensor._sources.demo import Demo
from shieldwall_sensor._sources.simulated_camera import SimulatedCamera
from support.footage import default_folder
from support.processes import Processes

RATE = 58.0
SETTLING = 5.0  # seconds, in which the display measures the refresh and the ticks fall into step
SPEED = 500.0  # mm/s


def film(path: Path, seconds: float) -> None:
    """The demo's hands at 640×480."""
    size = Config().size
    demo, camera = Demo(size), SimulatedCamera(size, (640, 480))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"Y800"), RATE, (640, 480), False)
    for number in range(round(seconds * RATE)):
        writer.write(camera.photograph(demo.things(number / RATE)))
    writer.release()


class Shown(NamedTuple):
    """One frame of the display. Times are on the wall clock, which the processes share."""

    submitted: float
    visible: float
    tick: float  # with its fraction
    image: int  # the number of the newest that it shows
    captured: float  # when that one reached the sensor
    received: float  # when the newest snapshot had been decoded
    began: float  # to be drawn


def sleep_loop(seconds: float) -> float:
    """The share of a bare loop's beats that start over 2 ms late."""
    metronome, late, beats = TickClock(60, 5, monotonic()), 0, round(seconds * 60)
    for _ in range(beats):
        sleep_until(metronome.deadline)
        late += monotonic() - metronome.deadline > 0.002
        metronome.beat(monotonic())
    return late / beats


def display(address: Address, refreshes: list[float], seconds: float) -> list[list[Shown]]:
    """Run the real display, and return its frames at each refresh rate, after it has settled."""
    from shieldwall_cli._common.priority import as_display

    as_display()
    from shieldwall_display._main import main as show
    from shieldwall_display._windows.table_window import TableWindow

    frames: list[list[Shown]] = [[] for _ in refreshes]
    present, stop, began = TableWindow.present, threading.Event(), None

    receive, render, times = TableWindow.receive, TableWindow.render, [0.0, 0.0]

    def receiving(window: TableWindow, seconds: float) -> bool:
        if has_come := receive(window, seconds):
            times[0] = wall_clock()
        return has_come

    def rendering(window: TableWindow, shown_at: float) -> None:
        times[1] = wall_clock()
        render(window, shown_at)

    def noting(window: TableWindow) -> None:
        nonlocal began
        submitted, newest = wall_clock(), window._timeline.newest
        present(window)
        images = (
            [v for name, v in newest.sources.items() if name.endswith(".avi")] if newest else []
        )
        if not images:
            return
        began = began or submitted
        stage, within = divmod(submitted - began, SETTLING + seconds)
        if stage >= len(refreshes):
            return stop.set()
        visible = wall_clock()
        if rate := refreshes[int(stage)]:
            visible = began + math.ceil((visible - began) * rate) / rate
            time.sleep(max(visible - wall_clock(), 0))
        if within > SETTLING:
            frames[int(stage)].append(
                Shown(submitted, visible, window._timeline._shown, *images[0], *times)
            )

    TableWindow.receive, TableWindow.render, TableWindow.present = receiving, rendering, noting
    options = {"spectator": False, "fullscreen": False, "size": (1280, 720), "screenshot": None}
    show(Config(), address, stop, seconds=None, **options)
    return frames


def delays(frames: list[Shown], until: str) -> list[float]:
    """Each image's ms from reaching the sensor to the first frame that has it, or a later one."""
    return [
        1000 * (getattr(frame, until) - frame.captured + earlier / RATE)
        for before, frame in pairwise(frames)
        for earlier in range(frame.image - before.image)
    ]


def report_frames(name: str, frames: list[Shown]) -> None:
    ticks, times = np.array([(frame.tick, frame.visible) for frame in frames]).T
    judder = SPEED * np.abs(np.diff(ticks) / TICK_RATE - np.diff(times))
    for until, targets in (("submitted", (25, 40)), ("visible", (None, None))):
        median, p99 = np.percentile(delays(frames, until), [50, 99])
        report(f"{name}: image to frame {until}, median", median, "ms", most=targets[0])
        report(f"{name}: image to frame {until}, p99", p99, "ms", most=targets[1])
    news = [frame for before, frame in pairwise(frames) if frame.image != before.image]
    for first, last in pairwise(("captured", "received", "began", "submitted")):
        stage = [1000 * (getattr(frame, last) - getattr(frame, first)) for frame in news]
        for percent in (50, 99):
            report(
                f"{name}: of that, {first} to {last}, p{percent}",
                np.percentile(stage, percent),
                "ms",
            )
    report(f"{name}: judder, p99", np.percentile(judder, 99), "mm", most=2)
    report(f"{name}: the display's rate", (len(times) - 1) / (times[-1] - times[0]), "fps")


def main(refreshes: list[float], seconds: float, picture: Path | None) -> None:
    context, total = multiprocessing.get_context("spawn"), len(refreshes) * (SETTLING + seconds)
    with (
        tempfile.TemporaryDirectory() as folder,
        Processes(Path(folder), quiet=True) as table,
        context.Pool(2) as pool,
    ):
        os.environ["XDG_STATE_HOME"] = folder
        if not (clip := default_folder() / "video_test2.avi").exists():
            film(clip := Path(folder) / "hands.avi", SETTLING + seconds)
        table.start("server", "--journal")
        table.start("sensor", "--journal", "--source", clip)
        shown = pool.apply_async(display, (table.address, refreshes, seconds))
        table.wait_for_status(lambda status: len(status["sources"]) == 2, "the sensor and display")
        before = table.wait_for_status()
        bare = pool.apply(sleep_loop, (total,))
        after = table.wait_for_status()
        names = [f"{rate:g} Hz" if rate else "no vsync" for rate in refreshes]
        stages = dict(zip(names, shown.get(), strict=True))
    for name, frames in stages.items():
        report_frames(name, frames)
    late = (after["late_ticks"] - before["late_ticks"]) / (after["tick"] - before["tick"])
    report("ticks over 2 ms late", 100 * late, "%")
    report("beats of a bare sleep loop over 2 ms late", 100 * bare, "%")
    report("the difference", 100 * (late - bare), "points", most=0.1)
    if picture:
        plot(picture, {name: delays(frames, "submitted") for name, frames in stages.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refresh", type=float, nargs="+", default=[0, 60, 59.94, 75, 120, 144])
    parser.add_argument("--seconds", type=float, default=12, help="measured at each refresh rate")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    os.environ.setdefault("GALLIUM_NOOP", "1")
    with a_screen():
        main(arguments.refresh, arguments.seconds, arguments.plot)
