"""Collisions of balls with hands and objects.

The server bounces a `Ball` off shields, but knows nothing of walls or levels. So an unseen probe
repeats each ball's tick, and where the server turns the probe aside, the ball follows as far as
the walls allow. A ball that cannot follow is pinched, and rolls under the shield until it is clear.
"""

import math

from shieldwall_server.api import TICK_RATE, Ball, World
from .._playfield.entries import BALL_RADIUS
from .._playfield.geometry import pair, point
from .._playfield.viewport import Viewport
from .machine import Machine
from .parts import BallState

_PINCHED = BALL_RADIUS / 2  # how far short of its probe a ball may stop
_BOUNCE = 0.6


class _Probe(Ball):
    kind = "probe"

    def __init__(self, ball: BallState, radius: float) -> None:
        super().__init__(None, (0, 0), radius, bounce=_BOUNCE)
        self.shapes = ()  # probes do not collide with each other
        self.ball = ball
        self.expected = 0j  # where it ends the tick, if it meets nothing
        self.sent = 0j  # its velocity, if it meets nothing


class Obstacles:
    """Keeps a probe for each ball that a shield could hit."""

    def __init__(self, world: World, machine: Machine, viewport: Viewport) -> None:
        self._world, self._machine, self._viewport = world, machine, viewport
        self._probes: dict[BallState, _Probe] = {}
        self._starts: dict[BallState, complex] = {}
        self._under: dict[BallState, int] = {}  # balls under shields, until at least that tick
        world.substeps, world.top_speed = 1, math.inf  # probes fly straight, and are never slowed

    def before_move(self) -> None:
        for probe in self._probes.values():  # a probe can be pushed without a bounce
            self.follow(probe)
        self._starts = {ball: ball.at for ball in self._machine.balls if not ball.ramp}

    def after_move(self, sheltered: list[BallState]) -> None:
        """Send a probe along each ball's move. The `sheltered` balls pass under shields."""
        balls, world, viewport = self._machine.balls, self._world, self._viewport
        self._under = {
            ball: until
            for ball, until in self._under.items()
            if ball in balls and (world.tick < until or self._is_covered(ball))
        }
        for ball in sheltered:
            self.let_under(ball)
        exposed = [b for b in balls if b in self._starts and not b.ramp and b not in self._under]
        if not any(shield.solid for shield in world.shields):
            exposed = []
        for ball in [ball for ball in self._probes if ball not in exposed]:
            world.remove(self._probes.pop(ball))
        for ball in exposed:
            if ball not in self._probes:
                self._probes[ball] = world.add(_Probe(ball, BALL_RADIUS * viewport.zoom))
            probe, start = self._probes[ball], self._starts[ball]
            probe.expected, probe.sent = ball.at, (ball.at - start) * TICK_RATE
            probe.position = viewport.to_table(start)
            probe.velocity = pair(probe.sent * viewport.zoom)

    def follow(self, probe: Ball) -> float:
        """Apply a probe's deflection to its ball, and return the change of velocity."""
        if not isinstance(probe, _Probe):
            return 0.0
        ball, place = probe.ball, self._viewport.to_field(probe.position)
        if abs(place - probe.expected) < 1e-6 or ball in self._under:
            return 0.0
        probe.expected, start = place, ball.at
        self._machine.slide(ball, place)
        if abs(ball.at - place) > _PINCHED:
            ball.at = start
            self.let_under(ball)
            return 0.0
        velocity = point(probe.velocity) / self._viewport.zoom
        if (change := abs(velocity - probe.sent)) > 1e-6:
            ball.velocity = velocity
        return change

    def let_under(self, ball: BallState, ticks: int = 0) -> None:
        """Let a ball pass under shields for `ticks`, and then until it is clear of them."""
        self._under[ball] = self._world.tick + ticks

    def _is_covered(self, ball: BallState) -> bool:
        at, reach = self._viewport.to_table(ball.at), (BALL_RADIUS + 3) * self._viewport.zoom
        return any(s.solid and s.is_near(at, at, reach) for s in self._world.shields)
