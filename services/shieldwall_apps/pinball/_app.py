"""The Pinball app: its phases, from the demo through a game to the result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from shieldwall_server.api import (
    Answer,
    App,
    Ball,
    Button,
    Entity,
    GhostMove,
    Look,
    Records,
    Shield,
    Touch,
    UserError,
    Vec2d,
    ticks,
    translatable,
)
from ._game.autopilot import Autopilot
from ._game.buttons import SIDES, Buttons
from ._game.game import Game
from ._game.high_score import HighScore
from ._game.power import FULL, Power
from ._loader import LANDSCAPE, PORTRAIT, read_playfield
from ._physics.ball import SteelBall
from ._physics.machine import Machine
from ._playfield.entries import Playfield
from ._playfield.viewport import Viewport
from ._rules import Rules as PinballRules
from ._view import art
from ._view.view import View

_DEMO_AFTER = ticks(4)
_RESULT_MIN_TICKS, _RESULT_MAX_TICKS = ticks(3), ticks(15)
_ABANDONED = ticks(90)
_PRESSES_A_TICK = 64  # beside the buttons; further ones work nothing


class Pinball(App):
    """A pinball machine that plays a demo until someone starts a game."""

    title = "Pinball"
    instruction = "Tap left or right just as the ball arrives"
    title_y = 0.11  # clear of the flippers
    ignored_inputs = ("second_finger",)
    Rules = PinballRules
    rules: PinballRules
    play: Game
    controls = (
        ("Left, Z", "left flipper"),
        ("Right, /", "right flipper"),
        ("Space, Down", "hold and let go to launch"),
        ("Click", "launch, and both flippers"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return art.PICTURE

    def start(self) -> None:
        self.phase = "loading"  # then waiting, demo, playing or over
        self._presses = 0  # in this tick
        if self.rules.playfield:
            self.world.outside.read(self.rules.playfield, self._on_read)
        else:
            self._build(PORTRAIT if self.world.size.y > self.world.size.x else LANDSCAPE)

    def _on_read(self, answer: Answer) -> None:
        if answer.error:
            raise UserError(f"config [apps.pinball]: playfield: {answer.error}")
        build = partial(self._build, read_playfield(answer.value, self.rules.playfield))
        if self.world.is_first_run:
            build()
        else:  # reading and building in one tick would stall the table
            self.world.after(1, build)

    def _build(self, playfield: Playfield) -> None:
        world, viewport = self.world, Viewport(playfield, self.world.size)
        self.playfield = playfield
        self.machine = Machine(world, playfield, viewport)
        self._buttons = Buttons(world, playfield, viewport)
        self._autopilot = Autopilot(self.machine, world.random)
        self._power = Power(self.machine)
        self._high_score = HighScore(world, playfield.header.name)
        self._records = world.add(Records(None, name=playfield.header.name))
        self._view = View(world, playfield, self.machine, viewport)
        for button in self._view.buttons:
            button.action = partial(self._on_button, button)
        self._begin("waiting")
        self._draw()

    def _enter(self, phase: str) -> None:
        self.phase, self._phase_began = phase, self.world.tick
        self._view.silent = phase == "demo"

    def _begin(self, phase: str) -> None:
        self._enter(phase)
        self._record_beaten = False
        self._view.clear()
        self.play = Game(self.world, self.playfield, self.rules, self.machine, self._view)

    def _on_input(self) -> None:
        """Start a game after a press, if the phase allows it."""
        age = self.world.tick - self._phase_began
        if self.phase == "waiting":
            self._enter("playing")
        elif self.phase == "demo" or (self.phase == "over" and age >= _RESULT_MIN_TICKS):
            self._begin("playing")

    def on_press(self, touch: Touch) -> None:
        self._presses += 1
        if self.phase != "loading" and self._presses <= _PRESSES_A_TICK:
            self._on_input()
            self._buttons.press(touch, self.play.awaits_launch)

    def _on_button(self, button: Button) -> None:
        assert button.touch is not None
        self._on_input()
        self._buttons.hold(button.touch, (button.name,))

    def on_tick(self) -> None:
        self._presses = 0
        if self.phase == "loading":
            return
        if self._buttons.update():
            self._on_input()
        self._flip()
        if pull := self._buttons.update_plunger():
            self.play.launch(pull)
        self.play.tick(may_launch=self.phase != "waiting" and not self._buttons.pull)
        self._update_phase()
        self._draw()

    def _flip(self) -> None:
        if self.phase == "demo":
            held = [side for side in SIDES if self._autopilot.holds(side, self.world.tick)]
        else:
            held = [side for side in SIDES if self._buttons.holds(side)]
        free = self.play.awaits_launch or not self.machine.balls
        for side, rises in self._power.update(held, free):
            for flipper in [f for f in self.machine.flippers if f.piece.side == side][:1]:
                (self._view.flipped if rises else self._view.out_of_power)(flipper)
            if rises:
                self.play.scoring.shift_lanes(-1 if side == "left" else 1)

    def _update_phase(self) -> None:
        age, play = self.world.tick - self._phase_began, self.play
        if self.phase == "waiting" and age >= _DEMO_AFTER and self.rules.plays_itself:
            self._enter("demo")
        if self.phase == "demo":
            if play.awaits_launch:
                play.launch(self.world.random.random())
            elif not play.balls_left:
                self._begin("waiting")
        elif self.phase == "playing":
            if 0 < self._high_score.best < self._own_score and not self._record_beaten:
                self._record_beaten = True
                self._view.celebrate(translatable("HIGH SCORE"))
            if not play.balls_left or self.world.idle_ticks >= _ABANDONED:
                play.end()
                self._view.game_over(record=self._own_score > self._high_score.best)
                self._report(self._own_score)
                self._enter("over")
        elif self.phase == "over" and age >= _RESULT_MAX_TICKS:
            self.world.restart()

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        if isinstance(entity, SteelBall) and (hit := self.machine.react(entity, other, at)):
            self.play.on_hit(hit)

    def on_shield_hit(self, ball: Ball, shield: Shield, at: Vec2d) -> None:
        self._view.blocked(at, shield.colour, self.world.hit_speed)

    def on_stop(self) -> None:
        if self.phase == "playing":
            self._report(self._own_score)

    def _report(self, score: int) -> None:
        self._high_score.offer(score)
        if score:
            self._records.report(score)

    def _draw(self) -> None:
        play = self.play
        self._records.all_time = self._high_score.best or None
        self._view.show_today(self._records.today)
        self._view.show_power(self._power.level / FULL)
        pull = self._buttons.pull if play.awaits_launch or self._buttons.pull else None
        self._view.update(self.phase, play.scoring, play.balls_left, self._best, pull)

    @property
    def _best(self) -> int:
        return max(self._high_score.best, self._own_score * (self.phase == "playing"))

    @property
    def _own_score(self) -> int:
        """The score that counts for records: 0 while ghost hands play."""
        return 0 if self.world.demo else self.play.scoring.score

    def ghost_hands(self) -> list[Iterator[GhostMove | None]]:
        return [self._ghost_at(side) for side in SIDES]

    def _ghost_at(self, side: str) -> Iterator[GhostMove | None]:
        """Keep a finger over a flipper's button, and press it when the autopilot would."""
        while self.phase == "loading":
            yield None
        presses = [GhostMove([b.position], rest=0.15) for b in self._view.buttons if b.name == side]
        yield from presses[:1]
        while presses:
            if self.play.awaits_launch:
                self.play.launch(self.world.random.random())
            yield presses[0] if self._autopilot.holds(side, self.world.tick) else None

    def has_work_in_progress(self) -> bool:
        return self.phase == "playing"

    def status(self) -> dict[str, Any]:
        if self.phase == "loading":
            return {"phase": self.phase}
        scoring = self.play.scoring
        return {
            "phase": self.phase,
            "score": scoring.score,
            "high_score": self._best,
            "balls_left": self.play.balls_left,
            "multiplier": scoring.multiplier,
            "multiball": scoring.multiball,
            "power": round(self._power.level / FULL, 2),
        }
