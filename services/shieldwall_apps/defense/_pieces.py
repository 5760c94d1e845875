"""The teams, their bases and their projectiles."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pymunk

from shieldwall._protocol.colours import faded, mixed
from shieldwall._protocol.wire import ticks
from shieldwall_apps.defense import _art as art
from shieldwall_server.api import Ball, Colour, Entity, Event, Vec2d, World

if TYPE_CHECKING:
    from shieldwall_apps.defense._cannon import Cannon

_SLOWEST, _FASTEST = 520.0, 1500.0  # mm/s
_SMALLEST, _LARGEST = 6.5, 12.5  # mm of radius
_LIFETIME = ticks(6)
_FADE = ticks(0.4)


def zoom(world: World) -> float:
    """How much larger the pieces are than on the default table."""
    return min(world.size.x / 885, world.size.y / 498)


@dataclass(eq=False)
class Team:
    name: str
    colour: Colour
    forward: int  # +1 for the top half, which fires down the table; -1 for the bottom
    world: World
    cannons: list["Cannon"] = field(default_factory=list)
    bases: list["Base"] = field(default_factory=list)
    projectiles: list["Projectile"] = field(default_factory=list)  # oldest first
    overdrive_until: int = 0

    @property
    def facing(self) -> float:
        """The angle that makes a look upright for those who stand on this side."""
        return math.pi if self.forward > 0 else 0.0

    @property
    def standing(self) -> list["Base"]:
        return [base for base in self.bases if base.hits_left]

    def place(self, x: float, depth: float) -> Vec2d:
        """The point that lies `depth` in from this team's edge."""
        return Vec2d(x, depth if self.forward > 0 else self.world.size.y - depth)


class Projectile(Ball):
    kind = "projectile"

    def __init__(self, team: Team, at: Vec2d, angle: float, power: float) -> None:
        """`power` runs from 0 to 1."""
        radius = (_SMALLEST + (_LARGEST - _SMALLEST) * power) * zoom(team.world)
        velocity = Vec2d(_SLOWEST + (_FASTEST - _SLOWEST) * power, 0).rotated(angle)
        super().__init__(art.shot(team.colour), at, radius, velocity=velocity, layer=12)
        self.team = team
        self.damage = 1 + int(power * 2.05)
        self.turned = False  # once turned by a shield, it hurts its own team's bases too
        self.scale = (radius / 10, radius / 10)
        self._expires = team.world.tick + _LIFETIME

    def turn(self) -> None:
        self.turned, self.look = True, art.shot(self.team.colour, turned=True)

    def age(self) -> None:
        left = self._expires - self.team.world.tick
        if left <= 0:
            self.team.world.remove(self)
        elif left < _FADE:
            self.tint = faded(art.WHITE, left / _FADE)

    def details(self) -> dict[str, Any]:
        return {"team": self.team.name, "radius": self.radius, "damage": self.damage}


class Base(Entity):
    kind = "base"
    reports_hits = True

    def __init__(self, team: Team, x: float, length: float, hits: int) -> None:
        k = zoom(team.world)
        super().__init__(None, team.place(x, 22 * k), angle=team.facing, layer=2)
        self.team = team
        self.length = length
        self.hits_left = self.full = hits
        self.scale = (k, k)
        self._struck = -math.inf
        self._shown = (-1, False)
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        # It reaches back to the wall, so that no shot can lodge behind it.
        front, back = -art.BASE_DEPTH / 2 * k, 60 * k
        corners = [(side * length / 2, y) for side in (-1, 1) for y in (front, back)]
        self.attach(body, pymunk.Poly(body, corners))
        self.shapes[0].elasticity = 1.0
        self.show()

    @property
    def ends(self) -> tuple[Vec2d, Vec2d]:
        return self.position - (self.length / 2, 0), self.position + (self.length / 2, 0)

    def take(self, damage: int, at: Vec2d, colour: Colour) -> None:
        world = self.team.world
        self.hits_left = max(self.hits_left - damage, 0)
        self._struck = world.tick
        size = 30 + 14 * damage
        world.emit(Event("hit", at, effect="sparks", sound="hit", colour=colour, size=size))
        if not self.hits_left:
            self.shapes[0].filter = pymunk.ShapeFilter(mask=0)
            at = self.position
            world.emit(Event("destroyed", at, effect="fire", sound="destruction", size=self.length))

    def show(self) -> None:
        tick = self.team.world.tick
        # Under three flashes a second, the limit for people with photosensitive epilepsy.
        white = (self.hits_left <= 2 and tick % 24 < 10) or tick - self._struck < 3
        if self._shown == (self.hits_left, white):
            return
        self._shown, length = (self.hits_left, white), self.length / self.scale[0]
        if not self.hits_left:
            self.look, self.tint = art.ruin(length), art.WHITE
            return
        self.look = art.base(length, self.hits_left, self.full)
        damage = (self.full - self.hits_left) / max(self.full - 1, 1)
        if damage < 0.5:
            self.tint = mixed(art.GREEN, (255, 215, 50), damage * 2)
        else:
            self.tint = mixed((255, 215, 50), (255, 45, 35), damage * 2 - 1)
        if white:
            self.tint = art.WHITE

    def details(self) -> dict[str, Any]:
        return {"team": self.team.name, "hits_left": self.hits_left, "hits": self.full}
