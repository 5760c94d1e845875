"""Scripted players of base defence."""

import cmath
from itertools import count

from shieldwall._geometry.silhouettes import mug, ruler
from support.matches.limits import HAND_SPEED, RATE, Person, fold

_AIM_ERROR = 0.05  # radians, one standard deviation
_REACH_ERROR = 18.0  # mm, in judging where a shot will arrive
_TIMING_ERROR = 0.05  # seconds
_STROKE = 90.0  # mm by which a hand goes forward to bat


class Player(Person):
    """Taps `taps` times a second, or else aims; may block or bat; may park objects."""

    def __init__(self, device="hands", taps=0.0, fires=True, blocks=False, bats=False, parks=None):
        super().__init__(device)
        self._taps, self._fires, self._parks = taps, fires, parks
        self._blocks, self._bats = blocks or bats, bats

    def sit(self, app, side, seed):
        super().sit(app, side, seed)
        self._team, self._enemy = app.teams[side], app.teams[1 - side]
        self._line = 0.21 * self.size.y  # the depth at which the hand waits
        self._spans = {base: (base.position.x, base.length) for base in self._team.bases}
        self._ids, self._errors = count(10), {}
        self._firing = self._fire()
        if self._parks:
            self.objects = self._parks(self)
        if self._blocks:
            self.hand = self.place(self.size.x / 2, self._line)

    def act(self):
        next(self._firing)
        if self._blocks:
            self._block()

    def _wait(self, seconds):
        yield from range(max(round(seconds * RATE), 1))

    def _fire(self):
        index = self.dice.randrange(2)
        cannon = self._team.cannons[index]
        yield from self._tap(cannon, index)
        while True:
            if not self._fires:  # it only shows that it is still there
                self.finger = next(self._ids), self.place(5, 0.3 * self.size.y), None
                yield
                self.finger = None
                yield from self._wait(4)
            elif self._taps:
                yield from self._tap(cannon, index)
                pause = 1 / self._taps
                if pause > self.size.x / HAND_SPEED:  # there is time to reach the other cannon
                    index = 1 - index
                    cannon = self._team.cannons[index]
                yield from self._wait(pause * self.dice.uniform(0.9, 1.1) - 2 / RATE)
            else:
                yield from self._aim(cannon, index)
                yield from self._wait(self.dice.uniform(0.4, 0.8))

    def _tap(self, cannon, index):
        if self.device == "laptop" and self.side:  # keys play the bottom half until a click
            self.keys = ("zx"[index],)
        else:
            self.finger = next(self._ids), complex(*cannon.position), None
        yield from range(2)
        self.finger, self.keys = None, ()
        yield

    def _aim(self, cannon, index):
        """Charge fully, and fire at a base, more often at one that is far from the enemy's hand."""
        at, bases = complex(*cannon.position), self._enemy.standing
        middle = self.size.y / 2
        guards = [s for s in self.app.world.shields if (s.position.y - middle) * self.forward > 0]
        guard = (guards or [self.app.computer or cannon])[0].position.x
        (base,) = self.dice.choices(bases, [abs(base.position.x - guard) + 40 for base in bases])
        way = complex(*base.position) - at
        charge = self.app.rules.charge_seconds * self.dice.uniform(0.95, 1.15)
        if self.device == "laptop":
            self.keys = ("zx"[index],)
            yield from self._wait(charge)
            # It lets go as the barrel passes a base, early or late.
            lead = self.dice.gauss(0, _TIMING_ERROR)
            for _ in range(RATE):
                ways = [complex(*base.position) - at for base in self._enemy.standing]
                if any(abs(cmath.phase(way) - cannon.angle) < 0.07 for way in ways):
                    break
                yield
            yield from self._wait(0.07 + lead)
        else:
            identity, angle = next(self._ids), cmath.phase(way) + self.dice.gauss(0, _AIM_ERROR)
            for frame in range(round(charge * RATE)):
                drag = cmath.rect(min(frame * 8, 50), angle)
                pointed, dragged = (identity, at, angle), (identity, at + drag, None)
                self.finger = dragged if self.device == "panel" else pointed
                yield
        self.finger, self.keys = None, ()
        yield

    def _block(self):
        """Go to the first shot that is on its way to a base, and that the hand can reach."""
        front = self._line + (15 if self.device == "panel" else 70)
        shots = (*self._team.projectiles, *self._enemy.projectiles)
        bases, threats = [self._spans[base] for base in self._team.standing], []
        for shot, at, velocity in self.see([shot for shot in shots if shot.hurts(self._team)]):
            closing, depth = -velocity.imag * self.forward, self.depth(at)
            if closing < 40 or depth < self._line - 20 or not shot.hurts(self._team):
                continue
            lands = self._x_after(at, velocity, (depth - 30) / closing)
            if all(abs(lands - x) > length / 2 + 40 for x, length in bases):
                continue
            if shot not in self._errors:
                self._errors[shot] = self.dice.gauss(0, _REACH_ERROR)
            x = self._x_after(at, velocity, (depth - self._line - 20) / closing)
            threats.append(((depth - front) / closing, x + self._errors[shot]))
        if not threats:
            standing = [x for x, _ in bases] or [self.size.x / 2]
            self.reach(self.place(sum(standing) / len(standing), self._line), HAND_SPEED / 2)
            return
        when, x = min(threats)
        strikes = self._bats and when < 0.15 and abs(x - self.hand.real) < 50
        self.reach(self.place(x, self._line + _STROKE * strikes))

    def _x_after(self, at, velocity, seconds):
        return fold(at.real + velocity.real * seconds, 10, self.size.x - 10)


def a_mug(player):
    """In front of the long base."""
    return (mug().placed(player.place(player.size.x / 2, 0.16 * player.size.y), 0),)


def a_wall(player):
    """A ruler as long as the row of bases, in front of them."""
    at = player.place(player.size.x / 2, 0.12 * player.size.y)
    return (ruler(0.7 * player.size.x).placed(at, 0),)
