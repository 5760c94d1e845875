"""Slows a held load before it strikes the boxes near it."""

import numpy as np

from shieldwall_server.api import TICK_RATE, compiled
from ._contacts import Complexes, Floats, Indices

_CLOSING_RATE = 0.8 * TICK_RATE  # the top speed towards a box, in gaps a second
_SHOVE_GAP, _SHOVE_MM = 3.0, 14.0  # a load so near a brick, and pulled so far into it, presses it


@compiled("(complex128, complex128, float64, intp[::1], complex128[::1], float64[::1])")
def brake(
    velocity: complex,
    lag: complex,
    shove_speed: float,
    others: Indices,
    normals: Complexes,
    gaps: Floats,
) -> tuple[complex, Indices]:
    """Return a load's limited velocity, and the bricks that it presses.

    `lag` is the way from the load to its finger. It may move into the bricks that it presses at
    `shove_speed`. The arrays are those of its `Neighbours`.
    """
    limits, pressed = np.empty(len(gaps)), np.empty(len(gaps), np.intp)
    in_the_way = count = 0
    for n in range(len(gaps)):
        limits[n] = max(gaps[n], 0.0) * _CLOSING_RATE
        if gaps[n] >= _SHOVE_GAP and limits[n] >= abs(velocity):  # so are all farther ones
            break
        in_the_way += 1
        # A brick below is never shoved. It gets the weight only at the release.
        may_shove = gaps[n] < _SHOVE_GAP and others[n] > 0 and normals[n].imag > -0.7
        if may_shove and _against(lag, normals[n]) > _SHOVE_MM:
            pressed[count], count = others[n], count + 1
            limits[n] += shove_speed
    for _ in range(3):
        for n in range(in_the_way):
            velocity += normals[n] * max(_against(velocity, normals[n]) - limits[n], 0.0)
    return velocity, pressed[:count]


@compiled()
def _against(vector: complex, normal: complex) -> float:
    return -(vector * normal.conjugate()).real
