"""Text messages, such as that the canvas is full."""

import math

from shieldwall_server.api import TICK_RATE, Entity, Event, Look, Stroke, Text, World
from .icons import WARNING

_LAYER = 70
_SIZE = 13.0


class Notice:
    """One message at a time, shown to both long sides of the table."""

    def __init__(self, world: World) -> None:
        self.text = ""
        self._world = world
        self._until = 0
        self._signs: list[Entity] = []

    def show(self, text: str, seconds: float = 4.0) -> None:
        world = self._world
        self._until = world.tick + round(seconds * TICK_RATE)
        if text == self.text:
            return
        self._hide()
        self.text = text
        half = len(text) * _SIZE * 0.25 + 4
        look = Look(
            Stroke([(-half, 0), (half, 0)], 34, colour=WARNING, glow=8),
            Stroke([(-half, 0), (half, 0)], 32, colour=(34, 22, 28)),
            Text(text, _SIZE, colour=(255, 236, 225)),
        )
        scale = min(world.size.x * 0.9 / (2 * half + 34), 1)
        for side, angle in ((1, 0.0), (-1, math.pi)):
            at = world.size / 2 + (0, side * world.size.y * 0.3)
            self._signs.append(world.add(Entity(look, at, angle=angle, layer=_LAYER)))
            self._signs[-1].scale = scale, scale
        world.emit(Event("notice", world.size / 2, sound="loss"))

    def tick(self) -> None:
        if self.text and self._world.tick >= self._until:
            self._hide()

    def _hide(self) -> None:
        for sign in self._signs:
            self._world.remove(sign)
        self.text, self._signs = "", []
