"""Memory over a million ticks of every app and scene, under random fingers, hands and keys.

Each tick is the server's: decode, step, snapshot, encode, journal and saves. It takes a while.
"""

import argparse
import gc
import os
import random
import resource
import shutil
import tempfile
from itertools import count, cycle
from pathlib import Path

from _report import report
from shieldwall import Contact, Frame
from shieldwall._base.store import data_folder
from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import mug, open_hand, ruler
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall._recording.inputs import Command
from shieldwall_server._jobs import log_failure, serve
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import journal_recording
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from shieldwall_server.api import installed_apps

SIZE = Config().size
VISIT = 2000  # ticks in one scene
WARM_UP = 0.1  # of all ticks


class Visitors:
    """Fingers and objects that come, wander and go, at 30 Hz, from a source that often restarts."""

    def __init__(self) -> None:
        self._chance, self._ids = random.Random(0), count()
        self._things: list[list] = []  # id, shape or None, place, step, frames left

    def frame(self, tick: int) -> bytes:
        chance = self._chance
        if chance.random() < 0.07:
            shape = chance.choice([None] * 9 + [open_hand(), ruler(), mug()])
            at = complex(chance.uniform(0, SIZE[0]), chance.uniform(0, SIZE[1]))
            at = chance.choice([at] * 6 + [45 + 45j, 840 + 453j])
            step = complex(chance.gauss(0, 5), chance.gauss(0, 5))
            self._things.append([next(self._ids), shape, at, step, chance.randrange(1, 40)])
        self._things = [
            [n, s, at + step, step, left - 1] for n, s, at, step, left in self._things if left
        ]
        contacts = [
            Contact(n, min(max(at.real / SIZE[0], 0), 1), min(max(at.imag / SIZE[1], 0), 1))
            for n, shape, at, *_ in self._things
            if shape is None
        ]
        shields = [s.placed(at, n).shield(n, SIZE) for n, s, at, *_ in self._things if s]
        keys = ("left", "right", "space")[tick // 40 % 5 :][:1]
        header = f"visitors-{tick // 5000}", tick // 700, tick, tick / 60, "person"
        return encode_frame(Frame(*header, tuple(contacts), tuple(shields), keys))


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def soak(ticks: int) -> None:
    apps = installed_apps()
    scenes = {name: cycle(app.scenes) for name, app in apps.items()}
    names = cycle([*apps, "defense"])
    sketches = count()
    simulation = Simulation(first_start(Config(), None, 0))
    picture, recorder = (
        SnapshotBuilder(simulation),
        Recorder(simulation, journal_recording(0, Config().storage)),
    )
    visitors, answers, failures, warm, later = Visitors(), [], 0, [], []
    gc.freeze()  # as the server does
    for tick in range(ticks):
        inputs = [] if tick % 2 else [decode_frame(visitors.frame(tick))]
        if tick % VISIT == 0:
            name = next(names)
            if name == "sketch" and next(sketches) % 3 == 0:
                shutil.rmtree(data_folder(name), ignore_errors=True)  # ink is data, not a leak
            inputs.append(Command("app", f"{name}:{next(scenes[name])}"))
            (warm if tick <= ticks * WARM_UP else later).append(resident_mb())
        outcome = simulation.advance([*inputs, *answers])
        encode_snapshot(picture.snapshot(outcome.events))
        recorder.add(outcome)
        answers = [serve(request, data_folder(request.app)) for request in outcome.requests]
        for failure in outcome.failures:
            failures += 1
            log_failure(failure)
    recorder.close()
    report(f"resident after {round(ticks * WARM_UP):,} ticks of warm-up, at most", max(warm), "MB")
    report(f"growth of that peak by tick {ticks:,}", max(later) - max(warm), "MB", most=10)
    half = len(later) // 2
    report("of that, in the second half", max(later) - max(warm + later[:half]), "MB")
    report("exceptions in apps", failures, most=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_STATE_HOME"] = home
        soak(parser.parse_args().ticks)
