"""Shots fired at a thin ruler. A test fires a few hundred, and a benchmark ten thousand."""

import cmath
import math
from itertools import pairwise

import numpy as np

from shieldwall import Frame
from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import Silhouette, ruler
from shieldwall._recording.inputs import RunStart
from shieldwall_server._sim.simulation import Simulation
from shieldwall_server.api import App, Ball

SIZE = (885.0, 498.0)
PIXEL = SIZE[0] / 640
LENGTH, THICKNESS = 300.0, 4.0
MIDDLE = complex(*SIZE) / 2


def _sweeping(time):
    """Return the pose of a ruler that moves back and forth at 1 m/s, long side first."""
    phase = time * 1000 % 800
    return MIDDLE + min(phase, 800 - phase) - 200, math.pi / 2


MOTIONS = {
    "still": lambda time: (MIDDLE, 0.4),
    "sweeping": _sweeping,
    "spinning": lambda time: (MIDDLE, time * 2 * math.tau),
}


class Range(App):
    """An empty table."""

    def start(self):
        self.bounces = []

    def on_shield_hit(self, ball, shield, at):
        self.bounces.append(ball)


def open_range(app=Range):
    return Simulation(RunStart("range", "default", 0, Config().model_dump()), lambda _: app)


def frame_of(tick, *shapes, jitter=None):
    """Return a frame of shields. `jitter` is a random generator that moves vertices by a pixel."""
    shields = []
    for number, shape in enumerate(shapes):
        if shape is not None:
            noise = (
                jitter.uniform(-PIXEL, PIXEL, (len(shape.outline), 2)) @ (1, 1j) if jitter else 0
            )
            shields.append(Silhouette(shape.outline + noise, shape.holes).shield(number, SIZE))
    return Frame("camera", 0, tick, tick / 60, shields=tuple(shields))


def fire_at_ruler(motion, shots, seed=0):
    """Return how many shots passed through the ruler, and how many bounced.

    A shot has passed when it changes sides within the ruler's length. The ruler's true pose of
    one tick earlier is used, which is the lag that a 30 Hz source is allowed.
    """
    random, simulation = np.random.default_rng(seed), open_range()
    world, pose = simulation.run.world, MOTIONS[motion]
    flying, passed, bounced, fired, tick = {}, set(), set(), 0, 0

    def seen_from_ruler(point, time):
        centre, angle = pose(time)
        return (point - centre) * cmath.rect(1, -angle)

    while fired < shots or flying:
        shape = ruler(LENGTH, THICKNESS).placed(*pose(tick / 60))
        simulation.step([frame_of(tick, shape, jitter=random)] if tick % 2 == 0 else [])
        now = (tick - 1) / 60
        bounced.update(ball.id for ball in simulation.run.app.bounces)
        simulation.run.app.bounces.clear()
        for ball, (before, born) in list(flying.items()):
            after = complex(*ball.position)
            shares = np.linspace(0, 1, 9)
            path = [
                seen_from_ruler(before + (after - before) * s, now - (1 - s) / 60) for s in shares
            ]
            ends = path[0].imag * path[-1].imag
            crossings = [a for a, b in pairwise(path) if a.imag * b.imag <= 0]
            if ends < 0 and all(abs(at.real) < LENGTH / 2 - 10 for at in crossings):
                passed.add(ball.id)
            flying[ball] = after, born
            if tick - born > 14:
                world.remove(ball)
                del flying[ball]
        for _ in range(min(6, shots - fired) if tick > 4 else 0):
            speed, flight = random.uniform(1500, 2200), random.uniform(0.07, 0.11)
            centre, angle = pose(now + flight)
            target = centre + cmath.rect(random.uniform(-0.45, 0.45) * LENGTH, angle)
            way = cmath.rect(1, angle + random.choice((-1, 1)) * random.uniform(0.5, math.pi - 0.5))
            start, velocity = target - way * speed * flight, way * speed
            local = seen_from_ruler(start, now)
            if abs(local.imag) < 25 and abs(local.real) < LENGTH / 2 + 25:
                continue
            at, radius = (start.real, start.imag), random.uniform(6.5, 12.5)
            ball = Ball(None, at, radius, velocity=(velocity.real, velocity.imag))
            ball.shapes[0].filter = ball.shapes[0].filter._replace(group=1)  # no collisions
            flying[world.add(ball)] = start, tick
            fired += 1
        tick += 1
    return len(passed), len(bounced)
