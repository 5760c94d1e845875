"""What the ghost hands of the attract loop do."""

from collections.abc import Iterator

from shieldwall_server.api import GhostMove, Vec2d, World


def play(world: World, top: bool) -> Iterator[GhostMove]:
    """On one half of the table, drag a piece with a finger, then sweep with a flat hand."""
    (width, height), random = world.size, world.random
    left = width / 2 if top else 0

    def anywhere() -> Vec2d:
        return Vec2d(left + width * random.uniform(0.1, 0.4), height * random.uniform(0.25, 0.75))

    while True:
        pieces = [e for e in world.entities if e.draggable and 0 < e.position.x - left < width / 2]
        start = random.choice(pieces).position if pieces else anywhere()
        yield GhostMove([start, anywhere(), anywhere()], 1.8, top=top)
        edge = anywhere().x, height * (0.12 if top else 0.88)
        yield GhostMove([edge, anywhere(), anywhere()], 2.2, flat=True, top=top)
