"""On an idle table, a phantom finger draws a brick from the tray and sets it under the star."""

import math

from shieldwall._protocol.colours import faded
from shieldwall_apps.stack import _art as art
from shieldwall_apps.stack._brick import Brick
from shieldwall_server.api import Circle, Entity, Look, Vec2d, World

_FINGER = Look(Circle(9, colour=(255, 255, 255, 90)), Circle(9, width=1.4, glow=6))


class Hint:
    def __init__(self, world: World, start: Vec2d) -> None:
        self._start = start
        self._parts = [world.add(Entity(layer=30)) for _ in range(2)]

    def update(self, tick: int, goal: Vec2d | None) -> None:
        brick, finger = self._parts
        if goal is None:
            brick.look = finger.look = None
            return
        phase = tick % 210 / 150
        way = min(max(phase * 1.4 - 0.2, 0), 1)
        way = way * way * (3 - 2 * way)
        at = self._start + (goal - self._start) * way - (0, 70 * math.sin(math.pi * way))
        brick.look, finger.look = art.piece(art.PALE, Brick.half, False), _FINGER
        for part in self._parts:
            part.position = at
            part.tint = faded((255, 255, 255), min(phase * 6, (1.15 - phase) * 6, 0.7))
