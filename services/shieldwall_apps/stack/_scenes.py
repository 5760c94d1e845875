"""The ready-built structures. Here x = 0 is their middle, and y = 0 is the floor."""

import math
from collections.abc import Callable

from ._rules import LENGTH, ROUNDING, THICKNESS

Pose = tuple[float, float, float]  # x, y (down), angle (clockwise)
LEAN = math.radians(80)
_JOINT = 1.0  # mm between the ends of neighbours
_PITCH = LENGTH + _JOINT
_HEADROOM = 10.0  # mm
_YARD_WIDTH, _PLOT = 560.0, 130.0  # mm of ground for the whole yard, and for one of its structures
LEVELS = "levels"  # the scene that is a game; the others are for study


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


def lean(count: int = 30) -> list[Pose]:
    """Return a tower in even steps, whose top is nearly a brick's length from its foot."""
    return [_on((level - 15) * 2.2, level * THICKNESS) for level in range(count)]


def overhang(share: float = 0.95, count: int = 20) -> list[Pose]:
    """Return a harmonic stack that reaches out from an edge at x = 0."""
    poses, end = [], 0.0
    for level in range(count):
        end += share * LENGTH / (2 * (count - level))
        poses.append(_on(end - LENGTH / 2, level * THICKNESS))
    return poses


def tee() -> list[Pose]:
    """Return a T whose two arms are held by the counterweights between them."""
    poses = [_on(0, 0), *(_on(x, THICKNESS, math.pi / 2) for x in (-10, 10))]
    bar = THICKNESS + LENGTH
    poses.append(_on(0, bar))
    poses += [_on(side * 42, bar + THICKNESS) for side in (-1, 1)]
    return poses + [_on(0, bar + level * THICKNESS) for level in (2, 3, 4)]


def wall(columns: int = 4) -> list[Pose]:
    counts = columns, max(columns - 1, 1)
    return [_on(x, level * THICKNESS) for level in range(14) for x in _row(counts[level % 2])]


def vee() -> list[Pose]:
    return _pair(0, 0)


def cards(storeys: int = 5) -> list[Pose]:
    poses, rise = [], 2 * extent(LEAN)[1]
    for storey in range(storeys):
        height = storey * (rise + THICKNESS)
        poses += [pose for x in _row(storeys - storey) for pose in _pair(x, height)]
        poses += [_on(x, height + rise) for x in _row(storeys - storey - 1)]
    return poses


def yard(width: float = _YARD_WIDTH) -> list[Pose]:
    """Return several small structures, or on narrow ground as many of them as fit whole."""
    pile = [_on(x, level * THICKNESS) for level, x in enumerate((-2, 4, -4, 1))]
    gates: list[Pose] = []
    for height in (0, LENGTH + THICKNESS):
        gates += [_on(x, height, math.pi / 2) for x in (-30, 30)] + [_on(0, height + LENGTH)]
    structures = [cards(2), pile, gates, [_on(x, 0, math.pi / 2) for x in (-40, 0, 40)]]
    places: list[float] = [-215, -38, 240, 130]
    if width < _YARD_WIDTH:
        count = min(int((width + 40) / _PLOT), len(structures))
        places = [(n + 0.5) * (width - 20) / count - (width - 20) / 2 for n in range(count)]
    return [
        (place + x, y, angle)
        for place, poses in zip(places, structures, strict=False)
        for x, y, angle in poses
    ]


SCENES: dict[str, Callable[[], list[Pose]]] = {
    scene.__name__: scene for scene in (yard, tower, lean, overhang, tee, wall, vee, cards)
}
PIECES: dict[str, list[Pose]] = {
    "flat": [(0, 0, 0)],
    "upright": [(0, 0, math.pi / 2)],
    "leaning": [(0, 0, -LEAN)],
    "pair": [(x, 0, angle) for x, _, angle in vee()],
    "weight": [(0, 0, 0)],
}


def fitted(scene: str, width: float, height: float) -> list[Pose]:
    """Return a scene's poses, with fewer bricks or storeys if there is no room for all."""
    courses = int((height - _HEADROOM) / THICKNESS)
    if scene == "tower":
        return tower(min(courses, 50))
    if scene == "lean":
        return lean(min(courses, 30))
    if scene == "cards":
        return cards(min(int(height / 82), int((width + 30) / _PITCH), 5))
    if scene == "wall":
        return wall(min(max(int(width / _PITCH), 1), 4))
    return yard(width) if scene == "yard" else SCENES[scene]()


def fitted_overhang(share: float, water: float) -> list[Pose]:
    """Return the overhang, with fewer bricks if at the usual share it would leave the table."""
    counts = (n for n in range(20, 1, -1) if overhang(count=n)[-1][0] + LENGTH / 2 < water - 5)
    return overhang(share, next(counts, 1))
