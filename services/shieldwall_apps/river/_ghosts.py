"""What the ghost hands of the attract loop do."""

from collections.abc import Callable, Iterator

from shieldwall_server.api import GhostMove, Vec2d, World


def play(world: World, depth_at: Callable[[Vec2d], float]) -> Iterator[GhostMove]:
    """Dig a channel from the river, launch a boat, and dam the water with a flat hand."""
    (width, height), random = world.size, world.random

    def in_river() -> Vec2d:
        x = width * random.uniform(0.2, 0.7)
        return max((Vec2d(x, height * n / 40) for n in range(4, 37)), key=depth_at)

    while True:
        start = in_river()
        away = height * (0.28 if start.y < height / 2 else -0.28)
        bends = (0.04, 0.6), (0.1, 1.0), (0.18, 0.8), (0.24, 0.2)
        yield GhostMove([start, *(start + (width * x, away * y) for x, y in bends)], 2.5)
        yield GhostMove([in_river()], 0.1, rest=1)
        yield GhostMove([in_river()], 3.5, flat=True)
