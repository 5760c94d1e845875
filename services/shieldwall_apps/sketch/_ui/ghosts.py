"""What the ghost hands of the attract loop do."""

import math
from collections.abc import Iterator

from shieldwall_server.api import GhostMove, Vec2d, World
from .seats import Seats


def draw_flowers(world: World, seats: Seats) -> Iterator[GhostMove]:
    """Draw a flower in a new colour, then take the move tool and carry it aside."""
    palette, size = seats.views[0].palette, 55 * world.scale

    def tap(button: str) -> GhostMove:
        at = palette.position_of(button)
        return GhostMove([(at.real, at.imag)])

    for ink, x in enumerate((0.25, 0.75, 0.38, 0.62), 1):
        centre, petals = Vec2d(world.size.x / 2, world.size.y * 0.58), world.random.randint(5, 7)
        angles = [math.tau * n / 120 for n in range(121)]
        radii = [size * (0.45 + 0.55 * abs(math.sin(petals * angle / 2))) for angle in angles]
        outline = [centre + Vec2d(r, 0).rotated(a) for r, a in zip(radii, angles, strict=True)]
        yield tap(f"ink {ink}")
        yield GhostMove(outline, 2.5)
        yield tap("move")
        yield GhostMove([outline[0], (world.size.x * x, outline[0].y)], 1.2)
