"""What a tick costs with about 1,000 particles' worth of hands on a crowded table.

With the argument `release`, it only compares particles and sand with the last release.
"""

import gc
import math
import sys
import time
from pathlib import Path

import numpy as np
import pymunk

from _report import report

# isort: split
from _crowds import hands
from _release import RELEASE, tick_costs
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_server._internals import internals
from shieldwall_server._manipulation.grip import FINGER_GRIP
from shieldwall_server._manipulation.particle_proxy import RADIUS, Particles
from shieldwall_server._manipulation.proxy import make_solid, pair
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from shieldwall_server.api import Circle, Look
from support.pieces import add_piece, empty_table

HALF_BUDGET_MS = round(1000 / 60 / 2, 2)
HANDS = 9
WARM_UP = 30


class MadeAnew(Particles):
    """The paper's way: every particle is a new body each tick, and rubs or collides by itself."""

    made = ()

    def move(self, velocities, colliding, tops):
        self._space.remove(*self.made)
        self.made = []
        for place, velocity, top in zip(
            self.places.tolist(), velocities.tolist(), tops.tolist(), strict=True
        ):
            body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
            body.position, body.velocity = pair(place), pair(velocity)
            if top < 0:
                part = pymunk.Circle(body, RADIUS)
                make_solid(part)
            else:
                piece = self._pieces.rows[top]
                part = pymunk.PivotJoint(body, piece.body, pair(place))
                part.max_bias, part.max_force = 0, piece.mass * FINGER_GRIP / 10
            self.made += body, part
        self._space.add(*self.made)


def crowded_table(technique, objects, **sensor):
    table = empty_table(technique, **sensor)
    (width, height), look = table.world.size, Look(Circle(5))
    columns = round(math.sqrt(objects * width / height))
    gap = width / columns
    rows = math.ceil(objects / columns)
    for n in range(objects):
        at = (n % columns + 0.5) * gap, (n // columns + 0.5) * height / rows
        add_piece(table, at, (gap * 0.55, gap * 0.55) if n % 2 else gap * 0.3, look=look)
    return table


def measure(technique, objects, ticks, anew=False, **sensor):
    """A tick is: decode a frame, step, build the snapshot and encode it. The hands keep waving."""
    table = crowded_table(technique, objects, **sensor)
    manipulator = internals(table.world).manipulator
    if anew:
        manipulator.particles = MadeAnew(manipulator.pieces)
    homes = [(105 + 168 * (n // 2) + 84 * (n % 2), (120, 378)[n % 2]) for n in range(HANDS)]
    waving = [table.put_hand(*home, (1, -1)[n % 2] * math.pi / 2) for n, home in enumerate(homes)]
    costs, gripped, period = [], [], 60 // sensor.get("rate", 60)
    gc.collect()
    gc.freeze()  # as the server does
    for tick in range(WARM_UP + ticks):
        for n, (hand, (x, y)) in enumerate(zip(waving, homes, strict=True)):
            swing = min(tick / WARM_UP, 1)
            hand.x = x + 35 * swing * math.sin(tick / 12 + n)
            hand.y = y + 25 * swing * math.cos(tick / 10 + n)
            hand.angle = (1, -1)[n % 2] * math.pi / 2 + 0.2 * swing * math.sin(tick / 40 + n)
        sent = [encode_frame(table._frame("test"))] if tick % period == 0 else []
        began = time.thread_time()
        outcome = table._simulation.step([decode_frame(data) for data in sent])
        encode_snapshot(table._snapshots.snapshot(outcome.events))
        costs.append(1000 * (time.thread_time() - began))
        assert not outcome.failures, outcome.failures
        if tick % 30 == 0:
            gripped.append(sum(entity.gripped for entity in table.world.entities))
    gc.unfreeze()
    return np.array(costs[WARM_UP:]), len(manipulator.particles.places), np.mean(gripped)


def against_release():
    frames = [encode_frame(hands(tick)) for tick in range(WARM_UP + 240)]
    particles = str(Path(__file__).with_name("_crowded_app.py"))
    for name, app in (("1,000 particles on 200 objects", particles), ("sand", "sandbox:sand")):
        old, new = (np.mean(costs[WARM_UP:]) for costs in tick_costs(app, frames))
        report(f"{name}: a live tick at {RELEASE}, mean", old, "ms")
        report(f"{name}: a live tick now, mean", new, "ms")
        report(f"{name}: now, of that release", new / old, most=0.5)


def techniques():
    for objects, ticks in ((200, 500), (2000, 60)):
        targets = objects == 200
        paper, particles, _ = measure("particles", objects, ticks // 6, anew=True)
        print(f"{HANDS} hands, {particles} particles, {objects} objects")
        report("  the paper's way: tick, median", np.median(paper), "ms")
        for name, technique, sensor in (
            ("particles", "particles", {}),
            ("hybrid", "hybrid", {}),
            ("hybrid, 30 Hz jittery camera", "hybrid", {"rate": 30, "jitter": 0.5}),
        ):
            costs, _, gripped = measure(technique, objects, ticks, **sensor)
            report(f"  {name}: objects gripped", gripped)
            report(f"  {name}: tick, median", np.median(costs), "ms")
            p99, share = np.percentile(costs, 99), np.median(costs) / np.median(paper)
            report(f"  {name}: tick, p99", p99, "ms", most=HALF_BUDGET_MS if targets else None)
            report(f"  {name}: median, of the paper's way", share, most=0.25 if targets else None)


if __name__ == "__main__":
    against_release()
    if "release" not in sys.argv:
        techniques()
