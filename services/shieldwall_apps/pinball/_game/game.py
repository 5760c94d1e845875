"""The rule book of one game, from its first ball to its last."""

import cmath
import math

from shieldwall_server.api import World, ticks

from .._physics.machine import Hit, Machine
from .._physics.obstacles import Obstacles
from .._physics.parts import Magnet, Marble, Rail, Ramp
from .._playfield.entries import BALL_RADIUS, Playfield
from .._playfield.geometry import point
from .._rules import Rules
from .._scoring import Scoring
from .._view.view import Show
from .ball_search import BallSearch

_PATIENCE = ticks(7)  # after which a waiting ball launches itself
_QUICKLY = ticks(0.6)
_BETWEEN_BALLS = ticks(1.3)
_MAGNET_HOLD = ticks(1.6)
_PULSE_ON, _PULSE = ticks(2), ticks(3.2)
_EXTRA_BALLS = 2
_NUDGE_LASTS = ticks(1.5)
_NUDGES = 3  # before a stuck ball is taken back to the plunger


class Play:
    def __init__(
        self,
        world: World,
        playfield: Playfield,
        rules: Rules,
        machine: Machine,
        obstacles: Obstacles,
        show: Show,
    ) -> None:
        self._world, self._rules, self._plunger = world, rules, playfield.plunger
        self._machine, self._obstacles, self._show = machine, obstacles, show
        self._search = BallSearch()
        self.scoring = Scoring(machine)
        self.balls_left = rules.balls  # with the one in play
        self._owed = 0  # balls yet to come to the plunger
        self._serve_at = self._waited = 0
        self._fresh = True  # whether the ball has yet to be launched
        self._held: tuple[Marble, int] | None = None  # by the magnet, and until when
        self._in_lane = [Marble(point(self._plunger.at))]  # those yet to leave the plunger's line
        machine.balls[:] = self._in_lane

    @property
    def loaded(self) -> Marble | None:
        """The ball that is at the plunger."""
        for ball in self._machine.balls:
            near = abs(ball.at - point(self._plunger.at)) < 2 * BALL_RADIUS
            if near and abs(ball.velocity) < 150 and not ball.ramp:
                return ball
        return None

    @property
    def awaits_launch(self) -> bool:
        """Whether it is for the player to launch."""
        return self._fresh and self.loaded is not None

    def launch(self, pull: float) -> None:
        if ball := self.loaded:
            weakest, strongest = self._plunger.speed
            speed = (weakest + (strongest - weakest) * pull) * self._world.random.uniform(
                0.99, 1.01
            )
            ball.velocity, self._waited = -1j * speed, 0
            self._show.launched(ball.at)
            if self._fresh:
                self.scoring.saver_until = self._world.tick + ticks(self._rules.saver_seconds)
            self._fresh = False

    def tick(self, may_launch: bool) -> None:
        """`may_launch` says whether a ball that has waited long enough launches itself."""
        self.scoring.update(self._world.tick)
        self._serve(may_launch)
        self._obstacles.before_move()
        for magnet in self._machine.magnets:
            self._work(magnet)
        for hit in self._machine.tick():
            self._on_hit(hit)
        self._free_stuck_balls()
        # The hand that works the plunger lies over its lane, and must not block it.
        line = self._plunger.at[0]
        self._in_lane = [
            ball
            for ball in self._in_lane
            if ball in self._machine.balls and abs(ball.at.real - line) < BALL_RADIUS
        ]
        self._obstacles.after_move(sheltered=self._in_lane)

    def end(self) -> None:
        self._machine.balls.clear()
        self.balls_left = self._owed = 0
        self._held, self.scoring.multiball = None, False

    def _serve(self, may_launch: bool) -> None:
        at, balls = point(self._plunger.at), self._machine.balls
        room = all(abs(ball.at - at) > 4 * BALL_RADIUS for ball in balls)
        if self._owed and self._world.tick >= self._serve_at and room:
            self._owed -= 1
            balls.append(Marble(at))
            self._in_lane.append(balls[-1])
        self._waited = self._waited + 1 if may_launch and self.loaded else 0
        if self._waited >= (_PATIENCE if self._fresh else _QUICKLY):
            self.launch(self._world.random.uniform(0.2, 1))

    def _work(self, magnet: Magnet) -> None:
        tick, scoring = self._world.tick, self.scoring
        if not magnet.piece.catches:
            magnet.on = tick % _PULSE < _PULSE_ON
            return
        magnet.on = scoring.magnet_lit
        if self._held and tick >= self._held[1]:
            self._let_go(self._held[0])
        elif magnet.on and not self._held:
            for ball in self._machine.balls:
                if abs(ball.at - magnet.at) < 12 and abs(ball.velocity) < 120 and not ball.ramp:
                    self._held = ball, tick + _MAGNET_HOLD
                    self._owed += _EXTRA_BALLS
                    scoring.save_balls(tick)
                    self._show.caught(magnet, scoring.caught())
                    break

    def _let_go(self, ball: Marble) -> None:
        """To one side, since straight down is the drain."""
        self._held, self.scoring.magnet_lit = None, False
        chance = self._world.random
        lean = chance.choice((-1, 1)) * chance.uniform(0.9, 1.5)
        ball.velocity = cmath.rect(650, lean - math.pi / 2)

    def _on_hit(self, hit: Hit) -> None:
        part, tick = hit.part, self._world.tick
        if isinstance(part, Ramp):
            if hit.at == part.mouth:
                self._show.ramp_entered(part)
            else:
                self._show.ramp_made(part, self.scoring.ramp_made(part, tick))
        elif not isinstance(part, Rail) or part.kind in ("wall", "gate"):
            self._show.knocked(hit)
        elif part.kind == "drain":
            self._lose(hit.at)
        else:
            self._show.scored(part, hit.at, self.scoring.hit(part, tick))

    def _lose(self, at: complex) -> None:
        tick, scoring = self._world.tick, self.scoring
        if tick < scoring.saver_until:
            self._owed += 1
            if not scoring.multiball:
                scoring.saver_until = 0
            self._show.saved(at)
            return
        remaining = len(self._machine.balls) + self._owed
        scoring.multiball &= remaining > 1
        self._show.drained(at, last=not remaining)
        if not remaining and self.balls_left:
            self.balls_left -= 1
            scoring.next_ball()
            self._owed, self._fresh = min(self.balls_left, 1), True
            self._serve_at = tick + _BETWEEN_BALLS

    def _free_stuck_balls(self) -> None:
        machine, loaded, chance = self._machine, self.loaded, self._world.random
        raised = [flipper for flipper in machine.flippers if flipper.pressed]
        loose = [
            ball
            for ball in machine.balls
            if ball is not loaded
            and not any(flipper.gap(ball.at)[0] < 5 * BALL_RADIUS for flipper in raised)
        ]
        for ball, strikes in self._search.stuck(loose, self._world.tick):
            self._show.nudged(ball.at)
            if strikes > _NUDGES:
                machine.balls.remove(ball)
                self._owed += 1
            else:
                self._obstacles.let_under(ball, _NUDGE_LASTS)
                ball.velocity += cmath.rect(140 * strikes, chance.uniform(-math.pi, 0))
