"""Power-ups. To add one, write a class like these and list it in `Defense.powerup_kinds`."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import pymunk

from shieldwall_server.api import Colour, Entity, Event, Look, Vec2d, World, ticks
from . import _art as art
from ._pieces import Projectile, Team

_LIFETIME = ticks(14)
_GROWTH = ticks(0.3)
_Launch = Callable[[Projectile], Projectile]  # adds a shot to the match


class PowerUp(Entity):
    """A bonus that a shot collects. A touch does not, since hands would clash over it."""

    kind = "powerup"
    reports_hits = True
    name: ClassVar[str]
    icon: ClassVar[Look]  # about 28 mm across
    colour: ClassVar[Colour] = art.GOLD

    def __init__(self, world: World, at: Vec2d) -> None:
        super().__init__(art.badge(self.colour, self.icon), at, layer=11)
        self._world, self._born = world, world.tick
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        self.attach(body, pymunk.Circle(body, art.POWERUP_RADIUS * world.scale))
        self.shapes[0].sensor = True
        self.age()

    def apply(self, team: Team, launch: _Launch) -> None:
        """Apply the effect for the team whose shot hit it."""
        raise NotImplementedError

    def age(self) -> None:
        age = self._world.tick - self._born
        grown = min(age / _GROWTH, (_LIFETIME - age) / _GROWTH, 1)
        self.scale = (self._world.scale * grown * (1 + 0.07 * math.sin(age / 8)),) * 2
        if age >= _LIFETIME:
            self._world.remove(self)

    def details(self) -> dict[str, Any]:
        return {"power": self.name}


class ScatterBomb(PowerUp):
    """Launches ten shots in random directions."""

    name, icon, colour = "scatter", art.SCATTER_BOMB, art.GOLD

    def apply(self, team: Team, launch: _Launch) -> None:
        random = self._world.random
        for _ in range(10):
            angle = random.uniform(0, math.tau)
            at = self.position + Vec2d(random.uniform(15, 40) * self._world.scale, 0).rotated(angle)
            launch(Projectile(team, at, angle, power=random.random())).turn()


class Repair(PowerUp):
    """Restores three hits to each standing base."""

    name, icon, colour = "repair", art.REPAIR, art.GREEN

    def apply(self, team: Team, launch: _Launch) -> None:
        for base in team.standing:
            base.hits_left = min(base.hits_left + 3, base.full)
            event = Event("repaired", base.position, effect="ring", colour=self.colour, size=90)
            self._world.emit(event)


class Overdrive(PowerUp):
    """Makes every shot fully charged for five seconds."""

    name, icon, colour = "overdrive", art.OVERDRIVE, art.VIOLET

    def apply(self, team: Team, launch: _Launch) -> None:
        team.overdrive_until = self._world.tick + ticks(5)


KINDS: tuple[type[PowerUp], ...] = (ScatterBomb, ScatterBomb, Repair, Overdrive)  # twice as likely
