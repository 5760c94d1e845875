"""What the river costs the server and a spectator, with ten hands or ten fingers at work."""

import gc
import math
import time

import numpy as np

from _load import hands_frame
from _report import report
from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from tick import BUDGET_MS, HEADERS

FILLING, MEASURED = 720, 1800  # ticks


def fingers_frame(tick: int, fingers: int, random: np.random.Generator) -> bytes:
    """Fingers that scribble over the whole table, and begin a new stroke every two seconds."""
    seconds = tick / 60
    contacts = tuple(
        Contact(
            (tick + 12 * n) // 120 * fingers + n,
            0.5 + 0.44 * math.sin(seconds * (0.5 + 0.05 * n) + n),
            0.5 + 0.44 * math.sin(seconds * (1.1 - 0.07 * n) + 2 * n),
        )
        for n in range(fingers)
    )
    return encode_frame(Frame("camera", 0, tick, seconds, "person", contacts))


def measure(name: str, make_frame) -> None:
    """As in the server, a tick is: step, build the snapshot, encode it."""
    simulation, random = Simulation(first_start(Config(), "river", 1)), np.random.default_rng(0)
    builder, costs, sizes = SnapshotBuilder(simulation), [], []
    for _ in range(FILLING):
        simulation.step([])
    gc.freeze()  # as the server does
    for tick in range(MEASURED):
        frame, began = decode_frame(make_frame(tick, 10, random)), time.thread_time()
        snapshot = encode_snapshot(builder.snapshot(simulation.step([frame]).events))
        if tick % 60 == 0:
            simulation.run.digest()  # as when recording
        costs.append(1000 * (time.thread_time() - began))
        sizes.append(len(snapshot) + HEADERS * (1 + len(snapshot) // 1448))
    status = simulation.run.app.status()
    lost = status["inflow_ml"] - status["outflow_ml"] - status["water_ml"]
    busiest = np.reshape(sizes, (-1, 60)).sum(axis=1).max()
    report(f"{name}: a cell", status["cell_mm"], "mm", most=3.5)
    report(f"{name}: tick, median", np.median(costs), "ms")
    report(f"{name}: tick, p99", np.percentile(costs, 99), "ms", most=round(BUDGET_MS / 2, 2))
    report(f"{name}: a spectator's busiest second", busiest * 8 / 1e6, "Mbit/s", most=6)
    report(f"{name}: water lost or gained", 100 * abs(lost) / status["water_ml"], "%", most=0.1)


if __name__ == "__main__":
    measure("river, 10 hands", hands_frame)
    measure("river, 10 fingers", fingers_frame)
