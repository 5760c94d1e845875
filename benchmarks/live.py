"""The whole path in real processes: a 58 Hz sensor, the server and a display, sharing the cores.

The source is the 58 Hz video_test2.avi, or without it a film of the demo. With GALLIUM_NOOP=1,
Mesa fills no pixels, which stands in for a GPU on a machine that has none.
`--plot FILE` draws the delays, and needs matplotlib.
"""

import argparse
import multiprocessing
import os
import tempfile
import threading
import time
from pathlib import Path

from _report import report

# isort: split
import cv2
import numpy as np

from _screen import a_screen
from shieldwall._base.clock import TickClock, sleep_until
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._net.sockets import SnapshotReceiver
from shieldwall_sensor._sources.demo import Demo
from shieldwall_sensor._sources.simulated_camera import SimulatedCamera
from support.footage import default_folder
from support.processes import Processes

RATE = 58.0
TICK_MS = 1000 / 60
SETTLING = 2.0  # seconds


def film(path: Path, seconds: float) -> None:
    """The demo's hands at 640×480, long enough not to begin again."""
    size = Config().size
    demo, camera = Demo(size), SimulatedCamera(size, (640, 480))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"Y800"), RATE, (640, 480), False)
    for number in range(round(seconds * RATE)):
        writer.write(camera.photograph(demo.things(number / RATE)))
    writer.release()


def listen(address: Address, seconds: float) -> tuple[list[float], dict[int, float]]:
    """Each image's delay in ms, until the first snapshot that took it; and when each tick came."""
    delays, arrivals, seen = [], {}, None
    end = time.time() + seconds
    with SnapshotReceiver(address) as receiver:
        while time.time() < end:
            snapshot, now = receiver.receive(0.1), time.time()
            if snapshot is None:
                continue
            arrivals[snapshot.tick] = now
            if newest := next(
                (v for name, v in snapshot.sources.items() if name.endswith(".avi")), None
            ):
                seq, captured = newest
                # Images that one tick took together waited a camera's interval longer each.
                taken = 0 if seen is None else max(seq - seen, 0)
                delays += [1000 * (now - captured + earlier / RATE) for earlier in range(taken)]
                seen = seq
    return delays, arrivals


def sleep_loop(seconds: float) -> float:
    """The share of a bare loop's beats that start over 2 ms late."""
    metronome, late, beats = TickClock(60, 5, time.monotonic()), 0, round(seconds * 60)
    for _ in range(beats):
        sleep_until(metronome.deadline)
        late += time.monotonic() - metronome.deadline > 0.002
        metronome.beat(time.monotonic())
    return late / beats


def display(address: Address, seconds: float) -> list[tuple[float, int]]:
    """The real display, telling when it first had each tick on the screen."""
    from shieldwall_cli._common.priority import as_display

    as_display()
    from shieldwall_display._main import main as show
    from shieldwall_display._windows.table_window import TableWindow

    flips, flip = [], TableWindow.flip

    def noting(window: TableWindow) -> None:
        flip(window)
        flips.append((time.time(), window._timeline._shown))

    TableWindow.flip = noting
    options = {"spectator": False, "fullscreen": False, "size": (1280, 720), "screenshot": None}
    show(Config(), address, threading.Event(), seconds=seconds, **options)
    return flips


def plot(path: Path, series: dict[str, list[float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7.5, 3.2), dpi=110, layout="constrained")
    axes = figure.add_subplot(xlabel="delay (ms)", ylabel="share at or below", xlim=(0, 70))
    for name, delays in series.items():
        axes.ecdf(delays, label=name)
    for ticks in (1, 1.5):
        axes.axvline(ticks * TICK_MS, color="grey", linestyle=":")
        axes.text(ticks * TICK_MS + 0.4, 0.03, f"{ticks} tick{'s' * (ticks > 1)}", color="grey")
    axes.legend(loc="lower right")
    figure.savefig(path)


def main(seconds: float, picture: Path | None) -> None:
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        Processes(Path(folder), quiet=True) as table,
        context.Pool(3) as pool,
    ):
        os.environ["XDG_STATE_HOME"] = folder
        if not (clip := default_folder() / "video_test2.avi").exists():
            film(clip := Path(folder) / "hands.avi", seconds + 4 * SETTLING)
        table.start("server", "--journal")
        table.start("sensor", "--journal", "--source", clip)
        shown = pool.apply_async(display, (table.address, seconds + SETTLING))
        table.wait_for_status(lambda status: len(status["sources"]) == 2, "the sensor and display")
        time.sleep(SETTLING)
        before = table.wait_for_status()
        heard = pool.apply_async(listen, (table.address, seconds))
        bare = pool.apply(sleep_loop, (seconds,))
        after = table.wait_for_status()
        (delays, arrivals), flips = heard.get(), np.array(shown.get())
    late = (after["late_ticks"] - before["late_ticks"]) / (after["tick"] - before["tick"])
    firsts = np.searchsorted(flips[:, 1], list(arrivals))
    own = [
        1000 * (flips[n, 0] - at)
        for n, at in zip(firsts, arrivals.values(), strict=True)
        if n < len(flips)
    ]
    report("image to snapshot at a display, median", np.median(delays) / TICK_MS, "ticks", most=1)
    report(
        "image to snapshot at a display, p99",
        np.percentile(delays, 99) / TICK_MS,
        "ticks",
        most=1.5,
    )
    report("the display's own delay, median", np.median(own), "ms")
    report("the display's own delay, p99", np.percentile(own, 99), "ms")
    report("the display's rate", len(flips) / (flips[-1, 0] - flips[0, 0]), "fps")
    report("ticks over 2 ms late", 100 * late, "%")
    report("beats of a bare sleep loop over 2 ms late", 100 * bare, "%")
    report("the difference", 100 * (late - bare), "points", most=0.1)
    if picture:
        plot(picture, {"image to snapshot": delays, "snapshot to screen": own})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    with a_screen():
        main(arguments.seconds, arguments.plot)
