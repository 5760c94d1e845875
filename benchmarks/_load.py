"""The standard load: base defence with hands that wave and shots that never run out."""

import math

import numpy as np

from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import Silhouette, open_hand
from shieldwall._protocol.frame import encode_frame
from shieldwall_apps.defense._pieces import Projectile
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import Vec2d

SIZE = (885.0, 498.0)
ENDLESS = {"short_base_hits": 10**6, "long_base_hits": 10**6, "shield_hits": 10**6}


def endless_match() -> Simulation:
    return Simulation(first_start(Config(apps={"defense": ENDLESS}), "defense", 1))


def hands_frame(tick: int, hands: int, random: np.random.Generator) -> bytes:
    """Two rows of hands, clear of bases and muzzles so that all are solid, with a little jitter."""
    contacts, shields, time = [], [], tick / 60
    columns = math.ceil(hands / 2)
    for n in range(hands):
        side, column = n % 2, n // 2
        x = SIZE[0] * (0.5 + 0.148 * (column - (columns - 1) / 2)) + 25 * math.sin(4 * time + n)
        y = (135, 363)[side] + 15 * math.cos(5 * time + n)
        hand = open_hand().placed(
            complex(x, y), (1, -1)[side] * math.pi / 2 + 0.2 * math.sin(time + n)
        )
        noise = random.uniform(-0.7, 0.7, (len(hand.outline), 2)) @ (1, 1j)
        shields.append(Silhouette(hand.outline + noise).shield(n, SIZE))
        contacts += [
            Contact(5 * n + k, tip.real / SIZE[0], tip.imag / SIZE[1], angle=angle, hand=n)
            for k, (tip, angle) in enumerate(hand.tips)
        ]
    return encode_frame(Frame("camera", 0, tick, time, "person", tuple(contacts), tuple(shields)))


def top_up(simulation: Simulation, shots: int, random: np.random.Generator) -> None:
    game = simulation.run.app
    for team in game.teams:
        for _ in range(shots // 2 - sum(shot.alive for shot in team.projectiles)):
            for _ in range(50):  # somewhere free, as a muzzle is
                at = Vec2d(random.uniform(20, SIZE[0] - 20), random.uniform(60, SIZE[1] - 60))
                if not any(shield.is_near(at, at, 13) for shield in game.world.shields):
                    break
            game.launch(Projectile(team, at, random.uniform(0, math.tau), random.random()))
