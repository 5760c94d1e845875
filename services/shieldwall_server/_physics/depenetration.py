"""Where a ball can go that is buried under a shield, or squeezed off the table by one."""

import cmath
import math

import numpy as np
import shapely

from shieldwall._geometry.motion import Ring, to_points
from shieldwall_server._input.shield import Shield
from shieldwall_server._physics.time_of_impact import SUNK

# Places to try, nearest first: a sunflower that thins outwards.
_PLACES = np.arange(2, 1202) ** 0.5 * 4 * np.exp(1j * np.arange(1200) * math.pi * (3 - 5**0.5))
_PLACES[300:] *= np.geomspace(1, 4, 900)
_BATCHES = np.split(_PLACES, [60, 300])


def is_on_table(place: complex, margin: float, size: complex) -> bool:
    return margin <= place.real <= size.real - margin and margin <= place.imag <= size.imag - margin


def refuge(
    wanted: complex, start: complex, radius: float, shields: list[Shield], size: complex
) -> complex:
    """`wanted` if a ball fits there, or else the nearest room to its `start`."""
    margin, at = radius * (1 + SUNK) / 2, (wanted.real, wanted.imag)
    if is_on_table(wanted, margin, size) and not any(s.is_near(at, at, margin) for s in shields):
        return wanted
    for batch in _BATCHES:
        if len(room := _with_room(start + batch, margin, shields, size)):
            return complex(room[0])
    return start  # on a table that is all covered, a ball stays where it is


def _with_room(places: Ring, margin: float, shields: list[Shield], size: complex) -> Ring:
    """With the shields where they are at the tick's end."""
    x, y = places.real, places.imag
    places = places[
        np.minimum(np.minimum(x, size.real - x), np.minimum(y, size.imag - y)) >= margin
    ]
    centres = np.array([shield._centre for shield in shields])
    gaps = np.abs(places[:, None] - centres).min(axis=0, initial=np.inf).tolist()
    near = [
        (shield._contour.polygon, shield._centre, cmath.rect(1, -shield._angle))
        for shield, gap in zip(shields, gaps, strict=True)
        if gap < shield._contour.radius + margin
    ]
    for polygon, centre, turn in near:  # a tenth of the cost of measuring distances
        local = (places - centre) * turn
        places = places[~shapely.contains_xy(polygon, local.real, local.imag)]
    for polygon, centre, turn in near:
        tried = shapely.points(to_points((places - centre) * turn))
        places = places[~shapely.dwithin(polygon, tried, margin)]
    return places
