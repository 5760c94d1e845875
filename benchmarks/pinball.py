"""Pinball under random play: whether a ball ever escapes or sticks, and what a tick costs.

With --games N, it instead compares blind pressing with timed play, in N games of each player.
"""

import argparse
import gc
import time
from functools import partial
from unittest.mock import patch

import numpy as np

from _load import hands_frame
from _report import report
from apps.pinball.players import Masher, Watcher, play_game
from apps.pinball.random_play import play_randomly
from shieldwall._config.schema import Config
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from shieldwall_server.testing import Table

BUDGET_MS = 1000 / 60
MASHERS = {
    "both held up": partial(Masher, 0, share=1),
    "both held for 2 s at a time": partial(Masher, 0.4, share=0.8),
    **{f"together at {rate} Hz": partial(Masher, rate) for rate in (1, 3, 7)},
    **{f"alternating at {rate} Hz": partial(Masher, rate, True) for rate in (0.5, 2, 5)},
    "brief taps at 0.4 Hz": partial(Masher, 0.4, share=0.05),
}
WATCHERS = {"timed": Watcher, "timed, both at once as with a mouse": partial(Watcher, both=True)}


@patch("shieldwall_apps.pinball._app.Pinball._draw", lambda _: None)  # it changes no outcome
def balance(games: int, size: tuple[float, float]) -> None:
    """A timed game is stopped after two minutes, so its score is a lower bound."""
    print(f"{size[0]} x {size[1]} mm")
    best = 0.0
    for name, player in MASHERS.items():
        seconds, scores = np.array([play_game(player(), n, size) for n in range(games)]).T
        report(f"{name}: longest game", seconds.max(), "s", most=120)
        report(f"{name}: mean score", scores.mean() / 1000, "thousand")
        best = max(best, scores.mean())
    for name, player in WATCHERS.items():
        scores = np.array([play_game(player(), n, size, limit=120)[1] for n in range(games)])
        report(f"{name}: mean score / the best blind mean", scores.mean() / best, least=3)


def tick_costs(hands: int, ticks: int) -> np.ndarray:
    """With three balls always in play. A tick is: decode a frame, step, and encode the snapshot."""
    simulation = Simulation(first_start(Config(), "pinball", 1))
    picture, random, costs = SnapshotBuilder(simulation), np.random.default_rng(0), []
    gc.freeze()  # as the server does
    for tick in range(ticks):
        data, machine = hands_frame(tick, hands, random), simulation.run.app.machine
        if len(machine.balls) < 3:
            machine.add_ball(complex(random.uniform(300, 580), 35), random.uniform(-900, 900))
        began = time.thread_time()
        outcome = simulation.step([decode_frame(data)])
        encode_snapshot(picture.snapshot(outcome.events))
        costs.append(1000 * (time.thread_time() - began))
        assert not outcome.failures
    return np.array(costs)


def random_play(minutes: int, seed: int) -> None:
    for hands in (2, 10):
        costs, name = tick_costs(hands, 1500), f"3 balls, {hands} hands: tick"
        report(f"{name}, median", np.median(costs), "ms")
        report(f"{name}, p99", np.percentile(costs, 99), "ms", most=round(BUDGET_MS / 2, 2))
    referee, events = play_randomly(Table("pinball", seed=seed), seed, minutes * 60)
    name = f"{minutes} minutes of random play"
    report(f"{name}: moves of a ball judged", referee.moves)
    for kind, what in (("game_over", "games"), ("multiball", "multi-balls"), ("block", "blocks")):
        report(f"{name}: {what}", events[kind])
    for fault in ("left the field", "passed a wall", "passed a flipper"):
        report(f"{name}: a ball {fault}", referee.faults[fault], most=0)
    report(f"{name}: nudges of a stuck ball", events["nudge"])
    report(f"{name}: longest stay of a ball in one place", referee.longest_stay / 60, "s", most=12)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10, help="of random play; the target is 60")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--games", type=int, default=0)
    options = parser.parse_args()
    if options.games:
        balance(options.games, (885, 498))
        balance(options.games, (498, 885))
    else:
        random_play(options.minutes, options.seed)
