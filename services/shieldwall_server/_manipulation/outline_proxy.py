"""The hybrid technique's proxy for an outline: capsules along it, and grips under it."""

import cmath

import numpy as np
import pymunk
import shapely

from shieldwall._geometry.motion import Ring, edges_of, pair, to_complex, to_points
from shieldwall._protocol.looks import Circle, Part, Stroke
from shieldwall_server._manipulation.filtered_input import OutlineTrace
from shieldwall_server._manipulation.grip import Grip
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._manipulation.proxy import FEEDBACK_COLOUR, Proxy, make_solid
from shieldwall_server._physics.bodies import Indices, Mask, Numbers

_THICKNESS = 5.0  # mm: the capsules' radius, which nothing should cross in one substep
_INSET = 3.5  # mm by which the capsules lie inside the outline
_FINGER_AREA = 250.0  # mm²: a patch this large grips as one finger does
_MAX_FINGERS = 6.0
_MAX_NEW_GRIPS = 32  # in a tick; a palm on sand takes a few ticks to grip it all


class OutlineProxy(Proxy):
    trace: OutlineTrace

    def __init__(self, trace: OutlineTrace, pieces: Pieces) -> None:
        super().__init__(trace, pieces)
        self._polygon: shapely.Polygon | None = None
        self._arched = trace.arched
        self._rings: list[Ring] = []
        self._seen: dict[Piece, tuple[complex, float]] = {}  # relative poses at the last update
        self._columns: tuple[int, Indices, Ring, Numbers] | None = None

    def release_piece(self, piece: Piece) -> None:
        super().release_piece(piece)
        self._seen.pop(piece, None)
        self._columns = None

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

    def _land(self) -> None:
        self._build_capsules()
        self._update_grips(self.pieces.near(self.trace.before, self.trace.radius))

    def _slide(self) -> None:
        pieces, reshaped = self.pieces, self._polygon is not self.trace.polygon
        if self._arched != self.trace.arched:
            self._arched, self._columns = self.trace.arched, None
            self._seen.clear()
        if not (self.near_pieces or self.under or reshaped):
            return
        near = pieces.near(self.at, self.trace.radius)
        if reshaped:  # more of a hand may have come down
            self._build_capsules()
            rows = near.tolist()
        else:
            cores = pieces.places[near] + pieces.cores[near] * pieces.turns[near]
            inside = near[self._covers(cores)].tolist()
            rows = [row for row in inside if pieces.rows[row] not in self.under]
        rows += self._slipped()
        if rows and self._update_grips(np.unique(rows)):
            self._stop_pushing_what_is_under()

    def _stop_pushing_what_is_under(self) -> None:
        touching: list[tuple[pymunk.Shape, pymunk.Shape]] = []
        self.body.each_arbiter(lambda arbiter: touching.append(arbiter.shapes))
        pushing = {own for own, other in touching if self.pieces.by_shape.get(other) in self.under}
        self.reset_contacts([shape for shape in self.shapes if shape in pushing])

    def _covers(self, points: Ring) -> Mask:
        local = (points - self.at) * cmath.rect(1, -self.angle)
        return shapely.contains_xy(self.trace.polygon, local.real, local.imag)

    def _poses(self, rows: Indices) -> tuple[Ring, Numbers]:
        places = (self.pieces.places[rows] - self.target_at) * cmath.rect(1, -self.target_angle)
        return places, self.pieces.angles[rows] - self.target_angle

    def _slipped(self) -> list[int]:
        """Return the rows of the covered pieces that have slipped since their last update."""
        if not self.under:
            return []
        if self._columns is None or self._columns[0] != self.pieces.version:
            seen = np.array([self._seen.get(piece, (1e9, 0)) for piece in self.under], complex)
            rows = np.array([piece.row for piece in self.under])
            self._columns = self.pieces.version, rows, seen[:, 0], seen[:, 1].real
        _, rows, places_then, angles_then = self._columns
        places, angles = self._poses(rows)
        moved = abs(places - places_then) + abs(angles - angles_then) * self.pieces.radii[rows] / 2
        return list(rows[moved > self._slack + 1].tolist())

    def _update_grips(self, rows: Indices) -> bool:
        """Grip the covered patch of each of these pieces. Return whether any is newly covered."""
        if not len(rows):
            return False
        pieces = self.pieces
        examined = [pieces.rows[row] for row in rows.tolist()]
        counts = [len(piece.footprint.samples) for piece in examined]
        owner = np.repeat(np.arange(len(rows)), counts)
        samples = np.concatenate([piece.footprint.samples for piece in examined])
        points = samples * pieces.turns[rows][owner] + pieces.places[rows][owner]
        covered = self._covers(points)
        hidden = self._hidden(examined, owner, points, covered)
        over = np.bincount(owner, covered, len(rows)).tolist()
        touched = covered & ~hidden
        owner, samples = owner[touched], samples[touched]
        sums = [
            np.bincount(owner, weights, len(rows)).tolist()
            for weights in (None, samples.real, samples.imag, samples.real**2 + samples.imag**2)
        ]
        places, angles = (column.tolist() for column in self._poses(rows))
        new, budget, self._columns = False, _MAX_NEW_GRIPS, None
        for index, (piece, count, x, y, square) in enumerate(zip(examined, *sums, strict=True)):
            if not over[index]:
                if piece in self.under:
                    self.release_piece(piece)
                continue
            new |= piece not in self.under
            grip = self.under.setdefault(piece, None)
            if count and piece.entity.draggable and not self.trace.arched:
                if grip is None:
                    if (budget := budget - 1) < 0:
                        continue
                    grip = self.under[piece] = Grip(self.target, piece)
                middle = complex(x, y) / count
                spread = max(square / count - abs(middle) ** 2, 0) ** 0.5
                patch = piece.footprint.area * count / counts[index]
                fingers = min(max(patch / _FINGER_AREA, 1.5), _MAX_FINGERS)
                hold = places[index] + middle * cmath.rect(1, angles[index])
                grip.place(middle, hold, fingers, max(spread, min(piece.radius / 2, 4.0)))
            elif grip:
                grip.release()
                self.under[piece] = None
            self._seen[piece] = places[index], angles[index]
        return new

    def _hidden(self, examined: list[Piece], owner: Indices, points: Ring, covered: Mask) -> Mask:
        """Return which points lie under a piece of a higher layer, as on a covered card."""
        hidden = np.zeros(len(points), bool)
        layers = np.array([piece.entity.layer for piece in examined])[owner]
        if not covered.any():
            return hidden
        lowest, places, turns = layers[covered].min(), self.pieces.places, self.pieces.turns
        for piece in dict.fromkeys([*self.under, *examined]):
            if piece.entity.layer > lowest and piece.entity.draggable:
                below = np.flatnonzero(covered & (layers < piece.entity.layer))
                local = (points[below] - places[piece.row]) / turns[piece.row]
                top = piece.footprint.polygon
                hidden[below] |= shapely.contains_xy(top, local.real, local.imag)
        return hidden

    def _build_capsules(self) -> None:
        """Fit the capsules to the outline. They are reused, as new shapes cost ten times more."""
        if self._polygon is self.trace.polygon:
            return
        self._polygon = self.trace.polygon
        self._seen.clear()
        self._columns = None
        rings = shapely.get_rings(shapely.simplify(self._polygon, 1.5))
        self._rings = [  # holes run the other way round, so that the inside is always on one side
            to_complex(shapely.get_coordinates(ring))[1:][:: 1 if ring.is_ccw != bool(hole) else -1]
            for hole, ring in enumerate(rings)
        ]
        starts = np.concatenate([np.empty(0, complex), *self._rings])
        edges = np.concatenate([np.empty(0, complex), *map(edges_of, self._rings)])
        lengths = np.abs(edges) + 1e-9
        along = edges / lengths
        inward, trim = 1j * along * _INSET, along * np.minimum(lengths * 0.45, _INSET)
        ends = np.column_stack([starts + inward + trim, starts + edges + inward - trim])
        self.space.remove(*self.shapes[len(ends) :])
        del self.shapes[len(ends) :]
        for index, (a, b) in enumerate(ends.tolist()):
            if index < len(self.shapes):
                capsule = self.shapes[index]
                assert isinstance(capsule, pymunk.Segment)
                capsule.unsafe_set_endpoints(pair(a), pair(b))
            else:
                capsule = pymunk.Segment(self.body, pair(a), pair(b), _THICKNESS)
                make_solid(capsule)
                self.shapes.append(capsule)
                self.space.add(capsule)
