"""Shields for panels that see only points: fingers held close together span one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np
import shapely

from shieldwall._protocol.frame import Contact, Points, Shield

# Millimetres between two fingers. Those that landed apart are pinching, or are two people's, and
# must all but touch to join.
_LAND, _MEET, _PART = 60.0, 25.0, 80.0
_RADIUS = 15.0  # as the disc that the server gives to a lone finger
_MOST_FINGERS = 10  # whose every link is drawn; a larger crowd gets its hull
_FIRST_ID = 2**32  # above those of TUIO, whose objects may lie among the fingers


def with_spanning_shields(
    contacts: Sequence[Contact], table_mm: tuple[float, float], before: Sequence[Contact] = ()
) -> tuple[tuple[Contact, ...], tuple[Shield, ...]]:
    """The contacts, some now with a `hand`, and the shields that these name.

    `before` is the contacts that the last call returned. With it, a shield keeps its id whichever
    finger leaves, and does not flicker at the limit. Contacts that came with a hand keep it.
    """
    free = sorted((c for c in contacts if c.hand is None), key=lambda contact: contact.id)
    if len(free) < 2:
        return tuple(contacts), ()
    held = {contact.id: contact.hand for contact in before}
    places = np.array([(c.x, c.y) for c in free]) * table_mm
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    landing = np.array([c.id not in held for c in free])
    spans = np.array([held.get(c.id) or 0 for c in free])
    together = (spans[:, None] == spans) & (spans >= _FIRST_ID)
    reach = np.where(together, _PART, np.where(landing[:, None] | landing, _LAND, _MEET))
    hands: dict[int, int] = {}
    shields: dict[int, Shield] = {}
    for rows in sorted(_groups(gaps <= reach), key=len, reverse=True):
        fingers = [free[row] for row in rows]
        inherited = Counter(span for span in spans[rows].tolist() if span >= _FIRST_ID)
        wishes = chain(
            (span for span, _ in inherited.most_common()),
            (n for n in count(_FIRST_ID + fingers[0].id % _FIRST_ID) if n not in held.values()),
        )
        number = next(wish for wish in wishes if wish not in shields)
        outline = _outline(places[rows], gaps[np.ix_(rows, rows)]) / table_mm
        vx, vy = np.mean([(c.vx, c.vy) for c in fingers], axis=0).tolist()
        shields[number] = Shield(number, outline.clip(-1, 2), vx=vx, vy=vy)
        hands |= {finger.id: number for finger in fingers}
    joined = tuple(replace(c, hand=hands[c.id]) if c.id in hands else c for c in contacts)
    return joined, tuple(shields.values())


def _groups(linked: np.ndarray) -> list[list[int]]:
    """The connected rows, but for those that are alone."""
    groups: list[list[int]] = []
    left = set(np.flatnonzero(linked.sum(axis=1) > 1).tolist())
    while left:
        group = [min(left)]
        left.remove(group[0])
        for row in group:
            found = left.intersection(np.flatnonzero(linked[row]).tolist())
            left -= found
            group += found
        groups.append(sorted(group))
    return groups


def _outline(places: Points, gaps: np.ndarray) -> Points:
    """It follows the links, so that an arc of fingers is a scoop."""
    if len(places) > _MOST_FINGERS:
        bones = shapely.convex_hull(shapely.multipoints(places))
    else:
        bones = shapely.multilinestrings(places[np.argwhere(np.triu(gaps <= _PART, 1))])
    ring = shapely.get_exterior_ring(shapely.buffer(bones, _RADIUS, quad_segs=4))
    return shapely.get_coordinates(shapely.simplify(ring, 0.2))[:-1]
