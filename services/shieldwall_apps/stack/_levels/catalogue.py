"""The levels. Each is a puzzle at the bricks' true scale, so only the last depends on the table."""

from typing import NamedTuple

from shieldwall_server.api import translatable
from .._arena import Arena
from .._rules import LENGTH, THICKNESS

_STOREY = LENGTH + THICKNESS
_ASIDE = 250.0  # mm from the middle of the table to the first level's star
_HEADROOM = 40.0  # mm above the highest star
_SCOREBOARD = 110.0  # mm; a star nearer to the top would hide the words in the middle


class Step(NamedTuple):
    """One piece of a solution, and the place of its centre."""

    piece: str
    at: complex


class Level(NamedTuple):
    goal: str  # in one line
    budget: int  # pieces that may be on the table at once
    stars: list[complex]
    solution: list[Step]


def _flat(x: float, height: float) -> Step:
    return Step("flat", complex(x, height + THICKNESS / 2))


def _upright(x: float, height: float) -> Step:
    return Step("upright", complex(x, height + LENGTH / 2))


def _gate(height: float) -> list[Step]:
    return [_upright(-25, height), _upright(25, height), _flat(0, height + LENGTH)]


def _tower(goal: str, storeys: int) -> Level:
    top = storeys * _STOREY
    gates = [step for storey in range(storeys) for step in _gate(storey * _STOREY)]
    return Level(goal, 3 * storeys + 2, [(top + LENGTH + 10) * 1j], [*gates, _upright(0, top)])


# Places are x + i × height. x is from the middle of the table, or from the ground's right edge.
_WEIGHTED = [_flat(-4, 0), Step("weight", -32 + 22j)]
_PILE = Level(
    translatable("Pile up bricks to reach the star"), 4, [34j], [_flat(0, 8 * n) for n in range(3)]
)
_ON_END = Level(
    translatable("Stand a brick on its end"), 3, [100j], [_flat(0, 0), _flat(0, 8), _upright(0, 16)]
)
_BRINK = Level(
    translatable("Build out over the water"), 3, [50 + 20j], [_flat(-18, 0), _flat(4, 8)]
)
_BOTH = Level(translatable("Touch both stars at once"), 3, [-44 + 91j, 44 + 91j], _gate(0))
_STOREYS = _tower(translatable("Build a second storey"), 1)
_COUNTERWEIGHT = Level(
    translatable("The iron block weighs as much as six bricks"),
    3,
    [72 + 16j],
    [*_WEIGHTED, _flat(25, 8)],
)
_BALLAST = Level(
    translatable("A tower is a counterweight too"),
    5,
    [60 + 18j, -34 + 168j],
    [_flat(-10, 0), _upright(-34, 8), _upright(-34, 83), _flat(14, 8)],
)
_CRANE = Level(
    translatable("Build out, and then up"),
    5,
    [70 + 96j],
    [*_WEIGHTED, _upright(25, 8), _flat(25, 83)],
)


def levels(arena: Arena) -> list[Level]:
    """Return the levels in order, in the table's coordinates."""
    middle, edge = arena.world.size.x / 2, arena.right
    clear, at_most = (
        int((arena.floor - room - LENGTH - 10) / _STOREY) for room in (_SCOREBOARD, _HEADROOM)
    )
    storeys = min(clear, 4) if clear >= 2 else min(max(at_most, 1), 2)
    summit = _tower(translatable("Build to the sky"), storeys)
    return [
        _placed(level, complex(x, arena.floor))
        for level, x in (
            (_PILE, min(middle + _ASIDE, edge - 45)),
            (_ON_END, middle),
            (_BRINK, edge),
            (_BOTH, middle),
            (_STOREYS, middle),
            (_COUNTERWEIGHT, edge),
            (_BALLAST, edge),
            (_CRANE, edge),
            (summit, middle if storeys <= clear else arena.left + 50),
        )
    ]


def _placed(level: Level, origin: complex) -> Level:
    return level._replace(
        stars=[origin + at.conjugate() for at in level.stars],
        solution=[Step(piece, origin + at.conjugate()) for piece, at in level.solution],
    )
