"""Finds where balls first meet shields during a tick.

pymunk has no continuous collision detection and no concave shapes, so balls do not meet shields in
its space. After it has stepped, each straight leg of each ball's path is swept against the
outlines, in each shield's own moving, turning frame, all in one pass of numpy.

A ball knows only a shield's outer outline. It is let out of a hole as it is out of a palm, so that
neither a mug nor two hands that merge can trap it.
"""

import math
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import shapely

from shieldwall._motion import Ring, to_points
from shieldwall_server._contour import offsets_from_edges
from shieldwall_server._shield import Shield

Floats = npt.NDArray[np.float64]
Indices = npt.NDArray[np.intp]

_SUNK = 0.5  # a ball whose centre is nearer an outline than this share of its radius is buried
# Places to try for a ball that has no room, nearest first: a sunflower that thins outwards.
_REFUGES = np.arange(2, 1202) ** 0.5 * 4 * np.exp(1j * np.arange(1200) * math.pi * (3 - 5**0.5))
_REFUGES[300:] *= np.geomspace(1, 4, 900)
_REFUGE_BATCHES = np.split(_REFUGES, [60, 300])


@dataclass(frozen=True, slots=True)
class Legs:
    """Straight pieces of paths. Times are shares of the tick."""

    balls: Indices
    starts: Ring
    ends: Ring
    start_times: Floats
    end_times: Floats
    radii: Floats


@dataclass(frozen=True, slots=True)
class Impacts:
    """Each ball's first, if it has one. Places and normals are in its shield's frame."""

    legs: Indices
    shields: Indices
    edges: Indices
    times: Floats
    places: Ring  # of the ball's centre
    normals: Ring
    paths: Ring  # how far the ball would go against the shield in a whole tick


@dataclass(frozen=True, slots=True)
class Burials:
    """Balls that began the tick under an outline. Ways out are in the shield's frame."""

    legs: Indices
    shields: Indices
    exits: Ring


class Sweep:
    """The solid shields of one tick."""

    def __init__(self, shields: list[Shield], size: complex) -> None:
        self.shields, self._size = shields, size
        rings = [shield._contour.ring for shield in shields]
        # Closed rings, padded with NaN, which fails every comparison.
        self._rings = np.full((len(rings), max(map(len, rings)) + 1), complex(math.nan, math.nan))
        for row, ring in zip(self._rings, rings, strict=True):
            row[: len(ring)], row[len(ring)] = ring, ring[0]
        self._extents = np.array([shield._contour.radius for shield in shields])
        poses = np.array(
            [(s._centre_before, s._centre, s._angle_before, s._angle) for s in shields]
        )
        self._first_centres, self.centres = poses[:, 0], poses[:, 1]
        self._first_angles, self._angles = poses[:, 2].real, poses[:, 3].real
        self._turning = any(s._angle_before or s._angle for s in shields)
        self.turns: Ring = np.exp(1j * self._angles)

    def _seen_from(self, shields: Indices, points: Ring, times: Floats) -> Ring:
        first, angles = self._first_centres[shields], self._first_angles[shields]
        offsets = points - first - (self.centres[shields] - first) * times
        if self._turning:
            offsets *= np.exp(-1j * (angles + (self._angles[shields] - angles) * times))
        return np.asarray(offsets)

    def trace(self, legs: Legs) -> tuple[Impacts | None, Burials | None]:
        reach = (np.abs(legs.ends - legs.starts) + legs.radii)[:, None] + (
            self._extents + np.abs(self.centres - self._first_centres)
        )
        apart = legs.starts[:, None] - self._first_centres
        leg, shield = np.nonzero(apart.real**2 + apart.imag**2 < reach**2)
        if not len(leg):
            return None, None
        origin = self._seen_from(shield, legs.starts[leg], legs.start_times[leg])
        path = self._seen_from(shield, legs.ends[leg], legs.end_times[leg]) - origin
        length = np.abs(path)
        heading = (path + 1e-9) / np.abs(path + 1e-9)  # a ball at rest heads along +x

        # From here on each ball starts at 0 and goes along +x, so only edges that come within its
        # radius of the x axis matter.
        rings = self._rings[shield]
        rings -= origin[:, None]
        rings *= heading.conj()[:, None]
        radius, heights = legs.radii[leg], rings.imag.copy()
        above, below = heights < radius[:, None], heights > -radius[:, None]
        pair, edge = np.nonzero((above[:, 1:] | above[:, :-1]) & (below[:, 1:] | below[:, :-1]))
        a, b = rings[pair, edge], rings[pair, edge + 1]
        crosses = ((a.imag < 0) != (b.imag < 0)) & (((a.conj() * b).imag > 0) == (b.imag > a.imag))
        buried = np.bincount(pair[crosses & np.isfinite(b)], minlength=len(leg)) % 2 == 1
        inside, r = buried.copy(), radius[pair]
        near = (np.maximum(a.real, b.real) > -r) & (np.minimum(a.real, b.real) < length[pair] + r)
        pair, edge, a, b, r = pair[near], edge[near], a[near], b[near], r[near]
        buried[pair[np.abs(offsets_from_edges(-a, b - a)) < r * _SUNK]] = True
        buried &= legs.start_times[leg] == 0

        burials = None
        if len(rows := buried.nonzero()[0]):
            rows = rows[_firsts(leg[rows])]
            ways = _ways_out(rings[rows], radius[rows], inside[rows]) * heading[rows]
            burials = Burials(leg[rows], shield[rows], origin[rows] + ways)
        if not len(pair):
            return None, burials

        distance, normal = _first_touches(a, b, r)
        touches = distance < length[pair]
        if burials:
            touches &= (legs.balls[leg[pair], None] != legs.balls[burials.legs]).all(axis=1)
        if not len(hit := touches.nonzero()[0]):
            return None, burials
        travel = np.maximum(distance[hit], 0)
        pair, span = pair[hit], legs.end_times - legs.start_times
        times = legs.start_times[leg[pair]] + span[leg[pair]] * travel / (length[pair] + 1e-9)
        balls = legs.balls[leg[pair]]
        order = np.lexsort((distance[hit], times, balls))  # of two overlaps, the deeper first
        first = order[_firsts(balls[order])]
        hit, pair = hit[first], pair[first]
        return Impacts(
            leg[pair],
            shield[pair],
            edge[hit],
            times[first],
            origin[pair] + heading[pair] * travel[first],
            normal[hit] * heading[pair],
            path[pair] / span[leg[pair]],
        ), burials

    def refuges(self, wanted: Ring, starts: Ring, radii: Floats) -> Ring:
        """For each ball, `wanted` if it fits there, or else the nearest room to its start."""
        places = starts.copy()  # on a table that is all covered, a ball stays where it is
        for index, radius in enumerate((radii * (1 + _SUNK) / 2).tolist()):
            for batch in _REFUGE_BATCHES:
                tried = np.concatenate([wanted[index : index + 1], starts[index] + batch])
                if len(room := self._with_room(tried, radius)):
                    places[index] = room[0]
                    break
        return places

    def on_table(self, places: Ring, margins: Floats | float) -> npt.NDArray[np.bool_]:
        x, y = places.real, places.imag
        gaps = np.minimum(np.minimum(x, self._size.real - x), np.minimum(y, self._size.imag - y))
        return np.asarray(gaps >= margins)

    def _with_room(self, places: Ring, radius: float) -> Ring:
        """With the shields where they are at the tick's end."""
        places = places[self.on_table(places, radius)]
        gaps = np.abs(places[:, None] - self.centres).min(axis=0, initial=np.inf) - self._extents
        near = [
            (self.shields[index]._contour.polygon, self.centres[index], self.turns[index].conj())
            for index in (gaps < radius).nonzero()[0].tolist()
        ]
        for polygon, centre, turn in near:  # a tenth of the cost of measuring distances
            local = (places - centre) * turn
            places = places[~shapely.contains_xy(polygon, local.real, local.imag)]
        for polygon, centre, turn in near:
            tried = shapely.points(to_points((places - centre) * turn))
            places = places[~shapely.dwithin(polygon, tried, radius)]
        return places


def _firsts(values: Indices) -> Indices:
    """Where each run of equal values begins."""
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]


def _first_touches(a: Ring, b: Ring, radius: Floats) -> tuple[Floats, Ring]:
    """How far a ball goes from 0 along +x to meet the edge ab or its corner a, and the normal.

    The distance is negative if it overlaps already and is going deeper, and infinite for a miss.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        to_corner = a.real - np.sqrt(radius**2 - a.imag**2)
        to_corner = np.where((a.real > 0) & (np.abs(a.imag) < radius), to_corner, np.inf)
        length = np.abs(b - a)
        along = (b - a) / length
        seen = -a * along.conj()  # the ball, with the edge along +x
        normal = along * np.where(seen.imag >= 0, 1j, -1j)
        to_edge = (np.abs(seen.imag) - radius) / -normal.real
        foot = seen.real + np.maximum(to_edge, 0) * along.real
        to_edge = np.where((normal.real < -1e-9) & (foot >= 0) & (foot <= length), to_edge, np.inf)
        cornered = np.maximum(to_corner, 0) < np.maximum(to_edge, 0)
        away = np.maximum(to_corner, 0) - a
        return np.where(cornered, to_corner, to_edge), np.where(
            cornered, away / np.abs(away), normal
        )


def _ways_out(rings: Ring, radii: Floats, inside: npt.NDArray[np.bool_]) -> Ring:
    """For a ball at 0, the nearest place that just clears the nearest edge of its ring."""
    offsets = offsets_from_edges(-rings[:, :-1], np.diff(rings))
    nearest = offsets[np.arange(len(rings)), np.nanargmin(np.abs(offsets), axis=1)]
    outward = np.exp(1j * np.angle(nearest)) * np.where(inside, -1, 1)
    return np.asarray(outward * radii - nearest)
