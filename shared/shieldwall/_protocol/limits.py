"""Limits on what a display draws, since well-formed data can still be too large to draw in time."""

import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.looks import Dots, Look, Mesh, Polygon, Stroke, Text, TextLine
from shieldwall._protocol.snapshot import MAX_SCORE_PIECES, Snapshot

_MAX_ENTITIES = 65536
_MAX_POINTS = 200_000  # of one look, or of a snapshot's live looks together
_MAX_POLYGON_POINTS = 16384  # triangulating one that crosses itself takes quadratic time
_MAX_RINGS = 8192
_MAX_OUTLINE_POINTS = 32768
_MAX_CONTACTS = 1024


def check_look(look: Look) -> int:
    """Return the number of points in a look. Raise `BadMessage` if it is over a limit."""
    points = 0
    for part in look.parts:
        if isinstance(part, Polygon):
            _check_count(len(part.points), _MAX_POLYGON_POINTS, "points in a polygon")
        points += len(part.points) if isinstance(part, Dots | Polygon | Stroke) else 1
        points += np.size(part.triangles) // 3 if isinstance(part, Mesh) else 0
        points += len(part.text) if isinstance(part, Text) else 0
        points += np.size(part.glyphs) // 3 if isinstance(part, TextLine) else 0
    _check_count(points, _MAX_POINTS, "points in a look")
    return points


def check_snapshot(snapshot: Snapshot) -> None:
    ids = snapshot.entities.ids
    _check_count(len(ids), _MAX_ENTITIES, "entities")
    if np.count_nonzero(ids[1:] <= ids[:-1]):
        raise BadMessage("a snapshot's entities must have rising ids")
    rings = [len(ring) for outline in snapshot.outlines for ring in outline.rings]
    _check_count(len(rings), _MAX_RINGS, "outlines and holes")
    _check_count(sum(rings), _MAX_OUTLINE_POINTS, "points in outlines")
    _check_count(len(snapshot.contacts), _MAX_CONTACTS, "contacts")
    _check_count(len(snapshot.events), 1024, "events")
    _check_count(len(snapshot.score), MAX_SCORE_PIECES, "pieces of a score")
    _check_count(sum(map(check_look, snapshot.live.values())), _MAX_POINTS, "points in live looks")


def _check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise BadMessage(f"{count} {things} is over the limit of {limit}")
