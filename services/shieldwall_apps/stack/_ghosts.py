"""What the ghost hands of the attract loop do."""

from collections.abc import Iterator

from shieldwall_server.api import GhostMove, Vec2d, ticks
from ._arena import Arena
from ._levels.stars import Stars

_BRICKS = 5
_CLEARANCE = 22.0  # mm from the middle of a new brick to that of the one below
_PATIENCE = ticks(8)  # for a level to be won and the next to begin


def solve(stars: Stars, buttons: dict[str, Vec2d]) -> Iterator[GhostMove | None]:
    """Build the solution of each level in turn."""
    chosen = "flat"
    while level := stars.level:
        for piece, at in level.solution:
            if piece != chosen:
                chosen = piece
                yield GhostMove([buttons[piece]], 0.1, top=True, rest=0.1)
            yield GhostMove([(at.real, max(at.imag - 70, 10)), (at.real, at.imag)], 0.8, top=True)
        for _ in range(_PATIENCE):
            if stars.level not in (level, None):
                break
            yield None
        else:
            stars.resume()


def pile_up(arena: Arena) -> Iterator[GhostMove]:
    """Pile up new bricks, and sweep the pile away with a flat hand."""
    while True:
        x = arena.world.size.x / 2
        for _ in range(_BRICKS):
            below = [brick.position.y for brick in arena.bricks if abs(brick.position.x - x) < 60]
            top = min([arena.floor, *below]) - _CLEARANCE
            yield GhostMove([(x, max(top - 90, 20)), (x, top)], 1.1, top=True)
        y = arena.floor - 90
        yield GhostMove([(x + 150, y), (x - 250, y)], 1.6, flat=True, top=True, rest=2)
