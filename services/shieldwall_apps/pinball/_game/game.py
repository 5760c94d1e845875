"""The rules of one game, from its first ball to its last."""

import cmath
import math

from shieldwall_server.api import World, ticks
from .._physics.ball import SteelBall
from .._physics.machine import Hit, Machine
from .._physics.parts import Magnet, Rail, Ramp
from .._playfield.entries import BALL_RADIUS, Playfield
from .._playfield.geometry import point
from .._rules import Rules
from .._scoring import Scoring
from .._view.view import View
from .ball_search import BallSearch

_AUTO_LAUNCH = ticks(4)  # after which a waiting ball launches itself
_RELAUNCH = ticks(0.6)
_BETWEEN_BALLS = ticks(1.3)
_MAGNET_HOLD = ticks(1.6)
_PULSE_ON, _PULSE = ticks(2), ticks(3.2)
_EXTRA_BALLS = 2
_NUDGE_LASTS = ticks(1.5)
_NUDGES = 3  # before a stuck ball is taken back to the plunger


class Game:
    """One game: it serves balls, works the magnets and scores the hits."""

    def __init__(
        self,
        world: World,
        playfield: Playfield,
        rules: Rules,
        machine: Machine,
        view: View,
    ) -> None:
        self._world, self._rules, self._plunger = world, rules, playfield.plunger
        self._machine, self._view = machine, view
        self._search = BallSearch()
        self.scoring = Scoring(machine)
        self.balls_left = rules.balls  # including the one in play
        self._to_serve = 0  # balls yet to come to the plunger
        self._serve_at = self._waited = 0
        self._fresh = True  # whether the ball has yet to be launched
        self._held: tuple[SteelBall, int] | None = None  # on the magnet, until that tick
        self._remove_balls()
        self._in_lane = [machine.add_ball(point(self._plunger.at))]  # still in the plunger's lane

    @property
    def loaded(self) -> SteelBall | None:
        """The ball that is at the plunger."""
        for ball in self._machine.balls:
            near = abs(ball.at - point(self._plunger.at)) < 2 * BALL_RADIUS
            if near and abs(ball.motion) < 150 and not ball.ramp:
                return ball
        return None

    @property
    def awaits_launch(self) -> bool:
        """Whether a new ball is waiting for the player to launch it."""
        return self._fresh and self.loaded is not None

    def launch(self, pull: float) -> None:
        if ball := self.loaded:
            weakest, strongest = self._plunger.speed
            variation = self._world.random.uniform(0.99, 1.01)
            speed = (weakest + (strongest - weakest) * pull) * variation
            ball.motion, self._waited = -1j * speed, 0
            self._view.launched(ball.at)
            if self._fresh:
                self.scoring.saver_until = self._world.tick + ticks(self._rules.saver_seconds)
            self._fresh = False

    def tick(self, may_launch: bool) -> None:
        """Run one tick. `may_launch` lets a ball that has waited long enough launch itself."""
        self.scoring.update(self._world.tick)
        self._serve(may_launch)
        for magnet in self._machine.magnets:
            self._update_magnet(magnet)
        self._free_stuck_balls()
        # The hand that works the plunger lies over its lane, and must not block it.
        line = self._plunger.at[0]
        in_play = [ball for ball in self._in_lane if ball in self._machine.balls]
        self._in_lane = [ball for ball in in_play if abs(ball.at.real - line) < BALL_RADIUS]
        for ball in self._in_lane:
            ball.sheltered_until = self._world.tick + 1
        for hit in self._machine.drive():
            self.on_hit(hit)

    def end(self) -> None:
        self._remove_balls()
        self.balls_left = self._to_serve = 0
        self._held, self.scoring.multiball = None, False

    def _remove_balls(self) -> None:
        for ball in tuple(self._machine.balls):
            self._machine.remove_ball(ball)

    def _serve(self, may_launch: bool) -> None:
        at, balls = point(self._plunger.at), self._machine.balls
        room = all(abs(ball.at - at) > 4 * BALL_RADIUS for ball in balls)
        if self._to_serve and self._world.tick >= self._serve_at and room:
            self._to_serve -= 1
            self._in_lane.append(self._machine.add_ball(at))
        self._waited = self._waited + 1 if may_launch and self.loaded else 0
        if self._waited >= (_AUTO_LAUNCH if self._fresh else _RELAUNCH):
            self.launch(self._world.random.uniform(0.2, 1))

    def _update_magnet(self, magnet: Magnet) -> None:
        tick, scoring = self._world.tick, self.scoring
        if not magnet.piece.catches:
            magnet.on = tick % _PULSE < _PULSE_ON
            return
        magnet.on = scoring.magnet_lit
        if self._held and tick >= self._held[1]:
            self._let_go(self._held[0])
        elif magnet.on and not self._held:
            for ball in self._machine.balls:
                if abs(ball.at - magnet.at) < 12 and abs(ball.motion) < 120 and not ball.ramp:
                    self._held = ball, tick + _MAGNET_HOLD
                    self._to_serve += _EXTRA_BALLS
                    scoring.save_balls(tick)
                    self._view.caught(magnet, scoring.caught())
                    break

    def _let_go(self, ball: SteelBall) -> None:
        """Throw the magnet's ball to one side, since the drain is straight below."""
        self._held, self.scoring.magnet_lit = None, False
        rng = self._world.random
        lean = rng.choice((-1, 1)) * rng.uniform(0.9, 1.5)
        ball.motion = cmath.rect(650, lean - math.pi / 2)

    def on_hit(self, hit: Hit) -> None:
        part, tick = hit.part, self._world.tick
        if isinstance(part, Ramp):
            if hit.at == part.mouth:
                self._view.ramp_entered(part)
            else:
                self._view.ramp_made(part, self.scoring.ramp_made(part, tick))
        elif not isinstance(part, Rail) or part.kind in ("wall", "gate"):
            self._view.knocked(hit)
        elif part.kind == "drain":
            self._machine.remove_ball(hit.ball)
            self._lose(hit.at)
        else:
            self._view.scored(part, hit.at, self.scoring.hit(part, tick))

    def _lose(self, at: complex) -> None:
        tick, scoring = self._world.tick, self.scoring
        if tick < scoring.saver_until:
            self._to_serve += 1
            if not scoring.multiball:
                scoring.saver_until = 0
            self._view.saved(at)
            return
        remaining = len(self._machine.balls) + self._to_serve
        scoring.multiball &= remaining > 1
        self._view.drained(at, last=not remaining)
        if not remaining and self.balls_left:
            self.balls_left -= 1
            scoring.next_ball()
            self._to_serve, self._fresh = min(self.balls_left, 1), True
            self._serve_at = tick + _BETWEEN_BALLS

    def _free_stuck_balls(self) -> None:
        machine, loaded, rng = self._machine, self.loaded, self._world.random
        raised = [flipper for flipper in machine.flippers if flipper.pressed]
        cradled = [b for b in machine.balls for f in raised if f.gap(b.at)[0] < 5 * BALL_RADIUS]
        loose = [ball for ball in machine.balls if ball is not loaded and ball not in cradled]
        for ball, strikes in self._search.stuck(loose, self._world.tick):
            self._view.nudged(ball.at)
            if strikes > _NUDGES:
                machine.remove_ball(ball)
                self._to_serve += 1
            else:
                ball.sheltered_until = self._world.tick + _NUDGE_LASTS
                ball.motion += cmath.rect(140 * strikes, rng.uniform(-math.pi, 0))
