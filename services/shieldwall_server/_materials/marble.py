"""A ball that rolls on the table."""

import math

import numpy as np
import pymunk

from shieldwall._protocol.looks import Circle, Colour, Look, Point, Stroke
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Material

# These looks have a radius of 10; entities scale and tint them.
_BODY = Look(Circle(10, colour=(170, 170, 170), glow=4), Circle(9.1))
_SPOT = Look(Circle(3.3))
_SHINE = Look(
    Circle(3.6, (-3, -3.4), colour=(255, 255, 255, 40)),
    Stroke([(-6.3, -3.2), (-5.1, -5), (-3.3, -6.3)], 1.5, colour=(255, 255, 255, 190)),
)
_SPOT_REACH = 0.93  # of the radius: how far from the ball's centre a spot's rim is centred
_POLES = np.array([[0.36, 0.48, 0.8], [-0.8, 0.6, 0], [-0.48, -0.64, 0.6]])


class Marble(Entity):
    """A ball that, unlike a `Ball`, can be held, cupped and caught. Spots show how it rolls."""

    kind = "ball"
    pushable = draggable = True
    table_friction = 0.022
    body: pymunk.Body

    def __init__(
        self, at: Point, radius: float, colour: Colour, *, mass: float = 1.0, layer: int = 0
    ) -> None:
        super().__init__(_BODY, at, layer=layer)
        self.radius = radius
        self.tint, self.scale = colour, (radius / 10, radius / 10)
        body = pymunk.Body(mass, 0.4 * mass * radius**2)
        shape = pymunk.Circle(body, radius)
        shape.elasticity, shape.friction = 0.85, 0.5
        self.attach(body, shape)
        self._internals = _Rolling(self)


class _Rolling(Material):
    """Turns a marble's spots as it rolls, and keeps them and its highlight on it."""

    def __init__(self, marble: Marble) -> None:
        self._marble = marble
        self._poles = np.concatenate([_POLES, -_POLES])  # x, y, and height above its centre
        self._spots = [Entity(_SPOT, layer=marble.layer) for _ in self._poles]
        self._shine = Entity(_SHINE, layer=marble.layer)
        self._drawn: tuple[object, ...] = ()

    def added(self, engine: Engine) -> None:
        for part in (*self._spots, self._shine):
            engine.add(part)
        self._drawn = ()
        self.after_physics(engine)

    def removing(self, engine: Engine) -> None:
        for part in (*self._spots, self._shine):
            engine.remove(part)

    def after_physics(self, engine: Engine) -> None:
        marble = self._marble
        at, size = marble.position, marble.scale[0]
        if (drawn := (at, marble.angle, size, marble.layer)) == self._drawn:
            return
        self._drawn = drawn
        self._roll()
        self._shine.position, self._shine.scale, self._shine.layer = at, marble.scale, marble.layer
        reach = size * 10 * _SPOT_REACH
        for spot, (x, y, height) in zip(self._spots, self._poles.tolist(), strict=True):
            if height > -0.5 or spot.scale[1]:  # it must be in place before it comes into view
                spot.position = at.x + x * reach, at.y + y * reach
                spot.angle, spot.layer = math.atan2(y, x), marble.layer
                spot.scale = (size * height, size) if height > 0 else (0, 0)

    def _roll(self) -> None:
        velocity = self._marble.body.velocity / self._marble.radius
        x, y, z = -velocity.y, velocity.x, self._marble.body.angular_velocity
        if rate := math.hypot(x, y, z):
            cross = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]]) / rate
            turned, angle = self._poles @ cross, rate / TICK_RATE
            self._poles += turned * math.sin(angle) + turned @ cross * (1 - math.cos(angle))
