"""The automatic player of the demo."""

import random

from shieldwall_server.api import ticks
from .._physics.flipper import Flipper
from .._physics.machine import Machine

_HOLD, _REST = ticks(0.2), ticks(0.15)


class Autopilot:
    """Presses a flipper when a ball is about to pass a random point on it."""

    def __init__(self, machine: Machine, rng: random.Random) -> None:
        self._machine, self._rng = machine, rng
        self._flipped: dict[str, int] = {}
        self._aim = 0.5  # the share of a flipper's length from which it shoots next

    def holds(self, side: str, tick: int) -> bool:
        since = tick - self._flipped.get(side, -_HOLD - _REST)
        flippers = (flipper for flipper in self._machine.flippers if flipper.piece.side == side)
        if since >= _HOLD + _REST and any(map(self._has_shot, flippers)):
            self._flipped[side], self._aim = tick, self._rng.uniform(0.2, 0.85)
            return True
        return since < _HOLD

    def _has_shot(self, flipper: Flipper) -> bool:
        for ball in self._machine.balls:
            soon = ball.at + ball.motion * 0.02
            share = ((soon - flipper.pivot) / flipper.heading).real / flipper.length
            if not ball.ramp and flipper.gap(soon)[0] < 22 and share > self._aim:
                return True
        return False
