"""The overlays that are shown before, during and after a match."""

import math
from collections.abc import Callable
from functools import partial

from shieldwall_server.api import (
    Button,
    Entity,
    Event,
    Label,
    Look,
    Polygon,
    Records,
    Vec2d,
    World,
    box,
    faded,
    ring,
    ticks,
)
from . import _art as art
from ._computer import SKILLS
from ._pieces import Team
from ._rules import Level

RESULT_TICKS = ticks(3)  # for which nothing can dismiss the result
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
        self.veil.players_only = True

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


class LevelButtons:
    """A button for each level of the computer, on the centre line."""

    def __init__(self, world: World, choose: Callable[[Level], None]) -> None:
        self._world, self._choose = world, choose
        self._team: Team | None = None
        self._buttons: list[Button] = []

    def update(self, team: Team | None, chosen: Level) -> None:
        """Show them to a team, or to nobody."""
        if team is not self._team:
            for button in self._buttons:
                self._world.remove(button)
            self._team, self._buttons = team, self._add(team) if team else []
        for button in self._buttons:
            button.on = button.name == chosen

    def _add(self, team: Team) -> list[Button]:
        world, k, buttons = self._world, max(self._world.scale, 0.75), []
        for rank, level in enumerate(SKILLS, 1):
            at = team.place(world.size.x / 2 - team.forward * 58 * k * (rank - 2), world.size.y / 2)
            face, action = art.level_icon(world.theme.text, rank), partial(self._choose, level)
            button = world.add(Button(face, at, action, radius=25, name=level, angle=team.facing))
            button.scale, button.players_only = (k, k), True
            buttons.append(button)
        return buttons


class FastestWins:
    """The records against the computer's chosen level. The table shows them between matches."""

    def __init__(self, world: World, level: Level) -> None:
        self._world = world
        self.records = self._add(level)

    def update(self, level: Level, shown: bool) -> None:
        if level != self.records.name:
            self._world.remove(self.records)
            self.records = self._add(level)
        if self.records.scale[0] != shown:
            self.records.scale = (float(shown),) * 2

    def _add(self, level: Level) -> Records:
        world, k = self._world, max(self._world.scale, 0.75)
        at, title = (0.19 * world.size.x, world.size.y / 2 + 30 * k), world.translate("Fastest win")
        records = Records(
            at, 13 * k, name=level, title=title, lowest=True, show="{:.0f} s".format, side="both"
        )
        records.width = 0.32 * world.size.x
        return world.add(records)


def announce(world: World, text: str, size: float, seconds: float) -> None:
    """Show a word to both teams. It fades out over that time."""
    (width, height), k = world.size, world.scale
    at, colour = (width / 2, height * 0.69), art.GOLD
    label = Label(
        text, at, size * k, side="both", colour=colour, glow=8, width=width * 0.8, lines=1
    )
    world.animate(world.add(label), ticks(seconds), "in", tint=faded(art.WHITE, 0))
    world.after(ticks(seconds), partial(world.remove, label))


class DemoSign:
    """Hand icons that show, during the demo, that a touch starts a real match."""

    def __init__(self, world: World, teams: tuple[Team, Team]) -> None:
        self._world = world
        self._shown = False
        self._hands: dict[Team, Entity] = {}
        for team in teams:
            at = team.place(world.size.x * (0.5 - 0.36 * team.forward), world.size.y * 0.37)
            self._hands[team] = world.add(Entity(None, at, angle=team.facing, layer=_LAYER + 1))
            self._hands[team].players_only = True

    def update(self, shown: bool) -> None:
        if not (shown or self._shown):
            return
        self._shown = shown
        for team, hand in self._hands.items():
            hand.look = art.touch_icon(team.colour) if shown else None
            hand.scale = (self._world.scale * (0.5 + 0.04 * math.cos(self._world.tick / 12)),) * 2


class BlockingHint:
    """Tells a player at a laptop or a touchscreen how to block, until the first shield appears."""

    def __init__(self, world: World) -> None:
        self._world, self._needed, k = world, True, max(world.scale, 0.75)
        at, width = (world.size.x / 2, world.size.y - 62 * world.scale), 0.7 * world.size.x
        self._label = Label("", at, 15 * k, side="both", width=width, lines=1)
        self._label.players_only = True

    def update(self, shown: bool) -> None:
        world, label = self._world, self._label
        self._needed = self._needed and all(shield.is_finger for shield in world.shields)
        if not (shown and self._needed):
            world.remove(label)
        elif not label.alive and (text := self._text()):
            label.text = text
            world.add(label)

    def _text(self) -> str:
        world = self._world
        if world.at_laptop:
            return world.translate("Hold Z or X to fire, and the right mouse button to block")
        on_panel = "touchscreen" in world.devices.values()
        return world.translate("Put down four fingers to block") if on_panel else ""


class GameOverOverlay(_Overlay):
    """The result for each side that people play, fireworks, and later the rematch buttons."""

    def __init__(
        self, world: World, winner: Team, people: list[Team], rematch: Callable[[], None]
    ) -> None:
        super().__init__(world)
        self._winner, self._began = winner, world.tick
        words = world.translate("VICTORY"), world.translate("DEFEAT")
        for team in people:
            result = self._add(
                art.result(team is winner, words[team is not winner], team.colour), team
            )
            result.position -= (0, 16 * world.scale * team.forward)  # clear of the level buttons
            result.scale = 0, 0
            world.animate(result, ticks(0.7), "spring", scale=world.scale)
        self._teams, self._rematch = people, rematch

    def _offer_rematch(self) -> None:
        world, k = self._world, max(self._world.scale, 0.75)
        for team in self._teams:
            at = team.place(world.size.x * (0.5 - 0.34 * team.forward), world.size.y * 0.26)
            word = world.translate("Rematch")
            button = Button(word, at, self._rematch, radius=21, width=150, name="rematch")
            button.angle, button.scale, button.players_only = team.facing, (k, k), True
            world.add(button, self.veil)

    def update(self) -> None:
        world, k = self._world, self._world.scale
        age = world.tick - self._began
        if age == RESULT_TICKS:
            self._offer_rematch()
        if age % (14 if age < 360 else 70) == 0:  # frequent fireworks for six seconds, then rare
            random = world.random
            x, y = random.uniform(0.1, 0.9), random.uniform(0.15, 0.85)
            at = Vec2d(x * world.size.x, y * world.size.y)
            colour, size = self._winner.colour, random.uniform(90, 170) * k
            event = Event(
                "fireworks", at, effect="fireworks", sound="fireworks", colour=colour, size=size
            )
            world.emit(event)
