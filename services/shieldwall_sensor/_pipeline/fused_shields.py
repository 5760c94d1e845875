"""Fuses the shields of several cameras that each see a part of one hand or object."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from shieldwall._protocol.frame import MAX_HOLES, Points, Shield
from shieldwall_sensor._core.readings import Size
from shieldwall_sensor._pipeline.fused_contacts import CameraView, Key

_GAP = 8.0  # the largest gap, in mm, between two cameras' outlines of one object
_DETAIL = 0.5  # mm
_LEAST_HOLE = 100.0  # mm²; smaller ones are slivers between two outlines


@dataclass(frozen=True, slots=True, eq=False)
class _Piece:
    key: Key
    shield: Shield
    shape: shapely.Polygon  # mm


class FusedShields:
    def __init__(self, table: Size, ids: Iterator[int]) -> None:
        self._table, self._ids = table, ids
        self._before: dict[int, list[_Piece]] = {}

    def fuse(self, views: list[CameraView]) -> tuple[list[Shield], dict[Key, int]]:
        """Return the fused shields, and the fused id for each camera's shield."""
        pieces = [
            _Piece(view.key(shield.id), shield, shapely.Polygon(shield.outline * self._table))
            for view in views
            for shield in view.frame.shields
        ]
        groups = sorted(_groups(pieces), key=lambda group: -sum(p.shape.area for p in group))
        self._before = self._assign_ids(groups)
        shields = [self._joined(number, group) for number, group in self._before.items()]
        return shields, {p.key: number for number, group in self._before.items() for p in group}

    def _assign_ids(self, groups: list[list[_Piece]]) -> dict[int, list[_Piece]]:
        """Give each group an id. A merge keeps the oldest; in a split the largest part keeps it."""
        owners = {piece.key: number for number, group in self._before.items() for piece in group}
        numbered: dict[int, list[_Piece]] = {}
        new = []
        for group in groups:
            if old_ids := {owners[p.key] for p in group if p.key in owners} - numbered.keys():
                numbered[min(old_ids)] = group
            else:
                new.append(group)
        for group in new:  # it may have left one view as it entered another
            left = (
                number
                for number, old in self._before.items()
                if number not in numbered and any(_same_object(a, b) for a in old for b in group)
            )
            numbered[next(left, None) or next(self._ids)] = group
        return numbered

    def _joined(self, number: int, group: list[_Piece]) -> Shield:
        lead = max(group, key=lambda piece: (piece.shield.tag is not None, piece.shape.area)).shield
        if len(group) == 1:
            return replace(lead, id=number)
        shapes = [
            shapely.Polygon(piece.shape.exterior, [h * self._table for h in piece.shield.holes])
            for piece in group
        ]
        whole = _union(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
        if whole is None:
            return replace(lead, id=number)
        holes = [h for h in whole.interiors if shapely.Polygon(h).area > _LEAST_HOLE][:MAX_HOLES]
        outline, *rings = (shapely.get_coordinates(r)[:-1] for r in (whole.exterior, *holes))
        vx, vy, spin = np.average(
            [(piece.shield.vx, piece.shield.vy, piece.shield.spin) for piece in group],
            axis=0,
            weights=[piece.shape.area + 1 for piece in group],
        ).tolist()
        return replace(
            lead,
            id=number,
            outline=(outline / self._table).clip(-1, 2),
            holes=tuple((ring / self._table).clip(-1, 2) for ring in rings),
            vx=vx,
            vy=vy,
            spin=spin,
            flow=self._flow(outline, [piece.shield for piece in group]),
        )

    def _flow(self, outline: Points, parts: list[Shield]) -> Points | None:
        flows = [part.flow for part in parts if part.flow is not None]
        if len(flows) < len(parts):
            return None
        known = np.concatenate([part.outline for part in parts]) * self._table
        nearest = cdist(outline, known, "sqeuclidean").argmin(axis=1)
        return np.asarray(np.concatenate(flows)[nearest])


def _same_object(a: _Piece, b: _Piece) -> bool:
    """Return whether two pieces are close, are from different cameras, and have at most one tag."""
    tags = {a.shield.tag, b.shield.tag} - {None}
    return a.key[0] != b.key[0] and len(tags) < 2 and bool(shapely.dwithin(a.shape, b.shape, _GAP))


def _groups(pieces: list[_Piece]) -> list[list[_Piece]]:
    groups = {piece: [piece] for piece in pieces}
    for a, b in combinations(pieces, 2):
        if groups[a] is not groups[b] and _same_object(a, b):
            joined = groups[a] + groups[b]
            if len({piece.shield.tag for piece in joined} - {None}) < 2:
                groups |= dict.fromkeys(joined, joined)
    return [group for piece, group in groups.items() if piece is group[0]]


def _union(shapes: np.ndarray) -> shapely.Polygon | None:
    whole: shapely.Geometry = shapely.union_all(shapes)
    if not isinstance(whole, shapely.Polygon):  # the views only abut: bridge the gap, and no more
        near = shapely.buffer(shapes, _GAP, quad_segs=2)
        whole = shapely.union_all([whole, *(a & b for a, b in combinations(near, 2))])
    parts = [p for p in shapely.get_parts(whole) if isinstance(p, shapely.Polygon) and p.area]
    largest = max(parts, key=lambda part: part.area, default=None)
    simple = shapely.simplify(largest, _DETAIL)
    return simple if isinstance(simple, shapely.Polygon) else None
