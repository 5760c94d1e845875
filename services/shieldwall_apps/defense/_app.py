"""The rules of Defense: the phases of a match, and what shots and touches do."""

from collections.abc import Sequence
from typing import Any, ClassVar

from shieldwall_server.api import (
    App,
    Ball,
    Colour,
    Entity,
    Event,
    Look,
    Shield,
    Touch,
    Vec2d,
    ticks,
)
from . import _art as art
from ._computer import Computer
from ._fair_play import FairPlay
from ._overlays import DemoSign, GameOverOverlay, StartOverlay
from ._pieces import Base, BasePlan, Cannon, Projectile, Team
from ._powerups import KINDS, PowerUp
from ._rules import Rules as DefenseRules

_RESULT_TICKS = ticks(3)
_MAX_POWERUPS = 2


class Defense(App):
    """Two teams fire cannons at each other's bases, and block shots with their hands."""

    title = "Base defence"
    Rules = DefenseRules
    rules: DefenseRules
    plays_demo = True
    controls = (("Hold a cannon", "charge it; drag to aim, let go to fire"),)
    powerup_kinds: ClassVar[Sequence[type[PowerUp]]] = KINDS  # each is as likely as the next

    @classmethod
    def picture(cls, scene: str) -> Look:
        return art.PICTURE

    def base_plans(self) -> Sequence[BasePlan]:
        """Return the bases of one team. The other team's are their mirror image."""
        short, long = self.rules.short_base_hits, self.rules.long_base_hits
        return BasePlan(0.235, 0.12, short), BasePlan(0.5, 0.22, long), BasePlan(0.765, 0.12, short)

    def start(self) -> None:
        world = self.world
        world.add_walls()
        world.substeps = 3  # enough for the smallest shots to collide head on at top speed
        if not (plans := self.base_plans()):
            raise ValueError("base_plans() must return at least one base")
        top, bottom = world.theme.teams
        self.teams = self._set_up("red", top, +1, plans), self._set_up("blue", bottom, -1, plans)
        logo = world.theme.logo_within(240 * world.scale, 130 * world.scale, 0.35)
        world.add(Entity(logo, world.size / 2, layer=-1))
        self.phase = "waiting"
        self.winner: Team | None = None
        self.computer: Computer | None = None
        self._phase_began = 0
        self._last_touch: dict[Team, tuple[Touch, int]] = {}  # of each team that a person plays
        self._first_touch = 0
        self._has_fired: list[Team] = []
        self._powerups: list[PowerUp] = []
        self._next_powerup = 0
        self._fair_play = FairPlay(world, self.teams, self.rules.shield_hits)
        self._start_overlay = StartOverlay(world, self.teams)
        self._demo_sign = DemoSign(world, self.teams)
        self._show()
        self._show_score()

    def _set_up(self, name: str, colour: Colour, forward: int, plans: Sequence[BasePlan]) -> Team:
        world, rules = self.world, self.rules
        (width, height), k = world.size, world.scale
        team = Team(name, colour, forward, world)
        look = art.half(world.theme, colour, width, height / 2)
        half = Entity(look, team.place(width / 2, height / 4), layer=-1)
        world.add(half).scale = (1, forward)
        team.cannons = [Cannon(team, x, rules) for x in (45 * k, width - 45 * k)]
        team.bases = [world.add(Base(team, plan)) for plan in plans]
        return team

    def enemy_of(self, team: Team) -> Team:
        return self.teams[team is self.teams[0]]

    def launch(self, shot: Projectile) -> Projectile:
        """Add a shot. A team that already has its half of the projectiles loses its oldest."""
        flying = shot.team.projectiles = [old for old in shot.team.projectiles if old.alive]
        if len(flying) >= self.rules.projectiles // 2:
            self.world.remove(flying.pop(0))
        flying.append(self.world.add(shot))
        return shot

    def on_press(self, touch: Touch) -> None:
        if self.phase == "over":
            if self._phase_age >= _RESULT_TICKS:
                self.world.restart()
            return
        team = self._side_of(touch)
        self._join(team, touch)
        for cannon in team.cannons:
            if cannon.covers(touch) and not cannon.held:
                cannon.hold(touch)

    def on_lift(self, touch: Touch) -> None:
        for team in self.teams:
            for cannon in team.cannons:
                if cannon.touch is not touch:
                    continue
                cannon.aim(self.enemy_of(team))
                if touch.cancelled or self.phase != "playing":
                    cannon.let_go()
                elif shot := cannon.release():
                    self.launch(shot)
                    if team not in self._has_fired:
                        self._has_fired.append(team)

    def on_tick(self) -> None:
        untouched = self.phase == "waiting" and not self._last_touch
        if self.world.idle_ticks >= ticks(self.rules.abandon_seconds) and not untouched:
            self.world.restart()
        if self.phase != "over":
            self._find_opponent()
        if self.phase == "playing":
            self._offer_powerup()
            if self.computer and (shot := self.computer.play()):
                self.launch(shot)
        for team in self.teams:
            for cannon in team.cannons:
                if cannon.touch:
                    cannon.aim(self.enemy_of(team))
            for shot in team.projectiles:
                shot.age()
            team.projectiles = [shot for shot in team.projectiles if shot.alive]
        for powerup in self._powerups:
            powerup.age()
        self._fair_play.update()
        self._show()

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        if not isinstance(other, Projectile):
            return
        if isinstance(entity, Base) and entity.hits_left:
            if other.team is not entity.team or other.turned:
                self.world.remove(other)
                entity.take(other.damage, at, other.team.colour)
                self._show_score()
                if not entity.team.standing:
                    self._end(loser=entity.team)
        elif isinstance(entity, PowerUp):
            self.world.remove(other)
            self.world.remove(entity)
            at, colour = entity.position, entity.colour
            event = Event("powerup", at, effect="fireworks", sound="chime", colour=colour, size=120)
            self.world.emit(event)
            entity.apply(other.team, self.launch)
        elif isinstance(entity, Computer):
            self._deflect(other, at)

    def on_shield_hit(self, ball: Ball, shield: Shield, at: Vec2d) -> None:
        assert isinstance(ball, Projectile)
        if self._fair_play.count_hit(shield):
            self._deflect(ball, at)
        ball.turn()

    def status(self) -> dict[str, Any]:
        return {
            "phase": self.phase,
            "winner": self.winner and self.winner.name,
            "computer": self.computer and self.computer.team.name,
            "bases": {team.name: len(team.standing) for team in self.teams},
        }

    @property
    def _phase_age(self) -> int:
        return self.world.tick - self._phase_began

    def _enter(self, phase: str) -> None:
        self.phase, self._phase_began = phase, self.world.tick

    def _side_of(self, touch: Touch) -> Team:
        """Return the team of a touch. Near the centre line, the position of its hand decides."""
        y, middle = touch.pressed_at.y, self.world.size.y / 2
        if touch.shield and not touch.shield.is_finger and abs(y - middle) < middle / 2:
            y = touch.shield.position.y
        return self.teams[y >= middle]

    def _join(self, team: Team, touch: Touch) -> None:
        if not self._last_touch:
            self._first_touch = self.world.tick
        if team not in self._last_touch:
            at, colour = touch.pressed_at, team.colour
            event = Event("joined", at, effect="ring", sound="chime", colour=colour, size=110)
            self.world.emit(event)
        self._last_touch[team] = touch, self.world.tick
        if self.computer and self.computer.team is team:
            self.computer.leave()
            self.computer = None
        if self.phase == "waiting" and len(self._last_touch) == 2:
            self._begin()

    def _find_opponent(self) -> None:
        if self.computer or not self.rules.computer:
            return
        tick, delay = self.world.tick, ticks(self.rules.computer_seconds)
        if len(self._last_touch) == 2:
            # One mouse is one person, even if it has clicked on both halves.
            by_age = sorted(self._last_touch.items(), key=lambda item: item[1][1])
            (left, (old, then)), (_, (new, _)) = by_age
            if old.is_mouse and old.source == new.source and not old.down and tick - then >= delay:
                del self._last_touch[left]
        if len(self._last_touch) == 1 and tick - self._first_touch >= delay:
            (person,) = self._last_touch
            self.computer = self.world.add(Computer(self.enemy_of(person), person))
            if self.phase == "waiting":
                self._begin()

    def _begin(self) -> None:
        self._enter("playing")
        self.world.remove(self._start_overlay.veil)
        self._schedule_powerup()
        middle = self.world.size / 2
        self.world.emit(Event("start", middle, effect="ring", size=middle.x))

    def _end(self, loser: Team) -> None:
        self._enter("over")
        self.winner = self.enemy_of(loser)
        if self.computer:
            self.computer.leave()
        for team in self.teams:
            for cannon in team.cannons:
                cannon.let_go()
        for entity in self.world.entities:
            if isinstance(entity, Projectile | PowerUp):
                self.world.remove(entity)
        self._game_over = GameOverOverlay(self.world, self.winner, loser)
        self._game_over.update(may_restart=False)

    def _schedule_powerup(self) -> None:
        wait = self.rules.powerup_seconds * self.world.random.uniform(0.5, 1.5)
        self._next_powerup = self.world.tick + ticks(wait)

    def _offer_powerup(self) -> None:
        world, random = self.world, self.world.random
        if not self.rules.powerup_seconds or world.tick < self._next_powerup:
            return
        self._schedule_powerup()
        self._powerups = [powerup for powerup in self._powerups if powerup.alive]
        if self.powerup_kinds and len(self._powerups) < _MAX_POWERUPS:
            x, y = random.uniform(0.15, 0.85), random.uniform(0.35, 0.65)
            at = Vec2d(x * world.size.x, y * world.size.y)
            self._powerups.append(world.add(random.choice(self.powerup_kinds)(world, at)))

    def _deflect(self, shot: Projectile, at: Vec2d) -> None:
        colour = shot.team.colour
        self.world.emit(Event("bounce", at, effect="flash", sound="bounce", colour=colour))

    def _show(self) -> None:
        for team in self.teams:
            for base in team.bases:
                base.show()
            new_player = team in self._last_touch and team not in self._has_fired
            for cannon in team.cannons:
                cannon.update(highlight=self.phase == "playing" and new_player)
        if self.phase == "waiting":
            delay = max(ticks(self.rules.computer_seconds), 1)
            waited = (self.world.tick - self._first_touch) / delay
            coming = self._last_touch and self.rules.computer
            self._start_overlay.update(list(self._last_touch), waited if coming else None)
        elif self.phase == "over":
            self._game_over.update(may_restart=self._phase_age >= _RESULT_TICKS)
        self._demo_sign.update(shown=self.world.demo and self.phase == "playing")

    def _show_score(self) -> None:
        (top, bottom), translate = self.teams, self.world.translate
        names = translate("RED"), translate("BLUE")
        if (top.colour, bottom.colour) != (art.RED, art.BLUE):
            names = translate("TOP"), translate("BOTTOM")
        self.world.score = (
            (f"{names[0]} {len(top.standing)}", top.colour),
            ("  :  ", art.WHITE),
            (f"{len(bottom.standing)} {names[1]}", bottom.colour),
        )
