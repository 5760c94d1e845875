"""Scripted players with human limits. Each returns the sides that it holds in a tick."""

import random
from collections import deque

from shieldwall import Frame
from shieldwall_server.testing import Table

KEYS = {"left": "z", "right": "slash"}
_REACTION = 15  # ticks, or 250 ms
_UNSTEADY = 0.035  # s; the standard deviation of a press's timing
_PRESS = 9  # ticks


class Masher:
    """Presses blindly at about `rate` a second on each side, and holds for `share` of the time."""

    def __init__(self, rate, alternate=False, share=0.5):
        self.rate, self.lag, self.share = rate, 0.5 * alternate, share
        self._beat = 0.0

    def __call__(self, app, chance):
        self._beat += self.rate / 60 * chance.uniform(0.5, 1.5)
        beats = {"left": self._beat, "right": self._beat + self.lag}
        return [side for side, beat in beats.items() if beat % 1 < self.share]


class Watcher:
    """Sees each ball 250 ms late, extrapolates its path, and presses with an unsteady timing.

    With `both`, it raises both flippers each time, as a click of the mouse does.
    """

    def __init__(self, both=False):
        self.both = both
        self._seen = deque([[]] * _REACTION, maxlen=_REACTION)
        self._pressed = dict.fromkeys(KEYS, -99)
        self._error = 0.0

    def __call__(self, app, chance):
        tick, machine = app.world.tick, app.machine
        self._seen.append([(ball.at, ball.motion) for ball in machine.balls if not ball.ramp])
        for flipper in machine.flippers:
            ready = tick - self._pressed[flipper.piece.side] > 2 * _PRESS
            if ready and any(self._is_due(machine, flipper, *ball) for ball in self._seen[0]):
                for side in KEYS if self.both else [flipper.piece.side]:
                    self._pressed[side] = tick
                self._error = chance.gauss(0, _UNSTEADY)
        return [side for side, since in self._pressed.items() if tick - since < _PRESS]

    def _is_due(self, machine, flipper, at, motion):
        """Whether a ball that falls freely, or rolls down to the flipper, is now over it."""
        time = _REACTION / 60 + 0.03 + self._error
        heading = complex(0.883 if flipper.piece.side == "left" else -0.883, 0.469)  # at rest
        start, end = (
            (place - flipper.pivot) / heading
            for place in (at, at + motion * time + machine.gravity * time**2 / 2)
        )
        up = -1 if heading.real > 0 else 1
        arrives = start.imag * up > 0 and end.imag * up < 30 and 22 < end.real < 85
        return arrives and motion.imag > -200


def play_game(player, seed, size=None, limit=300):
    """Play one game by the keys. Return its seconds and its score, at `limit` seconds at most."""
    table, chance = Table("pinball", seed=seed, size=size), random.Random(seed)
    app, keys = table.app, ["z"]
    for tick in range(limit * 60):
        table._simulation.advance([Frame("keys", 0, tick, tick / 60, keys=tuple(keys))])
        if app.phase != "playing":
            break
        keys = [KEYS[side] for side in player(app, chance)]
        if isinstance(player, Watcher) and app.play.awaits_launch and chance.random() < 0.97:
            keys.append("space")
    return app.world.tick / 60, app.status()["score"]
