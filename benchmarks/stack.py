"""Stacking four ways, side by side, and the stack app's cost a tick.

plain pymunk     as the server steps it for any app: 4 substeps of 10 iterations
tuned pymunk     16 substeps of 20 iterations, as much as the app gives to tumbling bricks
centre of mass   the test of Thomsen (2014): a stack is held still if, at each contact area, the
                 centre of mass of all that is above lies over it; otherwise pymunk has it
ours             the app itself, with every brick let go at once

Arguments choose among the parts: outcomes, towers, drift, ticks, levels.
"""

import gc
import random
import sys
import time
from collections import Counter
from itertools import takewhile

from _report import report  # isort: skip

import numpy as np
import pymunk
import shapely
from shapely import affinity

from shieldwall_apps.stack import _scenes as scenes
from shieldwall_server import testing
from support.random_stacks import MU, L, T, random_stacks
from support.stacking import FALLEN, Builder, play_level, romp, try_in_app, watch

HALF_TICK_MS = 1000 / 60 / 2
TABLE = Builder()


def plain(poses, ticks=120, substeps=4, iterations=10):
    space = pymunk.Space()
    space.iterations = iterations
    space.gravity = 0, 9810
    shapes = [pymunk.Poly(space.static_body, [(-900, 0), (900, 0), (900, 99), (-900, 99)])]
    for x, height, angle in poses:
        body = pymunk.Body()
        body.position, body.angle = (x, -height), angle
        shapes.append(pymunk.Poly.create_box(body, (L - 0.6, T - 0.6), 0.3))
        shapes[-1].mass = 0.02
    for shape in shapes:
        shape.friction = MU**0.5
    bodies = [shape.body for shape in shapes[1:]]
    space.add(*bodies, *shapes)

    def step(count):
        for _ in range(substeps * count):
            space.step(1 / 60 / substeps)

    return watch(step, bodies, ticks)


def centre_of_mass(poses, ticks=120):
    """A brick on several others shares its load equally, and must lie over the span of them all."""
    poses = sorted(poses, key=lambda pose: -pose[1])
    brick = shapely.box(-L / 2, -T / 2, L / 2, T / 2)
    shapes = [
        affinity.translate(affinity.rotate(brick, -angle, use_radians=True), x, height)
        for x, height, angle in poses
    ]
    shapes.append(shapely.box(-900, -99, 900, 0))
    loads = [np.array([1.0, x]) for x, _, _ in poses] + [np.zeros(2)]
    for index in range(len(poses)):
        areas = shapely.intersection(
            affinity.translate(shapes[index], 0, -0.05), shapes[index + 1 :]
        )
        under = np.flatnonzero(shapely.area(areas) > 0)
        left, _, right, _ = shapely.total_bounds(areas[under]) if len(under) else (1, 0, 0, 0)
        if not left <= loads[index][1] / loads[index][0] <= right:
            return plain(poses, ticks)
        for other in under:
            loads[index + 1 + other] += loads[index] / len(under)
    return 0.0


def ours(poses, ticks=120):
    return try_in_app(TABLE, poses, ticks)


def tuned(poses, ticks=120):
    return plain(poses, ticks, 16, 20)


METHODS = {
    "plain pymunk": plain,
    "tuned pymunk": tuned,
    "centre of mass": centre_of_mass,
    "ours": ours,
}


def upright(poses):
    return [(x, -y, angle) for x, y, angle in poses]


def outcomes():
    stacks = list(random_stacks(1000))
    report("random stacks that statics says stand", sum(s.stands for s in stacks), "of 1000")
    for name, method in METHODS.items():
        tried = stacks[::4] if method is tuned else stacks  # it is slow
        counts, began = Counter(stack.family for stack in tried), time.thread_time()
        right = Counter(s.family for s in tried if (method(s.poses) <= FALLEN) == s.stands)
        cost = 1000 * (time.thread_time() - began) / len(tried)
        least = 99 if method is ours else None
        report(
            f"{name}: right outcomes of {len(tried)}",
            100 * right.total() / len(tried),
            "%",
            least=least,
        )
        print("    " + ", ".join(f"{f} {right[f]}/{count}" for f, count in counts.items()))
        report(f"{name}: cost of a stack until its outcome", cost, "ms")


def towers():
    """The others get a finished tower and five seconds. Ours is laid a brick at a time, askew."""
    for name, method in list(METHODS.items())[:-1]:
        counts = (*range(2, 20, 2), *range(20, 101, 5))
        standing = takewhile(lambda n, m=method: m(upright(scenes.tower(n)), 300) <= FALLEN, counts)
        report(f"{name}: tallest tower, trying up to 100", max(standing), "bricks")
    table, chance = Builder(), random.Random(0)
    for level in range(100):
        table.lay(chance.uniform(-2, 2), T / 2 + T * level + 0.5)
        table.settle()
    tallest = round(table.app.status()["height_mm"] / T)
    report("ours: tallest tower, trying up to 100", tallest, "bricks", least=50)


def drift():
    """Ours after 60 s; the others after only 10 s, to save time."""
    print("drift after 10 s, but for ours after 60 s")
    print(f"{'    in mm':<20}" + "".join(f"{name:>16}" for name in METHODS))
    worst = 0.0
    for scene, build in scenes.SCENES.items():
        poses = upright(build())
        if scene == "overhang":  # one brick in place of the edge of the quay
            poses = [(-L / 2, T / 2, 0)] + [(x, y + T, angle) for x, y, angle in poses]
        table = Builder(scene)
        table.wait(60)
        shifts = [m(poses, 600) for m in (plain, tuned, centre_of_mass)] + [max(table.shifts())]
        worst = max(worst, shifts[-1])
        cells = ("fell" if shift > FALLEN else f"{shift:.2f}" for shift in shifts)
        print(f"    {scene:<16}" + "".join(f"{cell:>16}" for cell in cells))
    report("ours: worst drift of a scene", worst, "mm", most=0.5)


def ticks():
    """With the snapshot, and without the statics, which a live table leaves to its worker."""
    serve, serving = testing.serve, [0.0]

    def timed(*arguments):
        began = time.thread_time()
        answer = serve(*arguments)
        serving[0] += time.thread_time() - began
        return answer

    testing.serve = timed
    gc.freeze()  # as the live loop does
    for scene, extra in (("tower", 0), ("cards", 0), ("wall", 70)):
        table, costs = Builder(scene, delay=2, overlay=True), []
        for index in range(extra):  # two more towers fill the table to its limit
            table.lay((-240, 240)[index % 2], T / 2 + T * (index // 2))
        name = f"ours: tick, 3 people and a hand on {scene} ({len(table.bricks)} bricks)"
        began = time.thread_time() - serving[0]
        for _ in romp(table, 15, seed=1):
            now = time.thread_time() - serving[0]
            costs.append(1000 * (now - began))
            began = now
        report(f"{name}, mean", float(np.mean(costs)), "ms")
        report(f"{name}, p99", float(np.percentile(costs, 99)), "ms", most=round(HALF_TICK_MS, 2))


def levels():
    """A player whose pieces land up to 2 mm to the side tries each level, with ten seeds."""
    for size in (885, 498), (350, 560):
        table = Builder("levels", delay=3, size=size)
        for number in range(1, len(table.app.stars.levels) + 1):
            attempts = []
            for seed in range(10):
                table.choose(f"level {number}")
                attempts.append(play_level(table, random.Random(seed), 2, attempts=3))
            name = f"{size[0]} x {size[1]} mm, level {number}: won"
            report(f"{name} at once", attempts.count(1), "of 10")
            report(f"{name} within three attempts", 10 - attempts.count(None), "of 10", least=10)


if __name__ == "__main__":
    for part in outcomes, towers, drift, ticks, levels:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
