"""The words and numbers on the rink."""

import math
from collections.abc import Sequence

from shieldwall_server.api import (
    Button,
    Entity,
    Event,
    Label,
    Look,
    Records,
    Text,
    Vec2d,
    World,
    faded,
    ticks,
)
from ._pieces import mallet_look
from ._rink import Rink
from ._rules import Rules


class Scoreboard:
    """The score, the goal of the game, the records and the result."""

    def __init__(self, world: World, rink: Rink, rules: Rules) -> None:
        self._world, self._rink = world, rink
        self._k = k = max(rink.scale, 0.75)
        (width, height), translate = world.size, world.translate
        # On a portrait table the top side's words face the top.
        self._angles = 2 * rink.angle, 0.0
        self._numbers = [
            world.add(Entity(None, self._middle_of(side), angle=self._angles[side]))
            for side in (0, 1)
        ]
        hint = translate("First to {goals} wins", goals=rules.goals)
        at = Vec2d(width / 2, height / 2 + 0.28 * rink.width)
        self._hint = world.add(Label(hint, at, 20 * k, side="both", width=0.75 * width, lines=1))
        self._hint.players_only = True
        self.records = Records(
            at + (0, 26 * k),
            13 * k,
            name=f"{rules.computer_level} to {rules.goals}",
            title=translate("Fastest win"),
            lowest=True,
            show="{:.0f} s".format,
            side="both",
        )
        world.add(self.records)
        self._invitations = [self._add_invitation(side) for side in (0, 1)]

    def _add_invitation(self, side: int) -> Entity:
        """Add a picture of a mallet, since the real one exists only under a finger."""
        world, rink, angle = self._world, self._rink, self._angles[side]
        look = mallet_look(world.theme.teams[side], rink.mallet_radius, robot=False)
        at = rink.to_table(side, (0.13 * rink.length, 0))
        mallet = world.add(Entity(look, at, angle=angle, layer=11))
        below, words = (0, rink.mallet_radius + 20 * self._k), world.translate("Drag to play")
        world.add(Label(words, below, 14 * self._k, width=105 * self._k, lines=1), mallet)
        mallet.players_only = True
        return mallet

    def show_score(self, goals: Sequence[int]) -> None:
        world, teams = self._world, self._world.theme.teams
        for number, count, colour in zip(self._numbers, goals, teams, strict=True):
            text = Text(str(count), 130 * self._rink.scale, colour=faded(colour, 0.45))
            number.look = Look(text, upright=True)
        world.score = (
            (str(goals[0]), teams[0]),
            ("  :  ", world.theme.text),
            (str(goals[1]), teams[1]),
        )

    def show_goal(self, scorer: int) -> None:
        self._numbers[scorer].scale = 1.8, 1.8
        self._world.animate(self._numbers[scorer], ticks(0.8), "out", scale=1)

    def clear_for_play(self) -> None:
        for mallet in self._invitations:
            self._world.remove(mallet)
        for label in (self._hint, self.records):
            self._world.animate(label, ticks(4), "in", tint=(255, 255, 255, 0))

    def show_result(self, winner: int, computer: int | None) -> None:
        """Show the result on each half that people play."""
        world, k = self._world, self._k
        self.records.tint = 255, 255, 255
        for side, colour in enumerate(world.theme.teams):
            if side == computer:
                continue
            word = world.translate("VICTORY") if side == winner else world.translate("DEFEAT")
            text = Text(
                word, 52 * k, colour=colour, glow=10 * (side == winner), width=280 * k, lines=1
            )
            at = self._middle_of(side) + Vec2d(0, -95 * k).rotated(self._angles[side])
            result = world.add(
                Entity(Look(text, upright=True), at, angle=self._angles[side], layer=20)
            )
            result.scale = 0, 0
            world.animate(result, ticks(0.7), "spring", scale=1)
        for n in range(12):
            world.after(1 + 18 * n, lambda: self._firework(winner))
        world.after(ticks(2), self._offer_rematch)

    def _firework(self, side: int) -> None:
        world, random = self._world, self._world.random
        way = Vec2d(random.uniform(0, 0.4 * self._rink.width), 0).rotated(
            random.uniform(0, math.tau)
        )
        at, colour, size = self._middle_of(side) + way, world.theme.teams[side], 140 * self._k
        world.emit(
            Event("fireworks", at, effect="fireworks", sound="fireworks", colour=colour, size=size)
        )

    def _offer_rematch(self) -> None:
        world, word = self._world, self._world.translate("Rematch")
        button = Button(word, world.size / 2, world.restart, radius=21, width=150, name="rematch")
        button.scale, button.players_only = (self._k, self._k), True
        world.add(button)

    def _middle_of(self, side: int) -> Vec2d:
        return self._rink.to_table(side, (0.25 * self._rink.length, 0))
