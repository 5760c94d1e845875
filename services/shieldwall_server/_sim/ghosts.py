"""Ghost hands: they act out an app's `ghost_hands`, as a source within the simulation."""

import cmath
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from shieldwall._geometry.motion import pair, to_complex, to_points
from shieldwall._geometry.silhouettes import open_hand, pointing_hand
from shieldwall._protocol.colours import faded
from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.looks import WHITE, Circle, Look, Polygon, Stroke
from shieldwall._protocol.timing import TICK_RATE, ticks
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine
from shieldwall_server._world.ghost_move import GhostMove
from shieldwall_server._world.timers import ease

_SOURCE = "(ghost)"
_SPEED = 600.0  # mm/s, between two moves
_TILT = -0.3  # radians; a right hand points a little to the left
_LAYER = 122


class _Pose(NamedTuple):
    at: complex
    move: GhostMove
    down: bool

    @property
    def angle(self) -> float:
        return (1 if self.move.top else -1) * cmath.pi / 2 + _TILT


class Ghosts:
    def __init__(self, engine: Engine, hands: Iterable[Iterable[GhostMove | None]]) -> None:
        self._engine = engine
        self._hands = [(_poses(moves, engine.size.y), Entity(layer=_LAYER)) for moves in hands]

    def frame(self) -> Frame:
        """Move the hands by one tick, draw them, and return what a sensor would report."""
        engine, contacts, shields = self._engine, [], []
        for number, (poses, hand) in enumerate(self._hands):
            pose = next(poses, None)
            hand.look = _look(pose.move.flat, pose.down) if pose else None
            if pose is None:
                continue
            if not hand.alive:
                engine.add(hand)
            hand.position, hand.angle = pair(pose.at), pose.angle
            if pose.down and pose.move.flat:
                shields.append(open_hand().placed(pose.at, pose.angle).shield(number, engine.size))
            elif pose.down:
                x, y = pose.at.real / engine.size.x, pose.at.imag / engine.size.y
                contacts.append(Contact(number, x, y))
        time = engine.tick / TICK_RATE
        return Frame(_SOURCE, 0, engine.tick, time, "demo", tuple(contacts), tuple(shields))


def _poses(moves: Iterable[GhostMove | None], height: float) -> Iterator[_Pose | None]:
    """Yield a hand's pose in each tick. Each move is asked for only when the last has ended."""
    pose = None
    for move in moves:
        if move is None:
            yield pose
            continue
        path = to_complex(move.path)
        start = pose.at if pose else complex(path[0].real, -40 if move.top else height + 40)
        count = ticks(abs(path[0] - start) / _SPEED)
        for tick in range(count):
            yield _Pose(complex(start + (path[0] - start) * ease(tick / count)), move, False)
        lengths = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
        for share in np.linspace(0, 1, max(ticks(move.seconds), 2)).tolist():
            yield _Pose(complex(np.interp(ease(share) * lengths[-1], lengths, path)), move, True)
        pose = _Pose(complex(path[-1]), move, False)
        yield from [pose] * max(ticks(move.rest), 1)


@cache
def _look(flat: bool, down: bool) -> Look:
    outline = to_points((open_hand() if flat else pointing_hand()).outline)
    fill, edge = (0.3, 0.9) if down else (0.12, 0.45)
    return Look(
        Polygon(outline, colour=faded(WHITE, fill)),
        Stroke(outline, 1.6, True, colour=faded(WHITE, edge), glow=4 * down),
        *[Circle(15, width=2, glow=6)] * (down and not flat),
    )
