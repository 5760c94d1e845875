"""The computer opponent. It follows the same rules as people, and a newcomer can beat it."""

import pymunk

from shieldwall_server.api import Entity, Vec2d, ticks
from . import _art as art
from ._pieces import Cannon, Projectile, Team

_GUARD_SPEED = 190.0  # mm/s
_AIM_ERROR = 0.07  # radians, one standard deviation
_TURN = 0.15  # the share of the remaining angle that a cannon turns in a tick


class Computer(Entity):
    """The computer player, shown as a robot that moves a small shield from side to side."""

    kind = "computer"
    reports_hits = True
    body: pymunk.Body

    def __init__(self, team: Team, enemy: Team) -> None:
        world, k = team.world, team.world.scale
        super().__init__(art.guard(team.colour), team.place(world.size.x / 2, 105 * k), layer=9)
        self.team, self._enemy = team, enemy
        self.scale = (k, k)
        body, half = pymunk.Body(body_type=pymunk.Body.KINEMATIC), art.GUARD_LENGTH / 2 * k
        self.attach(body, pymunk.Segment(body, (-half, 0), (half, 0), art.GUARD_RADIUS * k))
        self.shapes[0].elasticity = 1.0
        self._cannon: Cannon | None = None
        self._aim = 0.0
        self._next_move = world.tick + ticks(0.8)

    def play(self) -> Projectile | None:
        self._guard()
        world, random = self.team.world, self.team.world.random
        if cannon := self._cannon:
            cannon.angle += (self._aim - cannon.angle) * _TURN
        if world.tick < self._next_move or not self._enemy.standing:
            return None
        if cannon:
            self._cannon = None
            # It fires less often while it is ahead.
            lead = max(len(self.team.standing) - len(self._enemy.standing), 0)
            self._next_move = world.tick + ticks(random.uniform(0.3, 0.9) + 0.6 * lead)
            return cannon.release()
        self._cannon = cannon = random.choice(self.team.cannons)
        cannon.hold(None)
        target = random.choice(self._enemy.standing).position
        self._aim = (target - cannon.position).angle + random.gauss(0, _AIM_ERROR)
        self._next_move = world.tick + ticks(random.triangular(0.3, 1.2, 0.3))
        return None

    def leave(self) -> None:
        if self._cannon:
            self._cannon.let_go()
        self.team.world.remove(self)

    def _guard(self) -> None:
        """Move the shield towards the point where the next shot will cross its line."""
        here, width, k = self.position, self.team.world.size.x, self.scale[0]
        crossings = []
        for shot in self._enemy.projectiles:
            position, velocity = shot.position, shot.velocity
            incoming = velocity.y * self.team.forward < -1
            if incoming and (when := (here.y - position.y) / velocity.y) > 0:
                crossings.append((when, position.x + velocity.x * when))
        goal = min(max(min(crossings)[1] if crossings else width / 2, 140 * k), width - 140 * k)
        self.body.velocity = Vec2d(min(max((goal - here.x) * 6, -_GUARD_SPEED), _GUARD_SPEED), 0)
