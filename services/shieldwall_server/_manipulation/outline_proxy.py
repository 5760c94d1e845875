"""The hybrid technique's proxy for an outline: capsules along it, and grips under it."""

import cmath
import math
from itertools import islice

import numpy as np
import shapely

from shieldwall._geometry.motion import Ring, edges_of, pair, to_complex, to_points
from shieldwall._protocol.looks import Circle, Part, Stroke
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.filtered_input import OutlineTrace
from shieldwall_server._manipulation.geometry import (
    are_inside,
    box_of,
    distance_to_shapes,
    is_in_box,
    is_inside,
    offset_from_edge,
    square,
)
from shieldwall_server._manipulation.grip import Grip
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._manipulation.proxy import FEEDBACK_COLOUR, Capsule, Proxy, make_solid
from shieldwall_server._physics.bodies import Indices, Mask, Numbers
from shieldwall_server._physics.chipmunk import set_endpoints

_THICKNESS = 5.0  # mm: the capsules' radius, which nothing should cross in one substep
_INSET = 3.5  # mm by which the capsules lie inside the outline
_TOLERANCES = 1.5, 3.0, 6.0  # mm by which the capsules may stray; the first that is enough is used
_FEW_CAPSULES, _CAPSULES_PER_MM = 10, 0.5  # of an outline's radius; a spread hand needs fewer
_MANY_CAPSULES = 64  # an arm has about 40
_SMALLEST_HOLE = 2 * _THICKNESS  # mm across
_FINGER_AREA = 250.0  # mm²: a patch this large grips as one finger does
_MAX_FINGERS = 6.0
_MAX_NEW_GRIPS = 16  # of all outlines in a tick; a palm on many sweets takes a few ticks
_MAX_SAMPLED_SHAPES = 16  # in a tick, of pieces that no outline has met before
_MAX_REGRIPS = 24  # in a tick, after the outline has changed its shape
_UNSEEN = 1e9  # in place of a pose, so that the piece is examined again
_TOUCHING = _THICKNESS + 2.0  # mm; a capsule this near to a piece may be pushing it


class OutlineProxy(Proxy):
    trace: OutlineTrace

    def __init__(self, trace: OutlineTrace, pieces: Pieces) -> None:
        super().__init__(trace, pieces)
        self._sides: Ring | None = None  # of the template that the capsules were made for
        self._arched = trace.arched
        self._rings: list[Ring] = []
        self._tolerance = 0.0
        self._capsules: Ring = np.empty((0, 2), complex)  # their ends
        # By row: whether a piece is under it, and its relative x, y and angle when last examined.
        self._is_under, self._seen = np.empty(0, bool), np.empty((0, 3))
        self._rows: list[Piece] = []
        self._to_regrip: dict[Piece, None] = {}  # under it since before its shape changed

    def release_piece(self, piece: Piece) -> None:
        super().release_piece(piece)
        if not piece.gone and self._rows is self.pieces.rows:
            self._is_under[piece.row] = False

    def feedback(self) -> list[Part]:
        at, turn = complex(*self.body.position), cmath.rect(1, self.body.angle)
        rims = [
            Stroke(to_points(r * turn + at), 2, True, colour=FEEDBACK_COLOUR) for r in self._rings
        ]
        grips = [grip for grip in self.under.values() if grip][:24]
        return [
            *rims,
            *(Circle(4, pair(grip.point), colour=FEEDBACK_COLOUR, glow=5) for grip in grips),
        ]

    def _renumber(self) -> None:
        super()._renumber()
        seen = {self._rows[row]: self._seen[row] for row in np.flatnonzero(self._is_under).tolist()}
        self._rows = self.pieces.rows
        self._is_under, self._seen = np.zeros(len(self._rows), bool), np.empty((len(self._rows), 3))
        for piece in self.under:
            self._is_under[piece.row], self._seen[piece.row] = True, seen[piece]

    def _land(self) -> None:
        if self.trace.jumped:
            self.release_all()
        self._seen.fill(_UNSEEN)
        self._build_capsules()
        self._update_grips(everything=True)

    def _slide(self) -> None:
        if self._arched != self.trace.arched:
            self._arched = self.trace.arched
            self._seen.fill(_UNSEEN)
        if reshaped := self._sides is not self.trace.sides:  # more of a hand may have come down
            self._build_capsules()
            self._to_regrip |= dict.fromkeys(piece for piece in self.under if not piece.is_grain)
        for piece in list(islice(self._to_regrip, _MAX_REGRIPS)):
            del self._to_regrip[piece]
            if piece in self.under:
                self._seen[piece.row] = _UNSEEN
        if (len(self.near) or self.under) and (new := self._update_grips(everything=reshaped)):
            self._stop_pushing(new)

    def _stop_pushing(self, new: list[Piece]) -> None:
        """Make the capsules that touch these pieces, which are now under it, let go of them."""
        pieces, turn = self.pieces, cmath.rect(1, -self.angle)
        rows = np.array([piece.row for piece in new])
        places = (pieces.places[rows] - self.at) * turn
        touching = _touching(self._capsules, places, pieces.radii[rows] + _TOUCHING)
        self.reset_contacts([self.shapes[index] for index in np.flatnonzero(touching).tolist()])

    def _update_grips(self, everything: bool) -> list[Piece]:
        """Update the pieces that came under it or slipped. Return those to let go of.

        With `everything`, a piece comes under it if any part is covered, not only its core.
        """
        pieces, trace = self.pieces, self.trace
        rows = _to_examine(
            self.near,
            self._is_under,
            self._seen,
            pieces.grains,
            *(pieces.places, pieces.angles, pieces.turns, pieces.cores, pieces.radii),
            *(trace.sides, trace.radius, self.at, self.angle),
            *(self.target_at, self.target_angle, self._slack + 1, everything),
        )
        if not len(rows):
            return []
        examined = [pieces.rows[row] for row in rows.tolist()]
        new = [piece for piece in examined if piece not in self.under]
        for piece in [piece for piece in examined if piece.is_grain]:
            if piece in self.under:
                self.release_piece(piece)
            else:
                self._cover(piece)
        if large := [piece for piece in examined if not piece.is_grain]:
            lowest = min([piece.entity.layer for piece in large])
            covered = dict.fromkeys([*self.under, *large])
            tops = [p for p in covered if p.entity.layer > lowest and p.entity.draggable]
            for piece in large:
                self._grip_patch(piece, tops)
        # A capsule that touches a grain may go on pushing it, out again or further under.
        return [piece for piece in new if piece in self.under and not piece.is_grain]

    def _cover(self, piece: Piece) -> Grip | None:
        self._is_under[piece.row], self._seen[piece.row] = True, _UNSEEN
        return self.under.setdefault(piece, None)

    def _grip_patch(self, piece: Piece, tops: list[Piece]) -> None:
        """Grip the part of a piece that it covers and `tops` do not."""
        pieces, footprint, back = self.pieces, piece.footprint, cmath.rect(1, -self.angle)
        if footprint.unsampled and pieces.sampled_shapes >= _MAX_SAMPLED_SHAPES:
            self._cover(piece)  # so that it is not pushed before it is examined
            return
        pieces.sampled_shapes += footprint.unsampled
        samples = footprint.samples
        place, turn = pieces.places.item(piece.row), pieces.turns.item(piece.row)
        touched = are_inside(self.trace.sides, samples, turn * back, (place - self.at) * back)
        if not _patch(samples, touched)[0]:
            if piece not in self.under:
                return
            if not self._reaches_over(piece):
                self.release_piece(piece)
                return
        for top in (top for top in tops if top.entity.layer > piece.entity.layer):
            relative = turn / pieces.turns.item(top.row), pieces.local(top, place)
            _hide(touched, samples, top.footprint.edges, *relative)
        grip = self._cover(piece)
        count, middle, spread = _patch(samples, touched)
        place = (place - self.target_at) * cmath.rect(1, -self.target_angle)
        angle = pieces.angles.item(piece.row) - self.target_angle
        if count and piece.entity.draggable and not self.trace.arched:
            if grip is None:
                if pieces.new_grips >= _MAX_NEW_GRIPS:
                    return
                pieces.new_grips += 1
                grip = self.under[piece] = Grip(self.target, piece)
            area = footprint.area * count / len(samples)
            fingers = min(max(area / _FINGER_AREA, 1.5), _MAX_FINGERS)
            hold = place + middle * cmath.rect(1, angle)
            grip.place(middle, hold, fingers, max(spread, min(piece.radius / 2, 4.0)))
        elif grip:
            grip.release()
            self.under[piece] = None
        self._seen[piece.row] = place.real, place.imag, angle

    def _reaches_over(self, piece: Piece) -> bool:
        """Return whether a vertex lies on the piece. A finger can fit between a piece's samples."""
        ring, turn = self.trace.ring, cmath.rect(1, self.angle) / self.pieces.turns.item(piece.row)
        beside = np.ones(len(ring), bool)
        _hide(beside, ring, piece.footprint.edges, turn, self.pieces.local(piece, self.at))
        return not beside.all()

    def _build_capsules(self) -> None:
        """Fit the capsules to the outline. They are reused, as new shapes cost ten times more."""
        if self._sides is self.trace.sides:
            return
        self._sides = self.trace.sides
        # A large outline keeps a coarser tolerance, or its capsules would come and go in dozens.
        finest = self._tolerance if len(self.shapes) > _MANY_CAPSULES else 0.0
        self._rings, self._tolerance = _simplified(self.trace, finest)
        starts = np.concatenate([np.empty(0, complex), *self._rings])
        edges = np.concatenate([np.empty(0, complex), *map(edges_of, self._rings)])
        lengths = np.abs(edges) + 1e-9
        along = edges / lengths
        inward, trim = 1j * along * _INSET, along * np.minimum(lengths * 0.45, _INSET)
        self._capsules = ends = np.column_stack(
            [starts + inward + trim, starts + edges + inward - trim]
        )
        self.space.remove(*self.shapes[len(ends) :])
        del self.shapes[len(ends) :]
        kept = len(self.shapes)
        set_endpoints(self.shapes, ends)
        for a, b in ends[kept:].tolist():
            self.shapes.append(Capsule(self.body, pair(a), pair(b), _THICKNESS))
            make_solid(self.shapes[-1])
        self.space.add(*self.shapes[kept:])


def _simplified(trace: OutlineTrace, finest: float) -> tuple[list[Ring], float]:
    """Return the rings for the capsules, and their tolerance. Crowded capsules would be slow."""
    holes = [hole for hole in trace.holes if np.abs(hole - hole[0]).max() > _SMALLEST_HOLE]
    whole = np.array([shapely.linearrings(to_points(ring)) for ring in (trace.ring, *holes)])
    for tolerance in (tolerance for tolerance in _TOLERANCES if tolerance >= finest):
        rings = shapely.simplify(whole, tolerance, preserve_topology=False)
        counts = shapely.get_num_coordinates(rings)
        if (collapsed := counts < 4).any():  # the slower method keeps a thin ring open
            rings[collapsed] = shapely.simplify(whole[collapsed], tolerance)
        if counts.sum() <= _FEW_CAPSULES + trace.radius * _CAPSULES_PER_MM:
            break
    # Holes run the other way round, so that the inside is always on one side.
    ways = [1 if ccw != bool(hole) else -1 for hole, ccw in enumerate(shapely.is_ccw(whole))]
    points = map(shapely.get_coordinates, rings)
    oriented = [to_complex(ring)[1:][::way] for ring, way in zip(points, ways, strict=True)]
    return oriented, tolerance


@compiled(
    "(intp[::1], boolean[::1], float64[:, ::1], boolean[::1], complex128[::1], float64[::1],"
    " complex128[::1], complex128[::1], float64[::1], complex128[:, ::1], float64, complex128,"
    " float64, complex128, float64, float64, boolean)"
)
def _to_examine(
    near: Indices,
    is_under: Mask,
    seen: Numbers,
    grains: Mask,
    places: Ring,
    angles: Numbers,
    turns: Ring,
    cores: Ring,
    radii: Numbers,
    sides: Ring,
    radius: float,
    at: complex,
    angle: float,
    target_at: complex,
    target_angle: float,
    slack: float,
    everything: bool,
) -> Indices:
    """Return the rows of grains that came or went, and of other pieces that came or slipped."""
    back, target_back = cmath.rect(1.0, -angle), cmath.rect(1.0, -target_angle)
    candidates, rows, count = is_under.copy(), np.empty(len(places), np.intp), 0
    box = box_of(sides)
    for row in near:
        candidates[row] |= square(places[row] - at) < (radius + radii[row]) ** 2
    for row in range(len(places)):
        if not candidates[row]:
            continue
        if grains[row] or not (everything or is_under[row]):
            core = (places[row] + cores[row] * turns[row] - at) * back
            due = (is_in_box(box, core) and is_inside(sides, core)) != is_under[row]
        else:
            slip = abs(
                (places[row] - target_at) * target_back - complex(seen[row, 0], seen[row, 1])
            )
            slip += abs(angles[row] - target_angle - seen[row, 2]) * radii[row] / 2
            due = not is_under[row] or slip > slack
        if due:
            rows[count], count = row, count + 1
    return rows[:count]


@compiled("(complex128[::1], boolean[::1])")
def _patch(samples: Ring, touched: Mask) -> tuple[int, complex, float]:
    """Return the number of touched samples, their mean, and their standard distance from it."""
    count, total, squares = 0, 0j, 0.0
    for i, sample in enumerate(samples):
        if touched[i]:
            count, total, squares = count + 1, total + sample, squares + square(sample)
    middle = total * (1 / max(count, 1))
    return count, middle, math.sqrt(max(squares / max(count, 1) - square(middle), 0.0))


@compiled("(boolean[::1], complex128[::1], float64[:, ::1], complex128, complex128)")
def _hide(touched: Mask, samples: Ring, edges: Numbers, turn: complex, shift: complex) -> None:
    """Clear the samples that lie under another piece's shapes, as on a covered card."""
    for i, sample in enumerate(samples):
        touched[i] = touched[i] and distance_to_shapes(edges, sample * turn + shift) >= 0


@compiled("(complex128[:, ::1], complex128[::1], float64[::1])")
def _touching(capsules: Ring, places: Ring, reaches: Numbers) -> Mask:
    """Return which capsules have their axis within reach of one of the places."""
    touching = np.zeros(len(capsules), np.bool_)
    for i in range(len(capsules)):
        for k, place in enumerate(places):
            offset = offset_from_edge(place - capsules[i, 0], capsules[i, 1] - capsules[i, 0])
            touching[i] |= square(offset) < reaches[k] ** 2
    return touching
