"""The hands that play in the attract loop."""

from collections.abc import Iterator

from shieldwall_server.api import GhostMove
from ._pieces import Team


def gunner(team: Team, enemy: Team) -> Iterator[GhostMove | None]:
    """Hold the left cannon, as its player sees it, and drag towards a base."""
    top = team.forward > 0
    at = team.cannons[top].position
    while enemy.standing:
        way = team.world.random.choice(enemy.standing).position - at
        yield GhostMove([at, at + way.normalized() * 70], 1.2, top=top, rest=0.8)


def blocker(team: Team, enemy: Team) -> Iterator[GhostMove | None]:
    """Push a flat hand at the enemy, in front of the base at which a cannon points."""
    height, top = team.world.size.y, team.forward > 0
    cannon = enemy.cannons[not top]
    while team.standing:
        base = min(
            team.standing, key=lambda b: abs((b.position - cannon.position).angle - cannon.angle)
        )
        at = base.position.interpolate_to(cannon.position, 0.2)
        yield GhostMove(
            [at, at + (0, 0.1 * height * team.forward)], 1.6, flat=True, top=top, rest=0.1
        )
