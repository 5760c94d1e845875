"""The marks on the paper that show which way the table is tilted."""

import cmath

from shieldwall_server.api import TICK_RATE, Entity, World, faded
from .icons import chevrons


class Slope(Entity):
    """Chevrons that drift downhill. Each second they fade in, move and fade out."""

    kind = "slope"

    def __init__(self, world: World) -> None:
        super().__init__(layer=-1)
        self._world, self._gap = world, max(world.size) / 9
        self._down: complex = 0

    def update(self, down: complex) -> None:
        world = self._world
        if down != self._down:
            self._down, across = down, complex(*world.size) / (down or 1)
            self.look = chevrons(abs(across.imag), abs(across.real), self._gap) if down else None
            self.angle = cmath.phase(down / 1j)
        if down:
            share = world.tick % TICK_RATE / TICK_RATE
            at = complex(*world.size) / 2 + down * self._gap * (share - 0.5) / 2
            self.position = at.real, at.imag
            self.tint = faded(world.theme.accent, 1.2 * share * (1 - share))
