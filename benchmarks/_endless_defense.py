"""Base defence whose shots never run out, as an app that the last release can run too."""

import math
import random

from shieldwall_apps.defense import Defense
from shieldwall_apps.defense._pieces import Projectile
from shieldwall_server.api import Vec2d

ENDLESS = {"short_base_hits": 10**6, "long_base_hits": 10**6, "shield_hits": 10**6}


def top_up(game: Defense, shots: int, rng) -> None:
    width, height = game.world.size
    for team in game.teams:
        for _ in range(shots // 2 - sum(shot.alive for shot in team.projectiles)):
            for _ in range(50):  # somewhere free, as a muzzle is
                at = Vec2d(rng.uniform(20, width - 20), rng.uniform(60, height - 60))
                if not any(shield.is_near(at, at, 13) for shield in game.world.shields):
                    break
            game.launch(Projectile(team, at, rng.uniform(0, math.tau), rng.random()))


class EndlessDefense(Defense):
    def __init__(self, world, scene, rules):
        super().__init__(world, scene, rules.model_copy(update=ENDLESS))
        self._rng = random.Random(0)

    def between_ticks(self):
        top_up(self, 100, self._rng)
