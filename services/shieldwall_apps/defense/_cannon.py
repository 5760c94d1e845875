"""A cannon: holding, aiming, charging and reloading."""

import math
from typing import Any

import pymunk

from shieldwall._protocol.colours import faded, mixed
from shieldwall._protocol.wire import ticks
from shieldwall_apps.defense import _art as art
from shieldwall_apps.defense._pieces import Projectile, Team, zoom
from shieldwall_apps.defense._rules import Rules
from shieldwall_server.api import Entity, Event, Touch, Vec2d

_REACH = 52.0  # from its centre, within which a press takes hold of it
_DRAG = 14.0  # how far a finger without a direction must move to be aiming


class Cannon(Entity):
    kind = "cannon"

    def __init__(self, team: Team, x: float, rules: Rules) -> None:
        world, k = team.world, zoom(team.world)
        at = team.place(x, 45 * k)
        super().__init__(art.cannon(team.colour), at, angle=(world.size / 2 - at).angle, layer=14)
        self.team = team
        self.touch: Touch | None = None  # the one finger that holds it
        self.held = False  # by that finger, or by the computer
        self.charge = 0.0  # 0 to 1
        self.scale = (k, k)
        self._zoom = k
        self._charging, self._reloading = ticks(rules.charge_seconds), ticks(rules.reload_seconds)
        self._loaded_at = 0
        self._dragged = False
        self._shown = (False, False, False)  # held, beckoning, overdriven
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        self.attach(body, pymunk.Circle(body, art.CANNON_RADIUS * k))
        self.shapes[0].elasticity = 1.0
        self._core = world.add(Entity(art.shot(team.colour), at, layer=15))
        self._track = world.add(Entity(None, at, layer=10))
        self._fill = world.add(Entity(None, at, layer=11))
        self._ripple = world.add(Entity(None, at, layer=13))
        self._track.scale = self.scale

    @property
    def loaded(self) -> bool:
        return self.team.world.tick >= self._loaded_at

    def covers(self, touch: Touch) -> bool:
        return touch.pressed_at.get_distance(self.position) <= _REACH * self._zoom

    def hold(self, touch: Touch | None) -> None:
        self.touch, self.held, self.charge, self._dragged = touch, True, 0.0, False

    def let_go(self) -> None:
        self.touch, self.held, self.charge = None, False, 0.0

    def aim(self, enemy: Team) -> None:
        """Along the finger if it has a direction, or else the drag, or else at the enemy."""
        if (touch := self.touch) is None:
            return
        self._dragged |= touch.position.get_distance(touch.pressed_at) > _DRAG * self._zoom
        if touch.angles:
            sines, cosines = sum(map(math.sin, touch.angles)), sum(map(math.cos, touch.angles))
            self.angle = math.atan2(sines, cosines)
        elif self._dragged:
            self.angle = (touch.position - self.position).angle
        elif enemy.standing:
            ways = [base.position - self.position for base in enemy.standing]
            self.angle = min(ways, key=lambda way: way.length).angle

    def release(self) -> Projectile | None:
        """Let go, and return the shot if it was loaded."""
        world, power = self.team.world, 1.0 if self._overdriven else self.charge
        self.let_go()
        if not self.loaded:
            return None
        self._loaded_at = world.tick + self._reloading
        shot = Projectile(self.team, self.position, self.angle, power)
        r = shot.radius
        x, y = self.position + Vec2d(art.CANNON_RADIUS * self._zoom + r + 1, 0).rotated(self.angle)
        shot.position = min(max(x, r), world.size.x - r), min(max(y, r), world.size.y - r)
        colour, size = self.team.colour, 22 + 30 * power
        world.emit(
            Event("shot", shot.position, effect="ring", sound="launch", colour=colour, size=size)
        )
        return shot

    def update(self, beckon: bool) -> None:
        """`beckon` draws the eye to it, for a player who has not fired yet."""
        tick, k, overdriven = self.team.world.tick, self._zoom, self._overdriven
        if (state := (self.held, beckon, overdriven)) != self._shown:
            self._shown = state
            self._core.look = art.shot(art.VIOLET if overdriven else self.team.colour)
            self._track.look = art.bar_track(self.team.colour) if self.held else None
            self._fill.look = art.BAR_FILL if self.held else None
            self._ripple.look = art.RIPPLE if beckon and not self.held else None
        size = k * 0.75
        if tick < self._loaded_at:
            size *= 1 - (self._loaded_at - tick) / self._reloading
        elif self.held:
            step = 1.0 if overdriven else 1 / max(self._charging, 1)
            self.charge = min(self.charge + step, 1.0)
            size *= 1 + self.charge
        if size != self._core.scale[0]:
            self._core.scale = (size, size)
        if self.held:
            self._track.angle = self._fill.angle = self.angle
            self._fill.position = self.position + Vec2d((art.BARREL + 8) * k, 0).rotated(self.angle)
            self._fill.scale = (k * max(self.charge, 0.03), k)
            self._fill.tint = mixed(art.WHITE, art.GOLD, self.charge)
        if self._ripple.look:
            phase = tick % 60 / 60
            self._ripple.scale = (k * (0.55 + 0.8 * phase),) * 2
            self._ripple.tint = faded(art.WHITE, 1 - phase)

    @property
    def _overdriven(self) -> bool:
        return self.team.world.tick < self.team.overdrive_until

    def details(self) -> dict[str, Any]:
        return {"team": self.team.name, "charge": round(self.charge, 4), "held": self.held}
