"""The demo: scripted hands play base defence in front of the simulated camera.

Like any sensor, it cannot see the game. It knows only that the cannons stand in the corners, and it
keeps touching both halves, which is what starts a match and leaves the game-over screen.
"""

import cmath
import itertools
import math
import random
from collections.abc import Iterator

from shieldwall._geometry.silhouettes import mug, open_hand, pointing_hand, ruler
from shieldwall._protocol.frame import Origin
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera

_RATE = 30.0
_EMPTY = 0.7  # seconds of empty table at the start
_LANDING = 0.1  # seconds in which a hand comes down, or goes up
_SHOT_SECONDS = 1.3  # seconds for each shot of one cannon
_DEFENCE_SECONDS = 14.0  # seconds for which a side defends with one hand or object


def _height(time: float, down: float, up: float) -> float:
    return min(max((down - time) / _LANDING, (time - up) / _LANDING, 0.0), 1.0)


class Demo:
    name = "demo"
    origin: Origin = "demo"
    live = False

    def __init__(self, table: tuple[float, float]) -> None:
        self._table = table
        self._scale = min(table[0] / 885, table[1] / 498)

    def images(self) -> Iterator[Image]:
        camera = SimulatedCamera(self._table, (640, round(640 * self._table[1] / self._table[0])))
        for number in itertools.count():
            yield Image(camera.photograph(self.things(number / _RATE)), number / _RATE)

    def things(self, time: float) -> list[SceneObject]:
        """Return the hands and objects that are on or above the table at `time`."""
        if (time := time - _EMPTY) < 0:
            return []
        objects = [self._defender(side, time + 5.0 * side) for side in (0, 1) if time > 2.5]
        objects += [self._gunner(n, time - 1.5 - n * 0.33) for n in range(4)]
        return [item for item in objects if item.height < 1]

    def _place(self, side: int, x: float, depth: float) -> complex:
        return complex(x, self._table[1] - depth if side else depth)

    def _gunner(self, cannon: int, time: float) -> SceneObject:
        turn, elapsed = divmod(time, _SHOT_SECONDS)
        rng = random.Random(int(turn) * 4 + cannon)
        side, width, inset = cannon % 2, self._table[0], 45 * self._scale
        at = self._place(side, width - inset if cannon // 2 else inset, inset)
        target = self._place(
            1 - side, width * (rng.choice((0.235, 0.5, 0.765)) + rng.gauss(0, 0.12)), 20
        )
        height = _height(elapsed, 0.2, 0.2 + rng.triangular(0.2, 0.85, 0.2)) if time > 0 else 1.0
        return SceneObject(pointing_hand().placed(at, cmath.phase(target - at)), height)

    def _defender(self, side: int, time: float) -> SceneObject:
        period, elapsed = divmod(time, _DEFENCE_SECONDS)
        width, half = self._table[0], self._table[1] / 2
        x = width * (0.5 + 0.19 * math.sin(time * 0.9 + side * 2) + 0.04 * math.sin(time * 2.3))
        sway = 0.45 * math.sin(time * 1.3 + side)
        match (int(period) + side) % 4:
            case 1:
                shape = ruler().placed(self._place(side, x, half * 0.6), sway)
            case 3:
                shape = mug().placed(
                    self._place(side, width * (0.38 + 0.24 * side), half * 0.6), period
                )
            case _:
                facing = -math.pi / 2 if side else math.pi / 2
                shape = open_hand().placed(self._place(side, x, half * 0.5), facing + sway)
        return SceneObject(shape, _height(elapsed, 0.2, _DEFENCE_SECONDS - 0.3))
