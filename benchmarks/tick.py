"""What a busy tick costs the server, and its snapshots a spectator."""

import gc
import math
import re
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from _endless_defense import ENDLESS, top_up
from _load import endless_match, hands_frame
from _release import RELEASE, tick_costs
from _report import report
from shieldwall import Contact
from shieldwall._config.schema import Config
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from support.processes import shieldwall

BUDGET_MS = 1000 / 60
WARM_UP = 120
HEADERS = 9 + 66  # bytes of ZeroMQ's framing, and of TCP, IP and Ethernet for each packet


def measure(hands: int, shots: int, ticks: int) -> tuple[np.ndarray, np.ndarray]:
    """As in the server, a tick is: step, build the snapshot, encode it. Decoding comes before."""
    simulation, random = endless_match(), np.random.default_rng(0)
    picture, costs, sizes = SnapshotBuilder(simulation), [], []
    gc.freeze()  # as the server does
    for tick in range(WARM_UP + ticks):
        data = hands_frame(tick, hands, random)
        top_up(simulation.run.app, shots, random)
        frame, began = decode_frame(data), time.thread_time()
        outcome = simulation.step([frame])
        snapshot = encode_snapshot(picture.snapshot(outcome.events))
        if tick % 60 == 0:
            simulation.run.digest()  # as when recording
        costs.append(1000 * (time.thread_time() - began))
        sizes.append(len(snapshot) + HEADERS * (1 + len(snapshot) // 1448))
    world = simulation.run.world
    assert simulation.run.app.phase == "playing"
    assert sum(shield.solid for shield in world.shields) == hands
    return np.array(costs[WARM_UP:]), np.array(sizes[WARM_UP:])


def offline_speed(hands: int, shots: int, ticks: int) -> tuple[float, float]:
    """`simulate` on a recording of a 60 Hz source. Returns its speed and the mean shots."""
    config = Config(apps={"defense": ENDLESS | {"projectiles": shots, "powerup_seconds": 0}})
    simulation, random, flying = (
        Simulation(first_start(config, None, 1)),
        np.random.default_rng(0),
        [],
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "match.mcap"
        recorder = Recorder(simulation, RotatingRecording(path))
        for tick in range(ticks):
            frame = decode_frame(hands_frame(tick, hands, random))
            if tick % 16 == 0:  # a tap on every cannon
                taps = [
                    Contact(
                        100 + n,
                        x,
                        y,
                        angle=math.atan2(0.5 - y, 0.5 - x) + random.uniform(-0.5, 0.5),
                    )
                    for n, (x, y) in enumerate(product((0.05, 0.95), (0.09, 0.91)))
                ]
                frame = replace(frame, contacts=(*frame.contacts, *taps))
            recorder.add(simulation.step([frame]))
            flying.append(sum(len(team.projectiles) for team in simulation.run.app.teams))
        recorder.close()
        speeds = [
            float(re.search(r"at (\d+) times", shieldwall("simulate", path).stdout)[1])
            for _ in range(7)
        ]
    return float(np.median(speeds)), float(np.mean(flying))


def live_costs(app: str, ticks: int) -> tuple[np.ndarray, np.ndarray]:
    """Return what live ticks under ten hands cost the last release, and this version."""
    random = np.random.default_rng(0)
    frames = [hands_frame(tick, 10, random) for tick in range(WARM_UP + ticks)]
    old, new = tick_costs(str(Path(__file__).with_name(app)), frames)
    return np.array(old[WARM_UP:]), np.array(new[WARM_UP:])


def against_release() -> None:
    old, new = live_costs("_endless_defense.py", 900)
    report(f"10 hands, 100 shots: live tick of {RELEASE}, mean", old.mean(), "ms")
    report("10 hands, 100 shots: live tick, mean", new.mean(), "ms")
    report("10 hands, 100 shots: their ratio", new.mean() / old.mean(), most=0.5)
    old, new = live_costs("_many_balls.py", 180)
    report(f"10 hands, 1,000 balls: live tick of {RELEASE}, mean", old.mean(), "ms")
    report("10 hands, 1,000 balls: live tick, mean", new.mean(), "ms")
    p99 = np.percentile(new, 99)
    report("10 hands, 1,000 balls: live tick, p99", p99, "ms", most=round(BUDGET_MS, 2))


if __name__ == "__main__":
    against_release()
    costs, sizes = measure(hands=10, shots=100, ticks=3600)
    report("10 hands, 100 shots: tick, median", np.median(costs), "ms")
    report(
        "10 hands, 100 shots: tick, p99",
        np.percentile(costs, 99),
        "ms",
        most=round(BUDGET_MS / 4, 2),
    )
    report(
        "10 hands, 100 shots: a spectator receives", sizes.mean() * 8 * 60 / 1e6, "Mbit/s", most=2
    )
    speed, flying = offline_speed(2, 20, 3600)
    report(f"2 hands, {flying:.1f} shots on average: `simulate`", speed, "× real", least=30)
