"""The teams, and the pieces that each team owns: projectiles, bases and cannons."""

import math
from dataclasses import dataclass, field
from typing import Any

import pymunk

from shieldwall_server.api import (
    Ball,
    Colour,
    Entity,
    Event,
    Touch,
    Vec2d,
    World,
    faded,
    mixed,
    ticks,
)
from . import _art as art
from ._rules import Rules

_SLOWEST, _FASTEST = 300.0, 660.0  # mm/s on the default table; slow enough to react to
_SMALLEST, _LARGEST = 6.5, 12.5  # mm of radius
_LIFETIME = 3.5  # seconds on the default table, from the launch or the last return
_BLOCKED_DAMAGE, _MOST_DAMAGE = 1, 4
_FADE = ticks(0.4)
_FADED = [faded(art.WHITE, left / _FADE) for left in range(_FADE)]  # tints, by the ticks left
_REACH = 52.0  # a press this close to a cannon's centre holds it
_DRAG = 14.0  # how far a finger without a direction must move to be aiming
_LEAST_TURN = 1e-4  # radians
_SWEEP = ticks(2.4)  # in which a cannon that a key holds turns to the furthest base and back


def pace(world: World) -> float:
    """Return the factor for a shot's speed and lifetime. It is 1 on the default table."""
    return math.sqrt(world.size.y / 498)


@dataclass(eq=False)
class Team:
    """One side of the table, and its pieces."""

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

    @property
    def hits_left(self) -> int:
        return sum(base.hits_left for base in self.bases)

    def age_projectiles(self) -> None:
        """Fade the shots that are about to expire, and remove those that have."""
        tick = self.world.tick
        fading = tick + _FADE
        for shot in self.projectiles:
            if shot.expires <= tick:
                self.world.remove(shot)
            elif shot.expires < fading:
                shot.tint = _FADED[shot.expires - tick]
        self.projectiles = [shot for shot in self.projectiles if shot.alive]

    def place(self, x: float, depth: float) -> Vec2d:
        """Return the point that is `depth` in from this team's edge."""
        return Vec2d(x, depth if self.forward > 0 else self.world.size.y - depth)


class Projectile(Ball):
    """A shot."""

    kind = "projectile"

    def __init__(self, team: Team, at: Vec2d, angle: float, power: float) -> None:
        """`power` runs from 0 to 1."""
        radius = (_SMALLEST + (_LARGEST - _SMALLEST) * power) * team.world.scale
        speed = (_SLOWEST + (_FASTEST - _SLOWEST) * power) * pace(team.world)
        velocity = Vec2d(speed, 0).rotated(angle)
        super().__init__(art.shot(team.colour), at, radius, velocity=velocity, layer=12)
        self.team = team
        self.damage = 1 + int(power * 2.05)
        self._batted_damage = min(2 * self.damage, _MOST_DAMAGE)
        self.turned = False  # whether it has been deflected
        self.scale = (radius / 10, radius / 10)
        self._side: Team | None = team  # whose bases it spares
        self._renew()

    def turn(self) -> None:
        """Make it hurt the bases of both teams."""
        self.turned, self._side, self.look = True, None, art.shot(art.GOLD, turned=True)

    def hurts(self, team: Team) -> bool:
        return team is not self._side

    def deflect(self, team: Team, batted: bool) -> None:
        """Make it a shot of the team whose shield it has met."""
        returned = self.hurts(team)
        if batted:
            self.damage = self._batted_damage
        elif returned:
            self.damage = _BLOCKED_DAMAGE
            self.limit_speed()
        if returned:
            self._renew()
        if returned or not self.turned:
            self.turned, self._side = True, team
            self.look = art.shot(team.colour, turned=True)

    def limit_speed(self) -> None:
        """Slow it to the speed of a full charge, if it is faster."""
        x, y = self.velocity
        if (excess := math.hypot(x, y) / (_FASTEST * pace(self.team.world))) > 1:
            self.velocity = x / excess, y / excess

    def _renew(self) -> None:
        world = self.team.world
        self.expires, self.tint = world.tick + ticks(_LIFETIME * pace(world)), art.WHITE

    def details(self) -> dict[str, Any]:
        return {"team": self.team.name, "radius": self.radius, "damage": self.damage}


@dataclass(frozen=True)
class BasePlan:
    """Where a base lies. `x` and `length` are shares of the table's width."""

    x: float  # of its middle
    length: float
    hits: int
    depth: float = 0.0  # from the team's edge (0) to the centre line (1)

    def __post_init__(self) -> None:
        if not (0 <= self.x <= 1 and 0 < self.length <= 1 and 0 <= self.depth <= 1):
            raise ValueError(f"{self}: x, length and depth must be shares from 0 to 1")
        if self.hits < 1:
            raise ValueError(f"{self}: a base must take at least one hit")


class Base(Entity):
    """A target that is destroyed after a number of hits."""

    kind = "base"
    reports_hits = True

    def __init__(self, team: Team, plan: BasePlan) -> None:
        (width, height), k = team.world.size, team.world.scale
        at = team.place(plan.x * width, 22 * k + plan.depth * (height / 2 - 44 * k))
        super().__init__(None, at, angle=team.facing, layer=2)
        self.team = team
        self.length = length = plan.length * width
        self.hits_left = self.full = plan.hits
        self.scale = (k, k)
        self._struck = -math.inf
        self._shown: object = None
        self._frame = Entity()
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        # At the edge it reaches back to the wall, so that no shot can lodge behind it.
        front = -art.BASE_DEPTH / 2 * k
        back = -front if plan.depth else 60 * k
        corners = [(side * length / 2, y) for side in (-1, 1) for y in (front, back)]
        self.attach(body, pymunk.Poly(body, corners))
        self.shapes[0].elasticity = 1.0
        team.world.add(self)
        team.world.add(self._frame, self)
        self.show()

    @property
    def ends(self) -> tuple[Vec2d, Vec2d]:
        return self.position - (self.length / 2, 0), self.position + (self.length / 2, 0)

    def take(self, damage: int, at: Vec2d, colour: Colour) -> None:
        world = self.team.world
        self._struck = world.tick
        size = 30 + 14 * damage
        world.emit(Event("hit", at, effect="sparks", sound="hit", colour=colour, size=size))
        self._lose(damage)

    def crumble(self) -> None:
        self.team.world.emit(Event("crumble", self.position, effect="sparks", colour=art.GOLD))
        self._lose(1)

    def rebuild(self) -> None:
        self.hits_left, self.shapes[0].filter = self.full, pymunk.ShapeFilter()

    def _lose(self, hits: int) -> None:
        self.hits_left = max(self.hits_left - hits, 0)
        if not self.hits_left:
            self.shapes[0].filter = pymunk.ShapeFilter(mask=0)
            at, size = self.position, self.length
            self.team.world.emit(
                Event("destroyed", at, effect="fire", sound="destruction", size=size)
            )

    def show(self, protected: bool = False) -> None:
        tick = self.team.world.tick
        # Under three flashes a second, the limit for people with photosensitive epilepsy.
        white = (self.hits_left <= 2 and tick % 24 < 10) or tick - self._struck < 3
        if self._shown == (self.hits_left, white, protected):
            return
        self._shown, length = (self.hits_left, white, protected), self.length / self.scale[0]
        frame = art.base_frame(self.team.colour, length, protected)
        self._frame.look = frame if self.hits_left else None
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


class Cannon(Entity):
    """A cannon, which a finger, a key or the computer holds, aims, charges and fires."""

    kind = "cannon"

    def __init__(self, team: Team, x: float, rules: Rules) -> None:
        world, k = team.world, team.world.scale
        at = team.place(x, 45 * k)
        super().__init__(art.cannon(team.colour), at, angle=(world.size / 2 - at).angle, layer=14)
        self.team = team
        self.touch: Touch | None = None  # the one finger that holds it
        self.held = False  # by that finger, a key or the computer
        self.by_key = False  # whether a key last released it
        self.charge = 0.0  # 0 to 1
        self.scale = (k, k)
        self._charging, self._reloading = ticks(rules.charge_seconds), ticks(rules.reload_seconds)
        self._loaded_at = 0
        self._queued: tuple[float, float] | None = None  # the angle and power of the next shot
        self._held_at = 0
        self._dragged = False
        self._shown = (False, False, False)  # held, highlighted, overdriven
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        self.attach(body, pymunk.Circle(body, art.CANNON_RADIUS * k))
        self.shapes[0].elasticity = 1.0
        world.add(self)
        self._track, self._ripple = world.add(Entity(), self), world.add(Entity(), self)
        self._fill = world.add(Entity(None, (art.BARREL + 8, 0)), self)
        self._core = world.add(Entity(art.shot(team.colour)), self)

    @property
    def loaded(self) -> bool:
        return self.team.world.tick >= self._loaded_at

    def covers(self, touch: Touch) -> bool:
        return touch.pressed_at.get_distance(self.position) <= _REACH * self.scale[0]

    def hold(self, touch: Touch | None) -> None:
        self.touch, self.held, self.charge, self._dragged = touch, True, 0.0, False
        self._held_at = self.team.world.tick

    def let_go(self) -> None:
        self.touch, self.held, self.charge = None, False, 0.0

    def aim(self, enemy: Team) -> None:
        """Aim along the finger's direction, else along the drag, else at the enemy."""
        if (touch := self.touch) is None:
            return
        self._dragged |= touch.position.get_distance(touch.pressed_at) > _DRAG * self.scale[0]
        if angles := touch.angles:
            self.turn_to(math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles))))
        elif self._dragged:
            self.turn_to((touch.position - self.position).angle)
        elif ways := self._ways_to(enemy):
            self.turn_to(ways[0].angle)

    def sweep(self, enemy: Team) -> None:
        """Turn from the nearest enemy base to the furthest and back, while a key holds it."""
        ways = self._ways_to(enemy)
        share = (1 - math.cos(math.tau * (self.team.world.tick - self._held_at) / _SWEEP)) / 2
        self.turn_to(ways[0].interpolate_to(ways[-1], share).angle)

    def turn_to(self, angle: float) -> None:
        """Set the angle, unless the change is too small to matter: turning a body is slow."""
        if abs(angle - self.angle) > _LEAST_TURN:
            self.angle = angle

    def _ways_to(self, enemy: Team) -> list[Vec2d]:
        """Return the vector to each standing base of the enemy, the shortest first."""
        here = self.position
        return sorted((base.position - here for base in enemy.standing), key=abs)

    def reload(self) -> None:
        self._loaded_at = self.team.world.tick + self._reloading

    def unload(self) -> None:
        """Let go, and drop a shot that waits for the reload."""
        self.let_go()
        self._queued = None

    def release(self) -> Projectile | None:
        """Release the cannon, and return its shot. While it reloads, the shot waits for `fire`."""
        self._queued = self.angle, 1.0 if self._overdriven else self.charge
        self.let_go()
        return self.fire()

    def fire(self) -> Projectile | None:
        """Return the shot that was released, once the cannon is loaded."""
        if not (self._queued and self.loaded):
            return None
        world, (angle, power), self._queued = self.team.world, self._queued, None
        self.reload()
        shot = Projectile(self.team, self.position, angle, power)
        r = shot.radius
        x, y = self.position + Vec2d(art.CANNON_RADIUS * self.scale[0] + r + 1, 0).rotated(angle)
        shot.position = min(max(x, r), world.size.x - r), min(max(y, r), world.size.y - r)
        colour, size = self.team.colour, 22 + 30 * power
        at = shot.position
        world.emit(Event("shot", at, effect="ring", sound="launch", colour=colour, size=size))
        return shot

    def update(self, highlight: bool) -> None:
        """Charge and animate it. `highlight` adds a ripple, for a player who has not fired yet."""
        tick, overdriven = self.team.world.tick, self._overdriven
        if (state := (self.held, highlight, overdriven)) != self._shown:
            self._shown = state
            self._core.look = art.shot(art.VIOLET if overdriven else self.team.colour)
            self._track.look = art.bar_track(self.team.colour) if self.held else None
            self._fill.look = art.BAR_FILL if self.held else None
            self._ripple.look = art.RIPPLE if highlight and not self.held else None
        size = 0.75
        if tick < self._loaded_at:
            size *= 1 - (self._loaded_at - tick) / self._reloading
        if self.held:
            step = 1.0 if overdriven else 1 / max(self._charging, 1)
            self.charge = min(self.charge + step, 1.0)
            size *= 1 + self.charge
        if size != self._core.scale[0]:
            self._core.scale = (size, size)
        if self.held and (filled := (max(self.charge, 0.03), 1)) != self._fill.scale:
            self._fill.scale, self._fill.tint = filled, mixed(art.WHITE, art.GOLD, self.charge)
        if self._ripple.look:
            phase = tick % 60 / 60
            self._ripple.scale = (0.55 + 0.8 * phase,) * 2
            self._ripple.tint = faded(self.team.world.theme.text, 1 - phase)

    @property
    def _overdriven(self) -> bool:
        return self.team.world.tick < self.team.overdrive_until

    def details(self) -> dict[str, Any]:
        return {"team": self.team.name, "charge": round(self.charge, 4), "held": self.held}
