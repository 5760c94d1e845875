"""The computer opponent. It follows the same rules as people."""

import math
from typing import NamedTuple

import numpy as np
import pymunk

from shieldwall_server.api import Entity, Vec2d, ticks
from . import _art as art
from ._pieces import Cannon, Projectile, Team
from ._rules import Level

_TURN = 0.15  # the share of the remaining angle that a cannon turns in a tick
_GROWTH = 0.3  # on a large table, the guard's size and speed grow with this power of the scale
_GAIN = 6.0  # the effort doubles when it falls behind by about a ninth of all its hits
_LEAST_EFFORT, _MOST_EFFORT = 0.4, 2.0
_FINGERS_WIDTH, _HAND_WIDTH = 115.0, 145.0  # mm
_AGAINST_FINGERS = 0.6  # its effort while the enemy's widest shield is that narrow
_LOOK_TICKS = 6  # between two looks at the shots


class _Skill(NamedTuple):
    guard_speed: float  # mm/s on the default table
    guard_error: float  # mm, one standard deviation
    aim_error: float  # radians, one standard deviation
    pause: float  # mean seconds between a shot and the next charge
    bat_chance: float  # that a shot which it stops counts as batted


# A slow guard would stay in front of the long base, so the easy one moves, and misjudges.
SKILLS: dict[Level, _Skill] = {
    "easy": _Skill(350, 240, 0.10, 3.6, 0.0),
    "normal": _Skill(500, 18, 0.05, 0.56, 0.7),
    "hard": _Skill(900, 6, 0.025, 0.15, 1.0),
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
        # A person's hand is as large and as fast on any table, so the guard changes little.
        self._size = size = max(k, 1) ** _GROWTH
        self.scale = (size, size)
        body, half = pymunk.Body(body_type=pymunk.Body.KINEMATIC), art.GUARD_LENGTH / 2 * size
        self.attach(body, pymunk.Segment(body, (-half, 0), (half, 0), art.GUARD_RADIUS * size))
        self._margin = 98 * k + half  # between its middle and a side of the table
        self._errors: dict[Projectile, float] = {}  # in standard deviations, for each threat
        self.shapes[0].elasticity = 1.0
        self._widest = 0.0  # of the shields that the enemy has used, lone fingers apart
        self._handicap = 1.0
        self._cannon: Cannon | None = None
        self._aim = 0.0
        self._next_move = world.tick + ticks(0.8)

    @property
    def _effort(self) -> float:
        """A factor for its skill. It is high while it is behind, and low against a small shield."""
        behind = self._enemy.hits_left - self.team.hits_left
        effort = math.exp(_GAIN * behind / sum(base.full for base in self.team.bases))
        return self._handicap * min(max(effort, _LEAST_EFFORT), _MOST_EFFORT)

    def play(self) -> Projectile | None:
        world, random, skill = self.team.world, self.team.world.random, SKILLS[self.level]
        if world.tick % _LOOK_TICKS == 0:
            self._measure_shields()
            self._guard()
        if cannon := self._cannon:
            cannon.turn_to(cannon.angle + (self._aim - cannon.angle) * _TURN)
        if world.tick < self._next_move or not self._enemy.standing:
            return None
        if cannon:
            self._cannon = None
            self._next_move = world.tick + ticks(
                skill.pause / self._effort * random.uniform(0.5, 1.5)
            )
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

    def _measure_shields(self) -> None:
        world = self.team.world
        for shield in world.shields if self._widest < _HAND_WIDTH else ():
            on_enemy_half = (shield.position.y - world.size.y / 2) * self.team.forward > 0
            if on_enemy_half and not shield.is_finger:
                self._widest = max(self._widest, float(np.ptp(shield.outline[:, 0])))
                widths = _FINGERS_WIDTH, _HAND_WIDTH
                self._handicap = float(np.interp(self._widest, widths, (_AGAINST_FINGERS, 1)))

    def _guard(self) -> None:
        """Move the shield towards the point where the next shot will cross its line."""
        world, here, skill, effort = (
            self.team.world,
            self.position,
            SKILLS[self.level],
            self._effort,
        )
        crossings, known, self._errors = [], self._errors, {}
        for shot in (*self._enemy.projectiles, *self.team.projectiles):
            if not shot.hurts(self.team):
                continue
            position, velocity = shot.position, shot.velocity
            incoming = velocity.y * self.team.forward < -1
            if incoming and (when := (here.y - position.y) / velocity.y) > 0:
                self._errors[shot] = known.get(shot) or world.random.gauss(0, 1)
                error = self._errors[shot] * skill.guard_error * self._size / effort
                crossings.append((when, position.x + velocity.x * when + error))
        goal = min(crossings)[1] if crossings else world.size.x / 2
        goal = min(max(goal, self._margin), world.size.x - self._margin)
        top = skill.guard_speed * self._size * effort
        self.body.velocity = Vec2d(min(max((goal - here.x) * 6, -top), top), 0)
