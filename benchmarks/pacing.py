"""Lag, judder and prediction at each refresh rate, on a simulated clock. Load does not matter.

Judder is the error of a frame's step in mm, for something that moves evenly at 500 mm/s. One
repeated or skipped tick would be 8.3 mm.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import _report  # noqa: F401

# isort: split
import numpy as np

from support import simulated_display as model

REFRESHES = 60, 59.94, 75, 120, 144, None
BRAKING = 0.1, 0.05, 0.0  # seconds that a stop takes
SEEDS, SECONDS = range(2), 10


def measure(refresh: float | None, camera: model.Camera) -> list[list[float]]:
    displays = [model.SimulatedDisplay(refresh, camera, seed=seed) for seed in SEEDS]
    runs = [(display, display.run(SECONDS)) for display in displays]
    series = [
        [display.delays(frames) for display, frames in runs],
        [display.delays(frames, "visible") for display, frames in runs],
        [model.judder(frames, "free") for _, frames in runs],
        [model.judder(frames, "outline") for _, frames in runs],
        [model.errors(display, frames, "outline") for display, frames in runs],
        [model.errors(display, frames, "held") for display, frames in runs],
    ]
    for seconds in BRAKING:
        display = model.SimulatedDisplay(refresh, camera, model.stop_and_go(seconds))
        series.append([model.overshoots(display, display.run(2 * SECONDS))])
    return [np.concatenate(parts).tolist() for parts in series]


def plot(path: Path, series: dict[str, list[float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7.5, 3.2), dpi=110, layout="constrained")
    axes = figure.add_subplot(
        xlabel="image to frame submitted (ms)", ylabel="share at or below", xlim=(0, 50)
    )
    for name, values in series.items():
        axes.ecdf(values, label=name)
    axes.plot([25, 40], [0.5, 0.99], "kx", label="targets")
    axes.legend(loc="lower right")
    figure.savefig(path)


def main(picture: Path | None) -> None:
    titles = ["submitted", "visible", "judder free", "judder hand", "hand off by", "held off by"]
    titles += [f"stop {1000 * seconds:g} ms" for seconds in BRAKING]
    delays = {}
    for camera in (model.STEADY, model.JITTERY, replace(model.STEADY, rate=120)):
        print(f"{camera}: median / p99, in ms from the image (two columns) or in mm")
        print(f"{'refresh':<9}", *(f"{title:>12}" for title in titles))
        for refresh in REFRESHES:
            name, series = f"{refresh} Hz" if refresh else "no vsync", measure(refresh, camera)
            cells = ("{:.1f} / {:.1f}".format(*np.percentile(s, [50, 99])) for s in series)
            print(f"{name:<9}", *(f"{cell:>12}" for cell in cells), flush=True)
            delays.setdefault(name, series[0])
    if picture:
        plot(picture, delays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="draws the delays, and needs matplotlib")
    main(parser.parse_args().plot)
