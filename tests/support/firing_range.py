"""Shots fired at a thin ruler. A test fires a few hundred, and a benchmark ten thousand."""

import cmath
import math
from typing import NamedTuple

import numpy as np
import pymunk

from shieldwall import Frame
from shieldwall._config.schema import Config
from shieldwall._geometry.motion import pair
from shieldwall._geometry.silhouettes import Silhouette, ruler
from shieldwall._recording.inputs import RunStart
from shieldwall_server._sim.simulation import Simulation
from shieldwall_server.api import App, Ball

SIZE = (885.0, 498.0)
PIXEL = SIZE[0] / 640
LENGTH, THICKNESS = 300.0, 4.0
MIDDLE = complex(*SIZE) / 2
ROOM = 260 + 200j  # from the middle to a corner of the walls, which the ruler never reaches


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
        self.bounces, self.hits = [], []

    def on_hit(self, entity, other, at):
        self.hits.append((entity, other, at, self.world.hit_speed, self.world.hit_normal))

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


def add_wall(world, start, end, radius=0.0, bounce=1.0):
    wall = pymunk.Segment(world.space.static_body, pair(start), pair(end), radius)
    wall.elasticity = bounce
    world.space.add(wall)
    return wall


class Result(NamedTuple):
    passed: int  # shots that went through the ruler
    escaped: int  # shots that went through a wall
    bounced: int  # off the ruler
    collided: int  # with another shot


class _Judge:
    """Checks every substep of every shot against the ruler's true pose.

    The pose of one tick earlier is used, which is the lag that a 30 Hz source is allowed.
    """

    def __init__(self, world, pose, walled):
        self._world, self._pose, self._walled = world, pose, walled
        self._step, world.space.step = world.space.step, self._judge_step
        self.time = -2 / 60
        self.flying = {}  # each shot's position, as seen from the ruler
        self.passed, self.escaped = set(), set()

    def seen_from_ruler(self, point):
        centre, angle = self._pose(self.time)
        return (point - centre) * cmath.rect(1, -angle)

    def _judge_step(self, seconds):
        self._step(seconds)
        self.time += seconds
        for ball, a in self.flying.items():
            at = complex(*ball.position)
            b = self.flying[ball] = self.seen_from_ruler(at)
            crosses = a.imag * b.imag < 0
            across = crosses and abs((a + (b - a) * a.imag / (a - b).imag).real) < LENGTH / 2
            if across or (abs(b.real) < LENGTH / 2 - 5 and abs(b.imag) < THICKNESS / 2):
                self.passed.add(ball.id)
            if self._walled and not _in_room(at, 0):
                self.escaped.add(ball.id)


def _in_room(at, margin):
    return (
        abs((at - MIDDLE).real) < ROOM.real - margin
        and abs((at - MIDDLE).imag) < ROOM.imag - margin
    )


def _aim(random, pose, at_ends):
    """Return a point of the ruler, and the direction of a shot at it."""
    (centre, angle), side = pose, random.choice((-1, 1))
    if at_ends:
        along, turn = side * (LENGTH / 2 - random.uniform(0, 10)), random.uniform(-2, 2)
        return centre + cmath.rect(along, angle), cmath.rect(-side, angle + turn)
    along, turn = random.uniform(-0.45, 0.45) * LENGTH, random.uniform(0.5, math.pi - 0.5)
    return centre + cmath.rect(along, angle), cmath.rect(side, angle + turn)


def fire_at_ruler(motion, shots, seed=0, *, at_ends=False, crowded=False):
    """Fire shots. If `crowded`, they collide with each other, within walls of no thickness."""
    random, simulation = np.random.default_rng(seed), open_range()
    world, app, pose = simulation.run.world, simulation.run.app, MOTIONS[motion]
    judge, born, tick = _Judge(world, pose, crowded), {}, 0
    corners = [MIDDLE + c for c in (ROOM, ROOM.conjugate(), -ROOM, -ROOM.conjugate())]
    for index, corner in enumerate(corners if crowded else ()):
        add_wall(world, corners[index - 1], corner)
    while len(born) < shots or judge.flying:
        shape = ruler(LENGTH, THICKNESS).placed(*pose(tick / 60))
        simulation.step([frame_of(tick, shape, jitter=random)] if tick % 2 == 0 else [])
        for ball in [ball for ball in judge.flying if tick - born[ball] > 14]:
            world.remove(ball)
            del judge.flying[ball]
        for _ in range(min(6, shots - len(born)) if tick > 4 else 0):
            speed, flight = random.uniform(1500, 2200), random.uniform(0.04, 0.11)
            target, way = _aim(random, pose(judge.time + flight), at_ends)
            start = target - way * speed * flight
            local = judge.seen_from_ruler(start)
            on_ruler = abs(local.imag) < 25 and abs(local.real) < LENGTH / 2 + 25
            if on_ruler or (crowded and not _in_room(start, 13)):
                continue
            ball = Ball(None, pair(start), random.uniform(6.5, 12.5), velocity=pair(way * speed))
            ball.reports_hits = crowded
            if not crowded:
                ball.shapes[0].filter = pymunk.ShapeFilter(group=1)
            judge.flying[world.add(ball)], born[ball] = local, tick
        tick += 1
    collided = {entity for entity, *_ in app.hits}
    return Result(len(judge.passed), len(judge.escaped), len(set(app.bounces)), len(collided))


def shoot(simulation, at, velocity=0j, radius=6.5, **keywords):
    return simulation.run.world.add(
        Ball(None, pair(at), radius, velocity=pair(velocity), **keywords)
    )


def play(simulation, ticks, shapes=lambda time: [], jitter=None):
    """Step the range, and report `shapes(time)` at 30 Hz."""
    for _ in range(ticks):
        tick = simulation.tick
        frames = [] if tick % 2 else [frame_of(tick, *shapes(tick / 60), jitter=jitter)]
        for failure in simulation.step(frames).failures:
            raise failure
