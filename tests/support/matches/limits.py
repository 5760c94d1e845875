"""What the scripted players of base defence and hockey share: human limits, and a match to play.

Points are complex numbers in millimetres.
"""

import cmath
import math
import random
from collections import deque
from functools import cache, lru_cache

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import Silhouette, open_hand
from shieldwall._geometry.spans import with_spanning_shields
from shieldwall._protocol.frame import Contact, Frame
from shieldwall_server._sim.simulation import Simulation, first_start

RATE = 30  # frames a second
REACTION = 0.25  # seconds
HAND_SPEED = 1000.0  # mm/s
SIZE = 885.0, 498.0
DEVICES = {"hands": "camera", "laptop": "mouse", "panel": "touchscreen"}
_FINGERS = 10 - 42j, -14j, 14j, -8 + 42j  # four tips side by side, on a hand that points along +x


@cache
def _four_fingers():
    """Return the shield that a panel makes of four fingertips."""
    contacts = [Contact(n, tip.real / 100, tip.imag / 100) for n, tip in enumerate(_FINGERS)]
    _, (shield,) = with_spanning_shields(contacts, (100, 100))
    return Silhouette(shield.outline @ (100, 100j))


@cache
def _open_hand():
    return Silhouette(open_hand().outline)


@lru_cache(16)
def _shield(shape, number, size, at=0j, angle=0.0):
    return shape.placed(at, angle).shield(number, size)


def fold(value, low, high):
    """Return where a motion that bounces between two walls is, if it would be at `value`."""
    span = high - low
    return high - abs((value - low) % (2 * span) - span)


class Person:
    """One finger and one hand, and eyes that are 250 ms behind. `side` is 0 at the top."""

    def __init__(self, device="hands"):
        self.device = device

    def sit(self, app, side, seed):
        self.app, self.side, self.size = app, side, app.world.size
        self.forward = 1 - 2 * side
        self.dice = random.Random(f"{seed} {side}")
        self.finger = None  # its id, position and direction
        self.hand = None  # its position
        self.keys = ()
        self.objects = ()  # silhouettes that lie still
        self._seen = deque(maxlen=math.ceil(REACTION * RATE) + 1)

    def place(self, x, depth):
        return complex(x, self.size.y - depth if self.side else depth)

    def depth(self, point):
        return self.size.y - point.imag if self.side else point.imag

    def see(self, balls):
        """Return each ball of 250 ms ago, with its velocity and where it should be by now."""
        self._seen.append([(b, complex(*b.position), complex(*b.velocity)) for b in balls])
        delay = (len(self._seen) - 1) / RATE
        return [(ball, at + velocity * delay, velocity) for ball, at, velocity in self._seen[0]]

    def reach(self, goal, speed=HAND_SPEED):
        """Move the hand for one frame."""
        way = goal - self.hand
        self.hand += way * min(speed / RATE / max(abs(way), 1e-9), 1)

    def act(self):
        """Decide what is on the table in the next frame."""

    def frame(self, number):
        (width, height), contacts = self.size, []
        shields = [_shield(shape, n, self.size) for n, shape in enumerate(self.objects, 2)]
        if self.finger:
            identity, at, angle = self.finger
            contacts.append(Contact(identity, at.real / width, at.imag / height, angle=angle))
        if self.hand is not None:
            facing, panel = self.forward * math.pi / 2, self.device == "panel"
            shape = _four_fingers() if panel else _open_hand()
            shields.append(_shield(shape, 1, self.size, self.hand, facing))
            for n, tip in enumerate(_FINGERS if panel else ()):
                at = self.hand + tip * cmath.rect(1, facing)
                contacts.append(Contact(n, at.real / width, at.imag / height, hand=1))
        header = f"player-{self.side}", 0, number, number / RATE, "person"
        device = DEVICES[self.device]
        return Frame(*header, tuple(contacts), tuple(shields), self.keys, device=device)


def play(app, top, bottom, seed, rules=None, size=SIZE, patience=300):
    """Play a match, with None for the computer. Return the app and the seconds that it took."""
    table = {"width_mm": size[0], "height_mm": size[1]}
    config = Config(table=table, apps={app: rules or {}})
    simulation = Simulation(first_start(config, app, seed))
    game, began = simulation.run.app, 0
    people = [(side, person) for side, person in enumerate((top, bottom)) if person]
    for side, person in people:
        person.sit(game, side, seed)
    for number in range(patience * RATE):
        for _, person in people:
            person.act()
        for inputs in [person.frame(number) for _, person in people], []:
            if failures := simulation.step(inputs).failures:
                raise failures[0]
        if game.phase == "waiting":
            began = number
        elif game.phase == "over":
            break
    return game, (number - began) / RATE
