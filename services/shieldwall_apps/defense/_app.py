"""The rules of Defense: the phases of a match, and what shots and touches do."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

from shieldwall_server.api import (
    TICK_RATE,
    App,
    Ball,
    Colour,
    Entity,
    Event,
    GhostMove,
    Look,
    Shield,
    Touch,
    Vec2d,
    ticks,
)
from . import _art as art
from ._computer import Computer
from ._fair_play import FairPlay
from ._ghosts import blocker, gunner
from ._overlays import (
    RESULT_TICKS,
    BlockingHint,
    DemoSign,
    FastestWins,
    GameOverOverlay,
    LevelButtons,
    StartOverlay,
    announce,
)
from ._pieces import Base, BasePlan, Cannon, Projectile, Team
from ._powerups import KINDS, PowerUp
from ._rules import Level
from ._rules import Rules as DefenseRules
from ._seats import Seats

_PAUSE_TICKS = ticks(1)  # without a press, after which a press is no longer part of the match
_LONG_RESULT_TICKS = ticks(10)
_CRUMBLE_TICKS = ticks(1 / 3)  # for each hit that a team loses in sudden death
_BAT_SPEED = 300.0  # mm/s of a shield towards the enemy
_CANNON_KEYS = {"z": 0, "left": 0, "x": 1, "right": 1}
_MAX_POWERUPS = 2


class Defense(App):
    """Two teams fire cannons at each other's bases, and block shots with their hands."""

    title = "Base defence"
    instruction = "Fire at the other side's bases, and block shots with your hand"
    Rules = DefenseRules
    rules: DefenseRules
    plays_demo = True
    controls = (
        ("Hold a cannon", "charge it; drag to aim, let go to fire"),
        ("Hold Z or X, or an arrow key", "charge a cannon; let go when it points at a base"),
        ("Push a hand at a shot", "bat it back, for more damage"),
    )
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
        self._seats = Seats(world, self.teams, self.rules)
        self._phase_began = self._last_press = 0
        self._keys: dict[Team, tuple[str, str]] = {}  # the source and key that hold a cannon
        self._last_hit = self.teams[0]
        self._powerups: list[PowerUp] = []
        self._next_powerup = 0
        self._fair_play = FairPlay(world, self.teams, self.rules.shield_hits)
        self._start_overlay = StartOverlay(world, self.teams)
        self._level_buttons = LevelButtons(world, self._choose_level)
        self._fastest = FastestWins(world, self._seats.level)
        self._hint = BlockingHint(world)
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
        team.bases = [Base(team, plan) for plan in plans]
        return team

    @property
    def computer(self) -> Computer | None:
        return self._seats.computer

    @computer.setter
    def computer(self, computer: Computer | None) -> None:
        self._seats.computer = computer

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
        team = self._seats.team_of(touch)
        cannon = next((cannon for cannon in team.cannons if cannon.covers(touch)), None)
        if self.phase == "over":
            if self._ends_result(at_cannon=cannon is not None):
                self.world.restart()
            return
        self._join(team, touch.source, touch.pressed_at, at_cannon=cannon is not None)
        if cannon and not cannon.held:
            cannon.hold(touch)

    def on_lift(self, touch: Touch) -> None:
        for team in self.teams:
            for cannon in team.cannons:
                if cannon.touch is touch:
                    cannon.aim(self.enemy_of(team))
                    self._release(cannon, cancelled=touch.cancelled)

    def on_key(self, key: str) -> None:
        if self.phase == "over":
            if key in ("space", "enter") and self._phase_age >= RESULT_TICKS:
                self._rematch()
            return
        for source, keys in self.world.sources.items():
            if key in _CANNON_KEYS and key in keys:
                team = self._seats.team_of_keys(source)
                cannon = team.cannons[_CANNON_KEYS[key]]
                self._join(team, source, cannon.position, at_cannon=True)
                if team not in self._keys and not cannon.held:
                    self._keys[team] = source, key
                    cannon.hold(None)

    def on_tick(self) -> None:
        world = self.world
        untouched = self.phase == "waiting" and not self._seats.people
        if world.idle_ticks >= ticks(self.rules.abandon_seconds) and not untouched:
            world.restart()
        if self.phase != "over":
            self._seats.update()
            self._begin_if_seated()
            self._follow_keys()
        elif world.demo and self._phase_age >= _LONG_RESULT_TICKS:
            world.restart()
        if self.phase == "playing" and not self._countdown:
            self._offer_powerup()
            if self.computer and (shot := self.computer.play()):
                self.launch(shot)
            self._sudden_death()
        for team in self.teams:
            for cannon in team.cannons:
                if cannon.touch:
                    cannon.aim(self.enemy_of(team))
                if shot := cannon.fire():
                    self._launch_from(cannon, shot)
            team.age_projectiles()
        for powerup in self._powerups:
            powerup.age()
        self._fair_play.update()
        self._show()

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        if not isinstance(other, Projectile):
            return
        if isinstance(entity, Base) and entity.hits_left:
            if other.hurts(entity.team):
                self.world.remove(other)
                if self._countdown:
                    self.world.emit(Event("absorbed", at, effect="ring", sound="blip", size=40))
                    return
                self._last_hit = entity.team
                entity.take(other.damage, at, self.enemy_of(entity.team).colour)
                self._count_bases(entity.team)
        elif isinstance(entity, PowerUp):
            self.world.remove(other)
            self.world.remove(entity)
            at, colour = entity.position, entity.colour
            event = Event("powerup", at, effect="fireworks", sound="chime", colour=colour, size=120)
            self.world.emit(event)
            entity.apply(other.team, self.launch)
        elif isinstance(entity, Computer):
            batted = other.hurts(entity.team) and entity.bats()
            other.deflect(entity.team, batted)
            other.limit_speed()
            other.velocity *= 1.7 if batted else 1
            self._flash(at, entity.team, batted)

    def on_shield_hit(self, ball: Ball, shield: Shield, at: Vec2d) -> None:
        assert isinstance(ball, Projectile)
        team = self._seats.half_at(shield.position)
        batted = shield.velocity.y * team.forward > _BAT_SPEED
        ball.deflect(team, batted)
        if self._fair_play.count_hit(shield):
            self._flash(at, team, batted)

    def ghost_hands(self) -> Iterable[Iterable[GhostMove | None]]:
        return [hand(t, self.enemy_of(t)) for t in self.teams for hand in (gunner, blocker)]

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

    @property
    def _play_ticks(self) -> int:
        """The ticks since the end of the countdown."""
        return self._phase_age - ticks(self.rules.countdown_seconds)

    @property
    def _countdown(self) -> bool:
        return self.phase == "playing" and self._play_ticks < 0

    def _enter(self, phase: str) -> None:
        self.phase, self._phase_began = phase, self.world.tick

    def _join(self, team: Team, source: str, at: Vec2d, at_cannon: bool) -> None:
        self._last_press = self.world.tick
        self._seats.join(team, source, at, at_cannon)
        self._begin_if_seated()

    def _choose_level(self, level: Level) -> None:
        self._seats.choose_level(level)
        if self.phase == "waiting":
            self._seats.call_computer()

    def _ends_result(self, at_cannon: bool) -> bool:
        """Return whether a press is meant to leave the result, and is not more of the same play."""
        paused = self.world.tick - self._last_press >= _PAUSE_TICKS
        self._last_press = self.world.tick
        return paused and self._phase_age >= (_LONG_RESULT_TICKS if at_cannon else RESULT_TICKS)

    def _follow_keys(self) -> None:
        for team, (source, key) in list(self._keys.items()):
            cannon, held = team.cannons[_CANNON_KEYS[key]], self.world.sources.get(source)
            cannon.sweep(self.enemy_of(team))
            if key not in (held or ()):
                del self._keys[team]
                self._release(cannon, cancelled=held is None)

    def _release(self, cannon: Cannon, cancelled: bool) -> None:
        cannon.by_key = cannon.touch is None
        if cancelled or self.phase != "playing":
            cannon.let_go()
        elif shot := cannon.release():
            self._launch_from(cannon, shot)

    def _launch_from(self, cannon: Cannon, shot: Projectile) -> None:
        self.launch(shot)
        if cannon.by_key:  # a keyboard fires no faster than one finger can
            for each in cannon.team.cannons:
                each.reload()
        if cannon.team in self._seats.people and cannon.team not in self._seats.has_fired:
            self._seats.has_fired.append(cannon.team)

    def _begin_if_seated(self) -> None:
        if self.phase == "waiting" and (self.computer or len(self._seats.people) == 2):
            self.world.remove(self._start_overlay.veil)
            self._begin()

    def _rematch(self) -> None:
        self.world.remove(self._game_over.veil)
        self.winner = None
        for team in self.teams:
            team.overdrive_until = 0
            for base in team.bases:
                base.rebuild()
        self._seats.renew()
        self._fair_play.forget_wear()
        self._show_score()
        self._begin()

    def _begin(self) -> None:
        self._enter("playing")
        self._count_down(self.rules.countdown_seconds)

    def _count_down(self, seconds: int) -> None:
        if seconds:
            if not self.world.demo:  # the title card lies there
                announce(self.world, str(seconds), 120, 1)
            self.world.play("blip")
            self.world.after(ticks(1), partial(self._count_down, seconds - 1))
            return
        self._schedule_powerup()
        middle = self.world.size / 2
        self.world.emit(Event("start", middle, effect="ring", sound="bell", size=middle.x))

    def _sudden_death(self) -> None:
        """Take hits from both teams at the same rate, so that the one that is ahead wins."""
        overtime = self._play_ticks - ticks(self.rules.sudden_death_seconds)
        if not self.rules.sudden_death_seconds or overtime < 0 or overtime % _CRUMBLE_TICKS:
            return
        if overtime == 0:
            announce(self.world, self.world.translate("Sudden death"), 56, 3)
            self.world.play("bell")
        for team in self._last_hit, self.enemy_of(self._last_hit):  # the order breaks a tie
            if self.phase == "playing":
                max(team.standing, key=lambda base: base.hits_left).crumble()
                self._count_bases(team)

    def _count_bases(self, team: Team) -> None:
        self._show_score()
        if not team.standing:
            self._end(loser=team)

    def _end(self, loser: Team) -> None:
        began, seconds = self._phase_began, self._play_ticks / TICK_RATE
        self._enter("over")
        self.winner = self.enemy_of(loser)
        if self.computer:
            self.computer.leave()
            if self.computer.team is loser and self._seats.seated_at <= began:
                self._fastest.records.report(round(seconds, 1))
        for team in self.teams:
            for cannon in team.cannons:
                cannon.unload()
        self._keys.clear()
        for entity in self.world.entities:
            if isinstance(entity, Projectile | PowerUp):
                self.world.remove(entity)
        people = [team for team in self.teams if not (self.computer and self.computer.team is team)]
        self._game_over = GameOverOverlay(self.world, self.winner, people, self._rematch)
        self._game_over.update()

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

    def _flash(self, at: Vec2d, team: Team, batted: bool) -> None:
        self.world.emit(Event("bounce", at, effect="flash", sound="bounce", colour=team.colour))
        if batted:
            self.world.emit(
                Event("bat", at, effect="ring", sound="thump", colour=art.GOLD, size=70)
            )

    def _show(self) -> None:
        seats, countdown = self._seats, self._countdown
        for team in self.teams:
            for base in team.bases:
                base.show(protected=countdown)
            new_player = team in seats.people and team not in seats.has_fired
            for cannon in team.cannons:
                cannon.update(highlight=self.phase == "playing" and new_player)
        alone = len(seats.people) == 1 and self.rules.computer
        if self.phase == "waiting":
            self._start_overlay.update(list(seats.people), seats.waited if alone else None)
        elif self.phase == "over":
            self._game_over.update()
        may_choose = alone and (self.phase != "playing" or countdown)
        self._level_buttons.update(next(iter(seats.people)) if may_choose else None, seats.level)
        self._fastest.update(seats.level, shown=self.phase != "playing")
        self._hint.update(shown=bool(seats.people) and self.phase != "over" and not self.world.demo)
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
