"""Shields for panels that report only points: fingers held close together form one shield."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np
import shapely

from shieldwall._protocol.frame import Contact, Points, Shield

# Distances between two fingers, in mm. Fingers that were put down apart are pinching, or belong to
# two people, so they join only when they almost touch.
_JOIN_ON_PRESS, _JOIN_LATER, _SEPARATE = 60.0, 25.0, 80.0
_RADIUS = 15.0  # mm, the same as the disc that the server gives to a lone finger
_MOST_FINGERS = 10  # a larger group gets its convex hull as its outline
_FIRST_ID = 2**32  # above those of TUIO, whose objects may lie among the fingers


def with_spanning_shields(
    contacts: Sequence[Contact], table_mm: tuple[float, float], before: Sequence[Contact] = ()
) -> tuple[tuple[Contact, ...], tuple[Shield, ...]]:
    """Return the contacts, with `hand` set on those in a group, and a shield for each group.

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
    reach = np.where(
        together, _SEPARATE, np.where(landing[:, None] | landing, _JOIN_ON_PRESS, _JOIN_LATER)
    )
    hands: dict[int, int] = {}
    shields: dict[int, Shield] = {}
    for rows in sorted(_groups(gaps <= reach), key=len, reverse=True):
        fingers = [free[row] for row in rows]
        inherited = Counter(span for span in spans[rows].tolist() if span >= _FIRST_ID)
        candidates = chain(
            (span for span, _ in inherited.most_common()),
            (n for n in count(_FIRST_ID + fingers[0].id % _FIRST_ID) if n not in held.values()),
        )
        number = next(n for n in candidates if n not in shields)
        outline = _outline(places[rows], gaps[np.ix_(rows, rows)]) / table_mm
        vx, vy = np.mean([(c.vx, c.vy) for c in fingers], axis=0).tolist()
        shields[number] = Shield(number, outline.clip(-1, 2), vx=vx, vy=vy)
        hands |= {finger.id: number for finger in fingers}
    joined = tuple(replace(c, hand=hands[c.id]) if c.id in hands else c for c in contacts)
    return joined, tuple(shields.values())


def _groups(linked: np.ndarray) -> list[list[int]]:
    """Return the connected components of an adjacency matrix that have two or more rows."""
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
    """Return an outline along the links between fingers, so that an arc of them is concave."""
    if len(places) > _MOST_FINGERS:
        skeleton = shapely.convex_hull(shapely.multipoints(places))
    else:
        skeleton = shapely.multilinestrings(places[np.argwhere(np.triu(gaps <= _SEPARATE, 1))])
    ring = shapely.get_exterior_ring(shapely.buffer(skeleton, _RADIUS, quad_segs=4))
    return shapely.get_coordinates(shapely.simplify(ring, 0.2))[:-1]
