"""The overlays that are shown before, after and during a demo of a match."""

import math

from shieldwall_server.api import (
    Entity,
    Event,
    Look,
    Polygon,
    Vec2d,
    World,
    box,
    faded,
    ring,
    ticks,
)
from . import _art as art
from ._pieces import Team

_LAYER = 20


class _Overlay:
    """A veil over the field, with entities on top of it."""

    def __init__(self, world: World) -> None:
        self._world = world
        veil = Polygon(box(*world.size, world.size / 2), colour=faded(world.theme.background, 0.62))
        self.veil = world.add(Entity(Look(veil), layer=_LAYER))

    def _add(self, look: Look | None, team: Team, aside: float = 0.0) -> Entity:
        """Add an entity in the middle of a team's half, upright for that team."""
        world = self._world
        at = team.place(world.size.x / 2 + aside * world.scale, world.size.y * 0.26)
        entity = world.add(Entity(look, at, angle=team.facing), self.veil)
        entity.scale = (world.scale,) * 2
        return entity


class StartOverlay(_Overlay):
    """A hand on each half, a check mark once it is touched, and a countdown to the computer."""

    def __init__(self, world: World, teams: tuple[Team, Team]) -> None:
        super().__init__(world)
        self._parts = {t: [self._add(None, t, aside) for aside in (0, 0, 135, 135)] for t in teams}

    def update(self, joined: list[Team], waited: float | None) -> None:
        """Animate it. `waited` is the elapsed share of the countdown, or None if there is none."""
        phase, k = self._world.tick % 80 / 80, self._world.scale
        for team, (ripple, button, robot, clock) in self._parts.items():
            waiting = team not in joined
            button.look = (art.touch_icon if waiting else art.ready)(team.colour)
            button.scale = (k * (1 + 0.05 * waiting * math.cos(phase * math.tau)),) * 2
            ripple.look = art.RIPPLE if waiting else None
            ripple.scale = (k * (1.15 + 1.1 * phase),) * 2
            ripple.tint = faded(team.colour, 1 - phase)
            robot.look = clock.look = None
            if waiting and waited is not None:
                robot.look, clock.live = art.robot(team.colour), True
                robot.angle = clock.angle = joined[0].facing
                clock.look = Look(ring(42, waited, 4, colour=team.colour, glow=6), upright=True)


class DemoSign:
    """Hand icons that show, during the demo, that a touch starts a real match."""

    def __init__(self, world: World, teams: tuple[Team, Team]) -> None:
        self._world = world
        self._shown = False
        self._hands: dict[Team, Entity] = {}
        for team in teams:
            at = team.place(world.size.x * (0.5 - 0.36 * team.forward), world.size.y * 0.37)
            self._hands[team] = world.add(Entity(None, at, angle=team.facing, layer=_LAYER + 1))

    def update(self, shown: bool) -> None:
        if not (shown or self._shown):
            return
        self._shown = shown
        for team, hand in self._hands.items():
            hand.look = art.touch_icon(team.colour) if shown else None
            hand.scale = (self._world.scale * (0.5 + 0.04 * math.cos(self._world.tick / 12)),) * 2


class GameOverOverlay(_Overlay):
    """The result for each side, fireworks, and buttons to play again."""

    def __init__(self, world: World, winner: Team, loser: Team) -> None:
        super().__init__(world)
        self._winner, self._began = winner, world.tick
        words = world.translate("VICTORY"), world.translate("DEFEAT")
        for team, word in zip((winner, loser), words, strict=True):
            result = self._add(art.result(team is winner, word, team.colour), team)
            result.scale = 0, 0
            world.animate(result, ticks(0.7), "spring", scale=world.scale)
        self._again = [(self._add(None, t, -290 * t.forward), t) for t in (winner, loser)]

    def update(self, may_restart: bool) -> None:
        world, k = self._world, self._world.scale
        age = world.tick - self._began
        for button, team in self._again:
            button.look = art.touch_icon(team.colour) if may_restart else None
            button.scale = (k * (0.55 + 0.03 * math.cos(age / 12)),) * 2
        if age % (14 if age < 360 else 70) == 0:  # frequent fireworks for six seconds, then rare
            random = world.random
            x, y = random.uniform(0.1, 0.9), random.uniform(0.15, 0.85)
            at = Vec2d(x * world.size.x, y * world.size.y)
            colour, size = self._winner.colour, random.uniform(90, 170) * k
            event = Event(
                "fireworks", at, effect="fireworks", sound="fireworks", colour=colour, size=size
            )
            world.emit(event)
