"""The computer opponent. It sees the puck late, as a person does."""

import math
from collections import deque
from typing import NamedTuple

from shieldwall_server.api import Vec2d, World, ticks
from ._pieces import Mallet, Puck
from ._rink import Rink
from ._rules import Level

_SLOW = 420.0  # mm/s; it attacks a slower puck, and guards against a faster one


class _Skill(NamedTuple):
    speed: float  # mm/s on the default table
    reaction: float  # seconds


_SKILLS: dict[Level, _Skill] = {
    "easy": _Skill(420, 0.35),
    "normal": _Skill(680, 0.25),
    "hard": _Skill(1000, 0.12),
}


class Computer(Mallet):
    """A mallet that guards its goal, and strikes a slow puck from behind.

    Its points and velocities are in its side's coordinates.
    """

    def __init__(self, world: World, rink: Rink, side: int, level: Level) -> None:
        self._home = Vec2d(0.1 * rink.length, 0)
        super().__init__(rink, side, world.theme.teams[side], self._home, robot=True)
        self._world, self._skill = world, _SKILLS[level]
        self._seen: deque[tuple[Vec2d, Vec2d]] = deque(maxlen=ticks(self._skill.reaction))
        self._target = Vec2d(rink.length, 0)

    def play(self, puck: Puck | None, lead: int) -> None:
        """Move for one tick. It is slower with a `lead` in goals, and faster when behind."""
        rink = self.rink
        speed = self._skill.speed * rink.pace * min(max(1 - 0.08 * lead, 0.7), 1.3)
        if puck is None:
            self._seen.clear()
            self.move_towards(self._home, speed / 2)
            return
        turn = rink.turn(self.side)
        self._seen.append((rink.to_side(self.side, puck.position), puck.velocity.rotated(-turn)))
        at, velocity = self._seen[0]
        at += velocity * self._skill.reaction
        if at.x < rink.length / 2 + rink.puck_radius and velocity.length < _SLOW * rink.pace:
            self.move_towards(self._attack(at), speed)
        else:
            self._choose_target()
            self.move_towards(self._guard(at, velocity), speed * 0.6)

    def _choose_target(self) -> None:
        """Aim at the goal, or at its mirror image in a board."""
        rink, random = self.rink, self._world.random
        mirror = random.choice((-1, 0, 0, 1)) * rink.width
        self._target = Vec2d(rink.length, mirror + random.uniform(-1, 1) * rink.goal)

    def _guard(self, puck: Vec2d, velocity: Vec2d) -> Vec2d:
        across = 0.3 * puck.y
        if velocity.x < -1:
            across = puck.y + velocity.y * (self._home.x - puck.x) / velocity.x
        limit = 0.7 * self.rink.goal
        return Vec2d(self._home.x, min(max(across, -limit), limit))

    def _attack(self, puck: Vec2d) -> Vec2d:
        """Return where to go: around the puck, then behind it, then through it."""
        rink, aim = self.rink, (self._target - puck).angle
        gap = rink.mallet_radius + rink.puck_radius
        behind = puck - Vec2d(1.5 * gap, 0).rotated(aim)
        if rink.within_half(behind, rink.mallet_radius).get_distance(behind) > gap:
            return puck  # there is no room behind it, so it is played off the board
        along, aside = (rink.to_side(self.side, self.position) - puck).rotated(-aim)
        if along > -0.5 * gap:
            return puck + Vec2d(-gap, math.copysign(1.3 * gap, aside)).rotated(aim)
        return puck if abs(aside) < 0.4 * gap else behind
