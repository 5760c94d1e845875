"""Finds a free position for a ball that is under a shield, or was squeezed off the table by one."""

import cmath
import math

import numpy as np
import shapely

from shieldwall._geometry.motion import Ring, to_points
from shieldwall_server._input.shield import ShieldMotion
from shieldwall_server._physics.time_of_impact import PENETRATION_DEPTH

# Offsets to try, nearest first: a Fermat spiral whose outer points are further apart.
_OFFSETS = np.arange(2, 1202) ** 0.5 * 4 * np.exp(1j * np.arange(1200) * math.pi * (3 - 5**0.5))
_OFFSETS[300:] *= np.geomspace(1, 4, 900)
_BATCHES = np.split(_OFFSETS, [60, 300])


def is_on_table(place: complex, margin: float, size: complex) -> bool:
    return margin <= place.real <= size.real - margin and margin <= place.imag <= size.imag - margin


def free_position(
    wanted: complex, start: complex, radius: float, shields: list[ShieldMotion], size: complex
) -> complex:
    """Return `wanted` if the ball fits there, or else the free position nearest to `start`."""
    margin, at = radius * (1 + PENETRATION_DEPTH) / 2, (wanted.real, wanted.imag)
    if is_on_table(wanted, margin, size) and not any(s.is_near(at, at, margin) for s in shields):
        return wanted
    for batch in _BATCHES:
        if len(free := _free_among(start + batch, margin, shields, size)):
            return complex(free[0])
    return start  # on a table that is all covered, a ball stays where it is


def _free_among(places: Ring, margin: float, shields: list[ShieldMotion], size: complex) -> Ring:
    """Return the positions that are clear of the table's edges and of the shields' final poses."""
    x, y = places.real, places.imag
    places = places[
        np.minimum(np.minimum(x, size.real - x), np.minimum(y, size.imag - y)) >= margin
    ]
    centres = np.array([shield.centre for shield in shields])
    gaps = np.abs(places[:, None] - centres).min(axis=0, initial=np.inf).tolist()
    near = [
        (shield.contour.polygon, shield.centre, cmath.rect(1, -shield.angle))
        for shield, gap in zip(shields, gaps, strict=True)
        if gap < shield.contour.radius + margin
    ]
    for polygon, centre, turn in near:  # containment first: a tenth of the cost of distances
        local = (places - centre) * turn
        places = places[~shapely.contains_xy(polygon, local.real, local.imag)]
    for polygon, centre, turn in near:
        tried = shapely.points(to_points((places - centre) * turn))
        places = places[~shapely.dwithin(polygon, tried, margin)]
    return places
