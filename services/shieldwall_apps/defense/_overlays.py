"""The overlays that are shown before, after and during a demo of a match."""

import math

from shieldwall_server.api import Entity, Event, Look, Vec2d, World, faded
from . import _art as art
from ._pieces import Team, zoom

_DIMMER, _ABOVE = 20, 21  # layers


class _Overlay:
    """A dark layer over the field, with entities on top of it."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._entities = [world.add(Entity(art.dimmer(*world.size), world.size / 2, layer=_DIMMER))]

    def _add(self, look: Look | None, team: Team, aside: float = 0.0) -> Entity:
        """Add an entity in the middle of a team's half, upright for that team."""
        world, k = self._world, zoom(self._world)
        at = team.place(world.size.x / 2 + aside * k, world.size.y * 0.26)
        entity = world.add(Entity(look, at, angle=team.facing, layer=_ABOVE))
        entity.scale = (k, k)
        self._entities.append(entity)
        return entity

    def remove(self) -> None:
        for entity in self._entities:
            self._world.remove(entity)


class StartOverlay(_Overlay):
    """A hand on each half, a check mark once it is touched, and a countdown to the computer."""

    def __init__(self, world: World, teams: tuple[Team, Team]) -> None:
        super().__init__(world)
        self._parts = {t: [self._add(None, t, aside) for aside in (0, 0, 135, 135)] for t in teams}

    def update(self, joined: list[Team], waited: float | None) -> None:
        """Animate it. `waited` is the elapsed share of the countdown, or None if there is none."""
        tick, k = self._world.tick, zoom(self._world)
        phase = tick % 80 / 80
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
                clock.look = Look(art.arc(42, waited, 4, team.colour), upright=True)


class DemoSign:
    """Hand icons that show, during the demo, that a touch starts a real match."""

    def __init__(self, world: World, teams: tuple[Team, Team]) -> None:
        self._world = world
        self._shown = False
        self._hands: dict[Team, Entity] = {}
        for team in teams:
            at = team.place(world.size.x * (0.5 - 0.36 * team.forward), world.size.y * 0.37)
            self._hands[team] = world.add(Entity(None, at, angle=team.facing, layer=_ABOVE))

    def update(self, shown: bool) -> None:
        if not (shown or self._shown):
            return
        self._shown = shown
        for team, hand in self._hands.items():
            hand.look = art.touch_icon(team.colour) if shown else None
            hand.scale = (zoom(self._world) * (0.5 + 0.04 * math.cos(self._world.tick / 12)),) * 2


class GameOverOverlay(_Overlay):
    """The result for each side, fireworks, and buttons to play again."""

    def __init__(self, world: World, winner: Team, loser: Team) -> None:
        super().__init__(world)
        self._winner, self._began = winner, world.tick
        self._results = [self._add(art.result(t is winner, t.colour), t) for t in (winner, loser)]
        self._again = [(self._add(None, t, 290 * t.forward * -1), t) for t in (winner, loser)]

    def update(self, may_restart: bool) -> None:
        world, k = self._world, zoom(self._world)
        age = world.tick - self._began
        for result in self._results:
            result.scale = (k * (1 - math.exp(-age / 7) * math.cos(age / 5)),) * 2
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
