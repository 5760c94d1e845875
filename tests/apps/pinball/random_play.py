"""Random play by fingers, hands and objects, and a referee who checks every move of every ball."""

import math
import random
from collections import Counter

import numpy as np
import shapely

from shieldwall_apps.pinball._playfield.geometry import area_within, pair

RULER = [(-140, -12), (140, -12), (140, 12), (-140, 12)]
MUG = [(40 * math.cos(n * math.pi / 8), 40 * math.sin(n * math.pi / 8)) for n in range(16)]
CUP = [(-50, -40), (-38, -40), (-38, 28), (38, 28), (38, -40), (50, -40), (50, 40), (-50, 40)]
BUTTONS = (176, 424), (709, 424), (819, 450)


class RandomPlayer:
    """Mashes the buttons, and lands things on the balls, sweeps them at walls, and parks them."""

    def __init__(self, table, seed):
        self.table, self.rng = table, random.Random(seed)
        self.fingers, self.things = {}, []

    def act(self):
        """Call it about ten times a second."""
        rng, table = self.rng, self.table
        for button in BUTTONS:
            if rng.random() < 0.3:
                if finger := self.fingers.pop(button, None):
                    finger.lift()
                else:
                    self.fingers[button] = table.press(*button)
        balls = table.entities("ball")
        near = rng.choice(balls).position if balls else table.world.size / 2
        x, y = near.x + rng.uniform(-60, 60), near.y + rng.uniform(-60, 60)
        x, y, angle = min(max(x, 45), 840), min(max(y, 0), 498), rng.uniform(-3, 3)
        roll = rng.random()
        if roll < 0.03 and len(self.things) < 3:
            shape = rng.choice((RULER, MUG, CUP, None))
            self.things.append(table.put(shape, x, y, angle) if shape else table.put_hand(x, y))
        elif roll < 0.09 and self.things:
            rng.choice(self.things).glide(x, y, rng.uniform(0.1, 0.8), angle)
        elif roll > 0.97 and self.things:
            self.things.pop(rng.randrange(len(self.things))).lift()


class Referee:
    """Judges with shapely, and shares no geometry of contact with the machine."""

    def __init__(self, table):
        self.table = table
        self.faults = Counter()
        self.moves = 0
        self.longest_stay = 0  # ticks for which a free ball stayed within 30 mm of one place
        self._machine, self._log, self._stays = None, [], {}

    def track(self):
        """Call it between steps of the table."""
        app, tick = self.table.app, self.table.world.tick
        if app.machine is not self._machine:
            self.judge()
            self._follow(app)
        raised = [flipper.pivot for flipper in app.machine.flippers if flipper.pressed]
        stays, self._stays = self._stays, {}
        for ball in app.machine.balls:
            if ball is not app.play.loaded and all(abs(ball.at - at) > 80 for at in raised):
                place, since = stays.get(ball, (ball.at, tick))
                self._stays[ball] = (place, since) if abs(ball.at - place) < 30 else (ball.at, tick)
                self.longest_stay = max(self.longest_stay, tick - since)
        if len(self._log) > 20_000:
            self.judge()

    def _follow(self, app):
        machine = self._machine = app.machine
        self._field = area_within(app.playfield.outline.points)
        shapely.prepare(self._field)
        fixed = [r for r in machine.rails if r.kind in ("wall", "slingshot", "stand", "bumper")]
        self._walls = shapely.STRtree(
            [shapely.LineString([pair(r.start), pair(r.end + 1e-9)]) for r in fixed]
        )
        space, balls = self.table.world.space, machine.balls
        step, last = space.step, {}

        def logged(seconds):
            """Log each ball's move since the substep before, whatever has moved it."""
            step(seconds)
            now = [flipper.angle for flipper in machine.flippers]
            for ball in balls:
                if ball.ramp:
                    last.pop(ball, None)
                    continue
                start, then = last.get(ball, (ball.at, now))
                last[ball] = ball.at, now
                self._log.append((start, ball.at, *then, *now))

        space.step = logged

    def judge(self):
        if not self._log:
            return
        log, self._log = np.array(self._log), []
        self.moves += len(log)
        ends = np.stack([log[:, :2].real, log[:, :2].imag], axis=-1)
        self.faults["passed a wall"] += self._walls.query(
            shapely.linestrings(ends), "intersects"
        ).shape[1]
        self.faults["left the field"] += int(
            (~shapely.contains_xy(self._field, *ends[:, 1].T)).sum()
        )
        flippers = self._machine.flippers
        for index, flipper in enumerate(flippers):
            angles = log[:, [2 + index, 2 + len(flippers) + index]].real
            seen = (log[:, :2] - flipper.pivot) * np.exp(-1j * angles)
            before, after = seen[(seen.imag[:, 0] < 0) != (seen.imag[:, 1] < 0)].T
            crossings = (before + (after - before) * before.imag / (before - after).imag).real
            through = (crossings >= 0) & (crossings <= flipper.length)
            self.faults["passed a flipper"] += int(through.sum())


def play_randomly(table, seed, seconds):
    """Returns the referee, and how many events there were of each kind."""
    player, referee, events = RandomPlayer(table, seed), Referee(table), Counter()
    end = table._simulation.tick + seconds * 60
    while table._simulation.tick < end:
        referee.track()
        player.act()
        table.step(5)
        events.update(event.kind for event in table.events)
        table.events.clear()
    referee.judge()
    return referee, events
