"""Pieces: the entities that hands can move or that have table friction, held as numpy columns."""

import math
import struct
from collections.abc import Collection

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._internals import internals
from shieldwall_server._manipulation.footprint import footprint_of
from shieldwall_server._manipulation.geometry import distance_to_shapes, square
from shieldwall_server._physics.bodies import Bodies, Indices, Mask, Numbers
from shieldwall_server._physics.chipmunk import Handle, address_of, handle_of
from shieldwall_server._physics.entity import Entity

GRAVITY = 9810.0  # mm/s², into the table
MAX_STEP_MM = 5.0  # how far a hand and a thin piece may approach each other in one substep
_STOPPED = 0.01  # mm/s
_ROUNDING = 1e-9  # mm/s; a speed that is left by rounding, and is not worth a force
_FEW = 5  # pieces
_COLUMNS = 15
_NO_ROWS: Indices = np.empty(0, np.intp)
_pack_columns = struct.Struct(f"{_COLUMNS}d").pack


class Piece:
    def __init__(self, entity: Entity, body: pymunk.Body) -> None:
        self.entity, self.state, self.body = entity, internals(entity), body
        self.flags = entity.pushable, entity.draggable
        self.shapes = entity.shapes
        self.row = 0
        self.gone = False
        self.footprint = footprint_of(entity.shapes)
        self.radius = self.footprint.radius
        self.is_grain = self.footprint.is_small and not entity.draggable  # its core stands for it
        self.update_mass()

    def update_mass(self) -> None:
        """Read the body's mass and moment. A body that is not dynamic has a mass of 0."""
        body, entity, core = self.body, self.entity, self.footprint.core
        self.mass = body.mass if body.body_type == body.DYNAMIC else 0.0
        self.can_turn = bool(self.mass) and math.isfinite(body.moment)
        self.gyration = math.sqrt(body.moment / self.mass) if self.can_turn else self.radius
        self.columns = _pack_columns(
            *(core.real, core.imag, *body.center_of_gravity),
            *(self.radius, self.mass, self.gyration, entity.table_friction),
            *(
                *map(bool, self.flags),
                address_of(body),
                self.footprint.area / 2 / (self.radius or 1),
            ),
            *(self.is_grain, self.can_turn, entity.layer),
        )


class Pieces:
    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        self.by_shape: dict[Handle, Piece] = {}
        self.rows: list[Piece] = []
        self.version = 0  # grows whenever the rows change
        self.new_grips = self.sampled_shapes = 0  # the outlines' work in this tick
        self._by_id: dict[int, Piece] = {}
        self._bodies = Bodies(space)
        self._stale = True
        self._shapes: tuple[Numbers, Indices] | None = None

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def track(self, entity: Entity) -> None:
        """Take note that an entity was added or removed, or that its body or its flags changed."""
        wanted = entity.alive and (entity.pushable or entity.draggable or entity.table_friction)
        if old := self._by_id.get(entity.id):
            self._stale = True
            same_body = old.body is entity.body and old.shapes == entity.shapes
            if wanted and same_body and old.flags == (entity.pushable, entity.draggable):
                old.update_mass()
                return
            del self._by_id[entity.id]
            old.gone = True
            for shape in old.shapes:
                self.by_shape.pop(handle_of(shape), None)
        if wanted and entity.body is not None:
            piece = self._by_id[entity.id] = Piece(entity, entity.body)
            self.by_shape.update(dict.fromkeys(map(handle_of, entity.shapes), piece))
            self._stale = True

    def update_layer(self, entity: Entity) -> None:
        if piece := self._by_id.get(entity.id):
            piece.update_mass()
            if not self._stale:
                self.layers[piece.row] = entity.layer

    def read(self) -> None:
        """Update the columns from the bodies. Call it at the start of a tick."""
        if self._stale:
            self._stale, self.rows = False, list(self._by_id.values())
            self.version += 1
            for row, piece in enumerate(self.rows):
                piece.row = row
            table = np.frombuffer(b"".join([piece.columns for piece in self.rows]))
            table = table.reshape(-1, _COLUMNS)
            self.cores, self.centres = to_complex(table[:, :2]), to_complex(table[:, 2:4])
            self.radii, self.masses, self.gyrations, self._frictions = table.T[4:8].copy()
            flags = (table[:, column] > 0 for column in (8, 9, 12, 13))
            self.pushable, self.draggable, self.grains, self.can_turn = flags
            self.layers, self._shapes = table[:, 14].copy(), None
            self._bodies.select([piece.body for piece in self.rows], table[:, 10])
            self.max_steps = (0.6 * table[:, 11]).clip(
                MAX_STEP_MM, 2 * MAX_STEP_MM
            )  # thicker pieces allow more
        self.places, self.angles, self.turns, self.velocities, self.spins = _columns(
            self._bodies.read()
        )
        self.new_grips = self.sampled_shapes = 0
        self.movable = self.pushable | self.draggable
        self.carried = np.zeros(len(self.rows), bool)  # exempt from table friction in this tick
        if absent := self._bodies.absent:
            self.movable[absent], self.carried[absent] = False, True

    @property
    def shapes(self) -> tuple[Numbers, Indices]:
        """All footprints' edges, and the index at which each row's begin, and then their count."""
        if self._shapes is None:
            edges = [np.empty((0, 6)), *(piece.footprint.edges for piece in self.rows)]
            self._shapes = np.concatenate(edges), np.cumsum([len(part) for part in edges])
        return self._shapes

    def near(self, points: Ring, reaches: Numbers) -> tuple[Indices, Indices]:
        """Find the movable pieces whose bounding circles are within reach of points.

        Return each pair's point index, in order, and its row.
        """
        indices, rows = _near(points, reaches, self.places, self.radii, self.movable)
        if self.masses[rows].all():
            return indices, rows
        for row in np.unique(rows[self.masses[rows] == 0]).tolist():
            if self.rows[row].body.body_type == pymunk.Body.DYNAMIC:  # the app has changed it since
                self.update_mass(self.rows[row])
        movable = self.masses[rows] > 0
        return indices[movable], rows[movable]

    def distances(self, rows: Indices, at: complex, reach: float) -> dict[Piece, float]:
        """Return the distance to those of these pieces that are within reach; inside, below 0."""
        found = _distances(rows, at, reach, self.places, self.turns, self.radii, *self.shapes)
        return {self.rows[int(row)]: distance for row, distance in found.tolist()}

    def clearance(
        self, rows: Indices, at: complex, reach: float, ignored: Collection[Piece]
    ) -> float:
        """Return the distance to the nearest pushable one of these pieces, or at most `reach`."""
        skipped = np.array([piece.row for piece in ignored], np.intp) if ignored else _NO_ROWS
        poses = self.places, self.turns, self.radii
        return _clearance(rows, skipped, self.pushable, at, reach, *poses, *self.shapes)

    def update_mass(self, piece: Piece) -> None:
        piece.update_mass()
        self.masses[piece.row], self.gyrations[piece.row] = piece.mass, piece.gyration
        self.can_turn[piece.row] = piece.can_turn

    def local(self, piece: Piece, point: complex) -> complex:
        """Transform a point from table coordinates to the piece's frame."""
        return (point - self.places.item(piece.row)) / self.turns.item(piece.row)

    def clamp_to_table(self, size: complex) -> None:
        """Move pieces that were squeezed into a wall back on to the table, and stop them."""
        lost = _clamp(self.places, self.centres, self.turns, self.masses, self.movable, size)
        if np.count_nonzero(lost):
            self.velocities[lost] = self.spins[lost] = 0
            states = np.zeros((len(lost), 6))
            states[:, :2], states[:, 2] = to_points(self.places), self.angles
            self._bodies.set_state(states, lost)

    def apply_friction(self, substep: float, top_speed: float) -> None:
        """Apply one tick of Coulomb friction, shared in proportion between sliding and spin.

        It acts as a force in the first substep, so that a gripped piece does not lag.
        """
        motion = self.velocities, self.spins, self.gyrations, self.masses
        rows, forces, left, stopped, too_fast = _friction(
            *motion, self._frictions, self.carried, substep, top_speed
        )
        for index in np.flatnonzero(left > top_speed).tolist() if too_fast else ():
            if self.rows[rows[index]].entity.gripped:  # it is not held to the top speed
                speed = left[index] + self._frictions[rows[index]] * (GRAVITY / TICK_RATE)
                forces[index] *= (speed - left[index]) / (speed - top_speed)
        # The forces stop a piece to within rounding. Among many, exact zeros wait until all rest.
        if stopped and not _FEW <= stopped < len(rows):
            self.set_motion(rows[left < 0], np.zeros(stopped, complex), np.zeros(stopped))
            rows, forces = rows[left >= 0], forces[left >= 0]
        elif stopped:
            sliding = np.abs(self.velocities[rows]) + np.abs(self.spins[rows]) > _ROUNDING
            rows, forces = rows[sliding], forces[sliding]
        self._bodies.add_forces(rows, forces)

    def set_motion(self, rows: Indices, velocities: Ring, spins: Numbers) -> None:
        self.velocities[rows], self.spins[rows] = velocities, spins
        motions = np.empty((len(rows), 3))
        motions[:, :2], motions[:, 2] = to_points(velocities), spins
        self._bodies.set_motion(rows, motions)


@compiled("(float64[:, ::1],)")
def _columns(states: Numbers) -> tuple[Ring, Numbers, Ring, Ring, Numbers]:
    """Return the bodies' places, angles, turns, velocities and spins."""
    pairs, numbers = np.empty((3, len(states)), np.complex128), np.empty((2, len(states)))
    for row in range(len(states)):
        angle = numbers[0, row] = states[row, 2]
        pairs[0, row] = complex(states[row, 0], states[row, 1])
        pairs[1, row] = complex(math.cos(angle), math.sin(angle)) if angle else 1
        pairs[2, row], numbers[1, row] = complex(states[row, 3], states[row, 4]), states[row, 5]
    return pairs[0], numbers[0], pairs[1], pairs[2], numbers[1]


@compiled("(complex128[::1], float64[::1], complex128[::1], float64[::1], boolean[::1])")
def _near(
    points: Ring, reaches: Numbers, places: Ring, radii: Numbers, movable: Mask
) -> tuple[Indices, Indices]:
    pairs, count = np.empty((2, len(points) * len(places)), np.intp), 0
    for index, point in enumerate(points):
        for row, place in enumerate(places):
            if square(place - point) < (radii[row] + reaches[index]) ** 2 and movable[row]:
                pairs[0, count], pairs[1, count], count = index, row, count + 1
    return pairs[0, :count], pairs[1, :count]


@compiled(
    "(intp[::1], complex128, float64, complex128[::1], complex128[::1], float64[::1],"
    " float64[:, ::1], intp[::1])"
)
def _distances(
    rows: Indices,
    at: complex,
    reach: float,
    places: Ring,
    turns: Ring,
    radii: Numbers,
    edges: Numbers,
    firsts: Indices,
) -> Numbers:
    found, count = np.empty((len(rows), 2)), 0
    for row in rows:
        if square(at - places[row]) < (radii[row] + reach) ** 2:
            local = (at - places[row]) * turns[row].conjugate()
            distance = distance_to_shapes(edges[firsts[row] : firsts[row + 1]], local)
            if distance < reach:
                found[count, 0], found[count, 1], count = row, distance, count + 1
    return found[:count]


@compiled(
    "(intp[::1], intp[::1], boolean[::1], complex128, float64, complex128[::1], complex128[::1],"
    " float64[::1], float64[:, ::1], intp[::1])"
)
def _clearance(
    rows: Indices,
    skipped: Indices,
    pushable: Mask,
    at: complex,
    reach: float,
    places: Ring,
    turns: Ring,
    radii: Numbers,
    edges: Numbers,
    firsts: Indices,
) -> float:
    for row in rows:
        within = square(at - places[row]) < (radii[row] + max(reach, 0.0)) ** 2
        if within and pushable[row] and row not in skipped:
            local = (at - places[row]) * turns[row].conjugate()
            reach = min(reach, distance_to_shapes(edges[firsts[row] : firsts[row + 1]], local))
    return reach


@compiled(
    "(complex128[::1], complex128[::1], complex128[::1], float64[::1], boolean[::1], complex128)"
)
def _clamp(
    places: Ring, centres: Ring, turns: Ring, masses: Numbers, movable: Mask, size: complex
) -> Mask:
    """Move the places of pieces whose centres are off the table on to it. Return which moved."""
    lost = np.empty(len(places), np.bool_)
    for row in range(len(places)):
        at = places[row] + centres[row] * turns[row]
        x, y = min(max(at.real, 1.0), size.real - 1), min(max(at.imag, 1.0), size.imag - 1)
        lost[row] = square(complex(x, y) - at) > 1 and masses[row] > 0 and movable[row]
        if lost[row]:
            places[row] += complex(x, y) - at
    return lost


@compiled(
    "(complex128[::1], float64[::1], float64[::1], float64[::1], float64[::1], boolean[::1],"
    " float64, float64)"
)
def _friction(
    velocities: Ring,
    spins: Numbers,
    gyrations: Numbers,
    masses: Numbers,
    frictions: Numbers,
    carried: Mask,
    substep: float,
    top_speed: float,
) -> tuple[Indices, Numbers, Numbers, int, bool]:
    """Return the rows that rub, the forces that slow them, and the speed that friction leaves.

    That speed is -1 for a piece that has almost stopped. The forces also hold all to `top_speed`.
    The last two results are how many have almost stopped, and whether any is too fast.
    """
    rows, count, stopped, too_fast = np.empty(len(spins), np.intp), 0, 0, False
    forces, left = np.empty((len(spins), 3)), np.empty(len(spins))
    for row, velocity in enumerate(velocities):
        speed = math.sqrt(square(velocity) + (spins[row] * gyrations[row]) ** 2)
        if speed > 0 and frictions[row] > 0 and masses[row] > 0 and not carried[row]:
            rows[count], slowing = row, frictions[row] * (GRAVITY / TICK_RATE)
            left[count] = -1.0 if speed < _STOPPED else max(speed - slowing, 0.0)
            stopped, too_fast = stopped + (speed < _STOPPED), too_fast or left[count] > top_speed
            drag = (min(max(left[count], 0.0), top_speed) / speed - 1) * masses[row] / substep
            forces[count, 0], forces[count, 1] = drag * velocity.real, drag * velocity.imag
            forces[count, 2], count = drag * spins[row] * gyrations[row] ** 2, count + 1
    return rows[:count], forces[:count], left[:count], stopped, too_fast
