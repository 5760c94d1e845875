"""The standard load: base defence with hands that wave and shots that never run out."""

import math

import numpy as np

from _endless_defense import ENDLESS
from shieldwall import Contact, Frame
from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import Silhouette, open_hand
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall_server._sim.simulation import Simulation, first_start

SIZE = (885.0, 498.0)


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
