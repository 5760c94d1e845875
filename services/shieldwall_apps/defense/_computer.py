"""The computer opponent. It follows the same rules as people."""

from typing import NamedTuple

import pymunk

from shieldwall_server.api import Entity, Vec2d, ticks
from . import _art as art
from ._pieces import Cannon, Projectile, Team, pace
from ._rules import Level

_TURN = 0.15  # the share of the remaining angle that a cannon turns in a tick
_LOOK_TICKS = 6  # between two looks at the shots


class _Skill(NamedTuple):
    guard_speed: float  # mm/s on the default table
    aim_error: float  # radians, one standard deviation
    pause: float  # mean seconds between a shot and the next charge
    bat_chance: float  # that a shot which it stops counts as batted


SKILLS: dict[Level, _Skill] = {
    "easy": _Skill(110, 0.10, 2.2, 0.0),
    "normal": _Skill(400, 0.05, 0.7, 0.56),
    "hard": _Skill(580, 0.03, 0.4, 0.9),
}


class Computer(Entity):
    """The computer player, shown as a robot that moves a small shield from side to side."""

    kind = "computer"
    reports_hits = True
    body: pymunk.Body

    def __init__(self, team: Team, enemy: Team, level: Level) -> None:
        world, k = team.world, team.world.scale
        super().__init__(art.guard(team.colour), team.place(world.size.x / 2, 105 * k), layer=9)
        self.team, self._enemy, self.level = team, enemy, level
        self.scale = (k, k)
        body, half = pymunk.Body(body_type=pymunk.Body.KINEMATIC), art.GUARD_LENGTH / 2 * k
        self.attach(body, pymunk.Segment(body, (-half, 0), (half, 0), art.GUARD_RADIUS * k))
        self.shapes[0].elasticity = 1.0
        self._cannon: Cannon | None = None
        self._aim = 0.0
        self._next_move = world.tick + ticks(0.8)

    @property
    def _effort(self) -> float:
        """A factor for its guard's skill: over 1 while it is behind, and under 1 while ahead."""
        behind = self._enemy.hits_left - self.team.hits_left
        return min(max(1 + 2.5 * behind / sum(base.full for base in self.team.bases), 0.6), 1.8)

    def play(self) -> Projectile | None:
        world, random, skill = self.team.world, self.team.world.random, SKILLS[self.level]
        if world.tick % _LOOK_TICKS == 0:
            self._guard()
        if cannon := self._cannon:
            cannon.turn_to(cannon.angle + (self._aim - cannon.angle) * _TURN)
        if world.tick < self._next_move or not self._enemy.standing:
            return None
        if cannon:
            self._cannon = None
            self._next_move = world.tick + ticks(skill.pause * random.uniform(0.5, 1.5))
            return cannon.release()
        self._cannon = cannon = random.choice(self.team.cannons)
        cannon.hold(None)
        cannon.by_key = False
        target = random.choice(self._enemy.standing).position
        self._aim = (target - cannon.position).angle + random.gauss(0, skill.aim_error)
        self._next_move = world.tick + ticks(random.triangular(0.5, 1.4, 1.3))
        return None

    def bats(self) -> bool:
        """Decide whether the shot that it has just stopped counts as batted."""
        return self.team.world.random.random() < SKILLS[self.level].bat_chance * self._effort

    def leave(self) -> None:
        if self._cannon:
            self._cannon.let_go()
        self.team.world.remove(self)

    def _guard(self) -> None:
        """Move the shield towards the point where the next shot will cross its line."""
        here, width, k = self.position, self.team.world.size.x, self.scale[0]
        crossings = []
        for shot in (*self._enemy.projectiles, *self.team.projectiles):
            if not shot.hurts(self.team):
                continue
            position, velocity = shot.position, shot.velocity
            incoming = velocity.y * self.team.forward < -1
            if incoming and (when := (here.y - position.y) / velocity.y) > 0:
                crossings.append((when, position.x + velocity.x * when))
        goal = min(max(min(crossings)[1] if crossings else width / 2, 140 * k), width - 140 * k)
        top = SKILLS[self.level].guard_speed * self._effort * width / 885 / pace(self.team.world)
        self.body.velocity = Vec2d(min(max((goal - here.x) * 6, -top), top), 0)
