"""What the ghost hands of the attract loop do."""

from collections.abc import Iterator

from shieldwall_server.api import GhostMove, World
from ._arena import Arena

_BRICKS = 5
_CLEARANCE = 22.0  # mm from the middle of a new brick to that of the one below


def build(world: World, arena: Arena) -> Iterator[GhostMove]:
    """Pile up new bricks under the star, and sweep the pile away with a flat hand."""
    while True:
        stars = (entity.position.x for entity in world.entities if entity.kind == "star")
        x = next(stars, world.size.x / 2)
        for _ in range(_BRICKS):
            below = [brick.position.y for brick in arena.bricks if abs(brick.position.x - x) < 60]
            top = min([arena.floor, *below]) - _CLEARANCE
            yield GhostMove([(x, max(top - 90, 20)), (x, top)], 1.1, top=True)
        y = arena.floor - 90
        yield GhostMove([(x + 150, y), (x - 250, y)], 1.6, flat=True, top=True, rest=2)
