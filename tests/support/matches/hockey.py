"""Scripted players of hockey. They think in their side's coordinates, with the own goal at 0."""

import cmath
import math

from shieldwall._geometry.silhouettes import Silhouette, mug, open_hand, ruler
from shieldwall_server.api import Vec2d
from support.matches.limits import HAND_SPEED, RATE, Person, fold

_REACH_ERROR = 10.0  # mm, one standard deviation
_SLOW = 450.0  # mm/s; a slower puck is attacked


class Player(Person):
    """Holds a "finger", a "hand" or a "mug". It "plays", "waves" blindly, or "parks" a wall."""

    def __init__(self, holds="finger", style="plays"):
        super().__init__("laptop" if holds == "finger" else "hands")
        self._holds, self._style = holds, style

    def sit(self, app, side, seed):
        super().sit(app, side, seed)
        self._rink = rink = app._rink
        self._home = 0.15 * rink.length + 0j
        self._radius = {"finger": rink.mallet_radius, "mug": 41, "hand": 65}[self._holds]
        self._at, self._frames, self._error, self._target = self._home, 0, 0j, rink.length

    def act(self):
        rink, self._frames = self._rink, self._frames + 1
        if self._frames % RATE == 1:
            self._error = complex(
                self.dice.gauss(0, _REACH_ERROR), self.dice.gauss(0, _REACH_ERROR)
            )
            mirror = self.dice.choice((-1, 0, 0, 1)) * rink.width
            self._target = complex(rink.length, mirror + self.dice.uniform(-1, 1) * rink.goal)
        turn = rink.turn(self.side)
        if self._style == "parks":
            self.objects = (
                ruler(rink.width).placed(self._on_table(self._home), turn + math.pi / 2),
            )
            self.finger = self._frames // RATE, self._on_table(40 + 0.4j * rink.width), None
            return
        way = self._goal() + self._error - self._at
        self._at += way * min(HAND_SPEED / RATE / max(abs(way), 1e-9), 1)
        at = self._on_table(self._at)
        if self._holds == "finger":
            self.finger = 1, at, None
        else:
            shape = (
                mug().placed(0, math.pi)
                if self._holds == "mug"
                else Silhouette(open_hand().outline - 30)
            )
            self.objects = (shape.placed(at, turn),)

    def _on_table(self, point):
        return complex(*self._rink.to_table(self.side, (point.real, point.imag)))

    def _goal(self):
        rink, time = self._rink, self._frames / RATE
        if self._style == "waves":
            return complex(
                rink.length * (0.25 + 0.15 * math.sin(5 * time)),
                0.3 * rink.width * math.sin(3.7 * time),
            )
        seen = self.see([self.app._puck] if self.app._puck else [])
        if not seen:
            return self._home
        ((_, at, velocity),) = seen
        at = complex(*rink.to_side(self.side, Vec2d(at.real, at.imag)))
        velocity /= cmath.rect(1, rink.turn(self.side))
        edge = rink.width / 2 - rink.puck_radius
        at = complex(abs(at.real), fold(at.imag, -edge, edge))
        if at.real < rink.length / 2 + rink.puck_radius and abs(velocity) < _SLOW * rink.pace:
            return self._attack(at)
        across = 0.3 * at.imag
        if velocity.real < -1:
            across = fold(
                at.imag + velocity.imag * (self._home - at).real / velocity.real, -edge, edge
            )
        return self._home + 1j * min(max(across, -0.7 * rink.goal), 0.7 * rink.goal)

    def _attack(self, puck):
        gap, aim = self._radius + self._rink.puck_radius, self._target - puck
        aim /= abs(aim)
        behind, own = puck - 1.5 * gap * aim, (self._at - puck) / aim
        if self._holds == "finger" and (behind.real < 0 or abs(behind.imag) > self._rink.width / 2):
            return puck
        if own.real > -0.5 * gap:
            return puck + aim * complex(-gap, math.copysign(1.3 * gap, own.imag))
        return puck + aim * gap if abs(own.imag) < 0.5 * gap else behind
