"""The rules of hockey: serves, goals, and the phases of a match."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from shieldwall_server.api import (
    TICK_RATE,
    App,
    Ball,
    Entity,
    Event,
    GhostMove,
    Look,
    Shield,
    Vec2d,
    ticks,
)
from ._computer import Computer
from ._hands import Hands
from ._pieces import GOLD, PICTURE, Puck
from ._rink import Rink
from ._rules import Rules as HockeyRules
from ._scoreboard import Scoreboard

_NAMES = "red", "blue"
_TOP_SPEED = 1500.0  # mm/s on the default table
_SERVE_TICKS = ticks(1.2)
_POSSESSION_TICKS = ticks(7)  # for which the puck may stay on one half
_RESULT_TICKS = ticks(15)
_KNOCK_TICKS = 5  # the least time between two knocks


class Hockey(App):
    """Two sides hit a puck at each other's goal, with hands, objects or fingers."""

    title = "Air hockey"
    instruction = "Hit the puck into the other goal"
    Rules = HockeyRules
    rules: HockeyRules
    controls = (("Drag", "move a mallet"),)

    @classmethod
    def picture(cls, scene: str) -> Look:
        return PICTURE

    def start(self) -> None:
        world = self.world
        self._rink = rink = Rink(world)
        rink.build()
        world.space.damping, world.top_speed = 0.8, _TOP_SPEED * rink.pace
        self.phase, self._phase_began = "waiting", 0
        self._goals = [0, 0]
        self._hands = Hands(world, rink)
        self._computer: Computer | None = None
        self._against_computer = True  # whether it has played the whole match
        self._puck: Puck | None = world.add(Puck(world.size / 2, rink.puck_radius))
        self._possession = 0, 0  # the half that the puck is on, and the tick at which it came
        self._next_knock = 0
        self._scoreboard = Scoreboard(world, rink, self.rules)
        self._scoreboard.show_score(self._goals)

    def on_tick(self) -> None:
        world = self.world
        self._hands.update(self._computer.side if self._computer else None)
        people = [side for side in (0, 1) if self._hands.is_playing(side)]
        if self.phase == "waiting" and people:
            self._begin(people[0])
        if self.phase == "playing":
            self._seat_computer(people)
            self._follow_puck()
        if computer := self._computer:
            computer.play(self._puck, self._goals[computer.side] - self._goals[1 - computer.side])
        abandoned = self.phase == "playing" and world.idle_ticks >= ticks(
            self.rules.abandon_seconds
        )
        if abandoned or (self.phase == "over" and world.tick - self._phase_began >= _RESULT_TICKS):
            world.restart()

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        if isinstance(other, Puck):
            self._hands.count_mallet_hit(entity)
            self._knock(at, struck=entity.kind == "mallet")

    def on_shield_hit(self, ball: Ball, shield: Shield, at: Vec2d) -> None:
        self._hands.count_hit(shield)
        self._knock(at, struck=True)

    def status(self) -> dict[str, Any]:
        return {
            "phase": self.phase,
            "winner": _NAMES[self._goals[1] > self._goals[0]] if self.phase == "over" else None,
            "computer": _NAMES[self._computer.side] if self._computer else None,
            "goals": dict(zip(_NAMES, self._goals, strict=True)),
        }

    def ghost_hands(self) -> Iterable[Iterable[GhostMove | None]]:
        return [self._ghost_strokes(side=1)]

    def _ghost_strokes(self, side: int) -> Iterator[GhostMove]:
        """Push an open hand through the puck, or towards the centre line while it is away."""
        rink = self._rink
        while True:
            goal = Vec2d(0.35 * rink.length, 0)
            if self._puck and rink.side_at(self._puck.position) == side:
                goal = rink.to_side(side, self._puck.position)
            path = [rink.within_half(goal - (back, 0), 40) for back in (130, 0)]
            yield GhostMove([rink.to_table(side, at) for at in path], 0.45, flat=True, rest=0.1)

    def _begin(self, side: int) -> None:
        """Slide the puck to the side that came first."""
        assert self._puck
        self.phase, self._phase_began = "playing", self.world.tick
        self._possession = side, self.world.tick
        self._puck.velocity = Vec2d(-0.1 * self._rink.length, 0).rotated(self._rink.turn(side))
        self._scoreboard.clear_for_play()

    def _seat_computer(self, people: list[int]) -> None:
        if self._computer and self._computer.side in people:
            self.world.remove(self._computer)
            self._computer = None
        if not self._computer and len(people) == 1 and self.rules.computer:
            computer = Computer(self.world, self._rink, 1 - people[0], self.rules.computer_level)
            self._computer = self.world.add(computer)
        self._against_computer &= self._computer is not None

    def _follow_puck(self) -> None:
        if (puck := self._puck) is None:
            return
        rink, tick = self._rink, self.world.tick
        side = rink.side_at(puck.position)
        if side != self._possession[0]:
            self._possession = side, tick
        if rink.to_side(side, puck.position).x < -rink.puck_radius:
            self._score(1 - side, puck)
        elif tick - self._possession[1] >= _POSSESSION_TICKS:
            self.world.emit(Event("too_slow", puck.position, effect="ring", sound="blip", size=70))
            self._take_out(puck, serve_to=1 - side)

    def _score(self, scorer: int, puck: Puck) -> None:
        world, colour = self.world, self.world.theme.teams[scorer]
        at, size = puck.position, 200 * self._rink.scale
        world.emit(Event("goal", at, effect="fireworks", sound="chime", colour=colour, size=size))
        self._goals[scorer] += 1
        self._scoreboard.show_score(self._goals)
        self._scoreboard.show_goal(scorer)
        self._take_out(puck, serve_to=1 - scorer)
        if self._goals[scorer] == self.rules.goals:
            if self._against_computer and self._computer and self._computer.side != scorer:
                self._scoreboard.records.report(
                    round((world.tick - self._phase_began) / TICK_RATE, 1)
                )
            self.phase, self._phase_began = "over", world.tick
            self._scoreboard.show_result(scorer, self._computer.side if self._computer else None)

    def _take_out(self, puck: Puck, serve_to: int) -> None:
        self.world.remove(puck)
        self._puck = None
        self.world.after(_SERVE_TICKS, partial(self._serve, serve_to))

    def _serve(self, side: int) -> None:
        if self.phase != "playing":
            return
        world, rink = self.world, self._rink
        at = rink.to_table(side, (0.38 * rink.length, world.random.uniform(-0.2, 0.2) * rink.width))
        self._puck, self._possession = world.add(Puck(at, rink.puck_radius)), (side, world.tick)
        world.emit(Event("serve", at, effect="ring", sound="click", colour=GOLD, size=80))

    def _knock(self, at: Vec2d, struck: bool) -> None:
        world = self.world
        if world.tick < self._next_knock or world.hit_speed < 40:
            return
        self._next_knock, volume = world.tick + _KNOCK_TICKS, min(0.3 + world.hit_speed / 1500, 1)
        if struck:
            world.emit(Event("strike", at, effect="flash", sound="knock", volume=volume))
        else:
            world.emit(Event("bounce", at, sound="click", volume=volume))
