"""The ready-built structures. Here x = 0 is their middle, and y = 0 is the floor."""

import math
from collections.abc import Callable

from ._rules import LENGTH, ROUNDING, THICKNESS

Pose = tuple[float, float, float]  # x, y (down), angle (clockwise)
LEAN = math.radians(80)
_JOINT = 1.0  # mm between the ends of neighbours
_PITCH = LENGTH + _JOINT


def extent(angle: float) -> tuple[float, float]:
    """Return half the width and half the height of a brick at this angle."""
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    along, across = LENGTH / 2 - ROUNDING, THICKNESS / 2 - ROUNDING
    return along * cos + across * sin + ROUNDING, along * sin + across * cos + ROUNDING


def _on(x: float, height: float, angle: float = 0.0) -> Pose:
    """Return the pose of a brick whose lowest point is `height` above the floor."""
    return x, -height - extent(angle)[1], angle


def _pair(x: float, height: float) -> list[Pose]:
    reach = extent(LEAN)[0]
    return [_on(x - reach, height, -LEAN), _on(x + reach, height, LEAN)]


def _row(count: int) -> list[float]:
    return [(index - (count - 1) / 2) * _PITCH for index in range(count)]


def tower(count: int = 50) -> list[Pose]:
    return [_on(0, level * THICKNESS) for level in range(count)]


def lean() -> list[Pose]:
    """Return a tower in even steps, whose top is nearly a brick's length from its foot."""
    return [_on((level - 15) * 2.2, level * THICKNESS) for level in range(30)]


def overhang(share: float = 0.95) -> list[Pose]:
    """Return a harmonic stack of twenty bricks that reaches out from an edge at x = 0."""
    poses, end = [], 0.0
    for level in range(20):
        end += share * LENGTH / (2 * (20 - level))
        poses.append(_on(end - LENGTH / 2, level * THICKNESS))
    return poses


def tee() -> list[Pose]:
    """Return a T whose two arms are held by the counterweights between them."""
    poses = [_on(0, 0), *(_on(x, THICKNESS, math.pi / 2) for x in (-10, 10))]
    bar = THICKNESS + LENGTH
    poses.append(_on(0, bar))
    poses += [_on(side * 42, bar + THICKNESS) for side in (-1, 1)]
    return poses + [_on(0, bar + level * THICKNESS) for level in (2, 3, 4)]


def wall() -> list[Pose]:
    return [_on(x, level * THICKNESS) for level in range(14) for x in _row(4 - level % 2)]


def vee() -> list[Pose]:
    return _pair(0, 0)


def cards(storeys: int = 5) -> list[Pose]:
    poses, rise = [], 2 * extent(LEAN)[1]
    for storey in range(storeys):
        height = storey * (rise + THICKNESS)
        poses += [pose for x in _row(storeys - storey) for pose in _pair(x, height)]
        poses += [_on(x, height + rise) for x in _row(storeys - storey - 1)]
    return poses


def yard() -> list[Pose]:
    """Return several small structures, with room to build in the middle."""
    poses = [(x - 215, y, angle) for x, y, angle in cards(2)]
    poses += [_on(x, level * THICKNESS) for level, x in enumerate((-40, -34, -42, -37))]
    for height in (0, LENGTH + THICKNESS):
        poses += [_on(x, height, math.pi / 2) for x in (210, 270)] + [_on(240, height + LENGTH)]
    return poses + [_on(x, 0, math.pi / 2) for x in (90, 130, 170)]


SCENES: dict[str, Callable[[], list[Pose]]] = {
    scene.__name__: scene for scene in (yard, tower, lean, overhang, tee, wall, vee, cards)
}


def fitted(scene: str, width: float, height: float) -> list[Pose]:
    """Return a scene's poses, with fewer bricks or storeys if there is no room for all."""
    if scene == "tower":
        return tower(min(int(height / THICKNESS), 50))
    if scene == "cards":
        return cards(min(int(height / 82), int((width + 30) / _PITCH), 5))
    return [pose for pose in SCENES[scene]() if abs(pose[0]) < width / 2 - 4]
