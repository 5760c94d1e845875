"""Shows a level's solution by example."""

import math

from shieldwall_server.api import Circle, Entity, Look, Stroke, Vec2d, World, ease, faded
from .. import _art as art
from .._brick import Brick, Weight
from .._scenes import PIECES
from .catalogue import Level, Step

_FINGER = Look(Circle(9, colour=(255, 255, 255, 90)), Circle(9, width=1.4, glow=6))
_WHITE = 255, 255, 255


class Hint:
    """The outlines of a solution, and a finger that drags its first piece from the tray."""

    def __init__(self, world: World, buttons: dict[str, Vec2d]) -> None:
        self._world, self._buttons = world, buttons
        self._outlines = world.add(Entity(layer=-2))
        self._outlines.kind = "solution"
        self._piece, self._finger = (world.add(Entity(layer=30)) for _ in range(2))
        for part in self._outlines, self._piece, self._finger:
            part.players_only = True
        self._level: Level | None = None

    def update(self, level: Level | None, demonstrate: bool) -> None:
        if level is not self._level:
            self._level = level
            self._outlines.look = Look(*map(_outline, level.solution)) if level else None
        if level and demonstrate:
            self._drag(level.solution[0])
        else:
            self._piece.look = self._finger.look = None

    def _drag(self, step: Step) -> None:
        start, phase = self._buttons[step.piece], self._world.tick % 210 / 150
        way = ease(phase * 1.4 - 0.2)
        at = start + (Vec2d(step.at.real, step.at.imag) - start) * way
        self._piece.look, self._finger.look = art.piece(art.PALE, _half(step)), _FINGER
        self._piece.angle = PIECES[step.piece][0][2]
        for part in self._piece, self._finger:
            part.position = at - (0, 70 * math.sin(math.pi * way))
            part.tint = faded(_WHITE, min(phase * 6, (1.15 - phase) * 6, 0.7))


def _half(step: Step) -> complex:
    return Weight.half if step.piece == "weight" else Brick.half


def _outline(step: Step) -> Stroke:
    corners = art.outline(_half(step) - 0.5 - 0.5j, step.at, PIECES[step.piece][0][2])
    return Stroke(corners, 0.8, True, colour=faded(art.PALE, 0.45))
