"""A scripted player of the sandbox's tasks, who plays the same way under every technique.

A movement takes the time that Fitts's law gives and misses slightly; the player then looks and
corrects. Each hand is a generator that yields once per frame.
"""

import cmath
import math
import random

from shieldwall_server.testing import Table, Thing

RATE = 30
_REACTION = 0.17  # seconds


def at(thing):
    return complex(*thing.position)


class Player:
    def __init__(self, task, technique="hybrid", seed=0, **options):
        rules = {"technique": technique, "buttons": False}
        self.table = Table(
            "sandbox", scene=task, seed=seed, rules=rules, rate=RATE, jitter=0.4, **options
        )
        self.dice = random.Random(seed)
        self.overshoots = {}  # by piece: the furthest that it went past its target, in mm
        self._errand = None

    def play(self, *hands, patience=60):
        """Play until the task is done or the time is up, and return the app's status."""
        while self.table.world.tick < patience * 60:
            for hand in hands:
                next(hand, None)
            self.table.step(60 // RATE)
            if self._errand:  # every target lies to the right of where its piece begins
                piece, target = self._errand
                past = (at(piece) - target).real
                self.overshoots[piece] = max(self.overshoots.get(piece, 0), past)
            if self.table.app.status()["phase"] == "done":
                break
        return self.table.app.status()

    def place(self):
        here = at(self.table.entities("ball")[0])
        targets = {target.tint: target for target in self.table.entities("target")}
        for kind in ("ball", "box"):
            while pieces := self.table.entities(kind):
                piece, target = pieces[0], targets[pieces[0].tint]
                yield from self._wait(self._fitts(abs(at(piece) - here)))
                self._errand = piece, at(target)
                yield from self._put_on(piece, target)
                here = at(target)

    def sort(self, sides=(0, 1)):
        """Sort with one finger, which always takes the nearest piece of one of `sides`."""
        width, height = self.table.world.size
        here = complex(width / 2, height / 2)
        while True:
            waiting = [
                (piece, side)
                for piece, side in self.table.app._scene._pieces
                if side in sides and abs(piece.position.x / width - side) > 0.22
            ]
            if not waiting:
                yield
                continue
            piece, side = min(waiting, key=lambda each: abs(at(each[0]) - here))
            yield from self._wait(self._fitts(abs(at(piece) - here)))
            finger = yield from self._press(piece)
            here = complex(width * (0.13 + 0.74 * side), finger.y)
            yield from self._move([finger], [here], precision=90)
            self._lift(finger)

    def steer(self):
        while True:
            ball = self.table.entities("ball")[0]
            yield from self._wait(_REACTION)
            finger = yield from self._press(ball)
            while ball.draggable and abs(at(ball) - complex(finger.x, finger.y)) < 25:
                ahead = self.table.entities("waypoint")[-self.table.app.status()["left"]]
                to = complex(finger.x, finger.y) + at(ahead) - at(ball)
                yield from self._move([finger], [to], precision=8)
            self._lift(finger)

    def _put_on(self, piece, target):
        """Move a piece to its target: a ball with one finger, a box with one at each end."""
        grips = [0] if piece.kind == "ball" else [-27, 27]
        fingers = []
        for grip in grips:
            fingers.append((yield from self._press(piece, cmath.rect(grip, piece.angle))))
        while piece.alive:
            turn = math.remainder(target.angle - piece.angle, math.pi) * (piece.kind == "box")
            offsets = [complex(finger.x, finger.y) - at(piece) for finger in fingers]
            if max(abs(o) - abs(grip) for o, grip in zip(offsets, grips, strict=True)) > 20:
                break  # the piece has slipped from the fingers
            if abs(at(target) - at(piece)) > 4 or abs(turn) > 0.12:
                ends = [at(target) + offset * cmath.rect(1, turn) for offset in offsets]
                yield from self._move(fingers, ends, precision=14)
            yield from self._wait(_REACTION)
        for finger in fingers:
            self._lift(finger)

    def _press(self, piece, offset=0):
        aim = at(piece) + offset + complex(*piece.body.velocity) / RATE + self._miss(2)
        finger = Thing(self.table, (aim.real, aim.imag), None, None, "test")  # without a step
        yield
        return finger

    def _lift(self, finger):
        self.table._things.remove(finger)

    def _move(self, fingers, ends, precision):
        """Move on a minimum-jerk path, with an error that grows with the distance."""
        starts = [complex(finger.x, finger.y) for finger in fingers]
        distance = max(abs(end - start) for start, end in zip(starts, ends, strict=True))
        frames, miss = round(self._fitts(distance, precision) * RATE), self._miss(distance / 50)
        for frame in range(1, frames + 1):
            share = (t := frame / frames) ** 3 * (10 - 15 * t + 6 * t**2)
            for finger, start, end in zip(fingers, starts, ends, strict=True):
                to = start + (end + miss - start) * share
                finger.x, finger.y = to.real, to.imag
            yield

    def _wait(self, seconds):
        yield from range(round(seconds * RATE))

    def _miss(self, spread):
        return complex(self.dice.gauss(0, spread), self.dice.gauss(0, spread))

    @staticmethod
    def _fitts(distance, precision=35):
        return 0.1 + 0.15 * math.log2(1 + distance / precision)
