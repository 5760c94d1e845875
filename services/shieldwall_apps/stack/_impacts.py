"""Predicts which bricks will be struck in the coming tick."""

import math

import numpy as np

from shieldwall_server.api import TICK_RATE, compiled
from ._brick import Brick
from ._contacts import TOUCHING, Complexes, Floats, Graph, Indices
from ._rules import GRAVITY, MASS

_FALL = GRAVITY / TICK_RATE  # mm/s gained in a tick
# Speeds of one brick, in mm/s. A slower impact is treated as a load, and left to statics.
_IMPACT_FROM_ABOVE, _IMPACT_FROM_SIDE = 330.0, 70.0


def striking_distance(brick: Brick) -> float:
    """Return the distance within which a brick could strike another in the coming tick."""
    speed = abs(brick.velocity) + abs(brick.spin * brick.half)
    return (speed + _FALL) / TICK_RATE if speed > _IMPACT_FROM_SIDE / 3 else 0.0


def predict_impacts(graph: Graph, tick: int) -> tuple[list[Brick], float]:
    """Return the bricks that will be struck, and the hardest impact as the speed of one brick."""
    pairs, states = graph.pairs, np.zeros((len(graph.boxes), 4), complex)
    for number, brick in enumerate(graph.boxes):
        if brick and brick.loose and tick >= brick.gentle_until:
            states[number] = brick.at, brick.velocity, brick.spin, brick.mass / MASS
    struck, hardest = _impacts(
        states, pairs.first, pairs.second, pairs.gap, pairs.normal, pairs.nearest
    )
    return graph.bricks_at(struck), hardest


@compiled("(complex128[:, ::1], intp[::1], intp[::1], float64[::1], complex128[:], complex128[:])")
def _impacts(
    states: Complexes,
    first: Indices,
    second: Indices,
    gaps: Floats,
    normals: Complexes,
    nearest: Complexes,
) -> tuple[Indices, float]:
    """`states` has each box's place, velocity, spin, and weight in bricks."""
    struck, count, hardest = np.empty(2 * len(gaps), np.intp), 0, 0.0
    for strikers, targets, sign in ((first, second, 1), (second, first, -1)):
        for row in range(len(gaps)):
            at, velocity, spin, weight = states[strikers[row]]
            motion, normal = velocity + 1j * spin * (nearest[row] - at), normals[row] * sign
            if gaps[row] > TOUCHING and abs(motion) > _FALL / 2:
                motion += 1j * _FALL
            closing = -(motion * normal.conjugate()).real
            impact = closing * math.sqrt(weight.real)
            least = _IMPACT_FROM_ABOVE if normal.imag < -0.7 else _IMPACT_FROM_SIDE
            if impact > least and gaps[row] < closing / TICK_RATE and targets[row] > 0:
                struck[count], count = targets[row], count + 1
                hardest = max(hardest, impact)
    return struck[:count], hardest
