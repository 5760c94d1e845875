"""What a busy tick costs the server, and its snapshots a spectator."""

import gc
import time

import numpy as np

from _load import endless_match, hands_frame, top_up
from _report import report
from shieldwall._frame import decode_frame
from shieldwall._snapshot import encode_snapshot
from shieldwall_server._picture import Picture

BUDGET_MS = 1000 / 60
WARM_UP = 120
HEADERS = 9 + 66  # bytes of ZeroMQ's framing, and of TCP, IP and Ethernet for each packet


def measure(hands: int, shots: int, ticks: int) -> tuple[np.ndarray, np.ndarray]:
    """As in the server, a tick is: step, build the snapshot, encode it. Decoding comes before."""
    simulation, random = endless_match(), np.random.default_rng(0)
    picture, costs, sizes = Picture(simulation), [], []
    gc.freeze()  # as the server does
    for tick in range(WARM_UP + ticks):
        data = hands_frame(tick, hands, random)
        top_up(simulation, shots, random)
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


def offline_speed(hands: int, shots: int, ticks: int) -> float:
    """What `simulate` does for each tick: decode and step."""
    simulation, random, spent = endless_match(), np.random.default_rng(0), 0.0
    for tick in range(ticks):
        data = hands_frame(tick, hands, random)
        top_up(simulation, shots, random)
        began = time.thread_time()
        simulation.step([decode_frame(data)])
        spent += time.thread_time() - began
    return ticks / 60 / spent


if __name__ == "__main__":
    costs, sizes = measure(hands=10, shots=100, ticks=1200)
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
    report("2 hands, 20 shots: offline speed", offline_speed(2, 20, 1200), "× real", least=30)
