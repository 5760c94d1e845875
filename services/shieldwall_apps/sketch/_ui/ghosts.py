"""What the ghost hands of the attract loop do."""

import math
from collections.abc import Iterator

from shieldwall_server.api import GhostMove, Vec2d, World
from .palette import Palette
from .seats import Seats


def demonstrate(world: World, seats: Seats) -> Iterator[GhostMove]:
    """Draw two ramps and a ball, and tilt the page. Then draw flowers, which roll too."""
    top, radius = Vec2d(world.size.x * 0.24, world.size.y * 0.2), min(world.size) / 20

    def tap(palette: Palette, button: str, rest: float = 0.1) -> GhostMove:
        at = palette.position_of(button)
        return GhostMove([(at.real, at.imag)], rest=rest)

    def ramp(*ends: tuple[float, float]) -> GhostMove:
        return GhostMove([(x * world.size.x, y * world.size.y) for x, y in ends], 0.7, rest=0.1)

    def flower(petals: int, rest: float) -> GhostMove:
        angles = [math.tau * n / 90 for n in range(91)]
        spokes = [Vec2d(1 + 0.3 * abs(math.sin(petals * a / 2)), 0).rotated(a) for a in angles]
        return GhostMove([top + spoke * radius for spoke in spokes], 1.2, rest=rest)

    yield ramp((0.95, 0.56), (0.32, 0.72))
    yield ramp((0.14, 0.31), (0.6, 0.46))
    yield flower(0, 0.1)
    yield tap(seats.views[0].palette, "tilt", 2.5)
    for ink in (1, 3, 5, 4) * 2:
        yield tap(seats.nearest(complex(*top)).palette, f"ink {ink}")
        yield flower(world.random.randint(5, 7), 1.5)
