"""Pieces: the entities that hands can move or that have table friction, held as numpy columns."""

import math

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._internals import internals
from shieldwall_server._manipulation.footprint import footprint_of
from shieldwall_server._physics.bodies import Bodies, Indices, Numbers
from shieldwall_server._physics.entity import Entity

GRAVITY = 9810.0  # mm/s², into the table
MAX_STEP_MM = 5.0  # how far a hand and a thin piece may approach each other in one substep
_STOPPED = 0.01  # mm/s


class Piece:
    def __init__(self, entity: Entity, body: pymunk.Body) -> None:
        self.entity, self.state, self.body = entity, internals(entity), body
        self.flags = entity.pushable, entity.draggable
        self.shapes = entity.shapes
        self.row = 0
        self.gone = False
        self.footprint = footprint_of(entity.shapes)
        self.radius = self.footprint.radius
        self.update_mass()

    def update_mass(self) -> None:
        """Read the body's mass and moment. A body that is not dynamic has a mass of 0."""
        body, entity, core = self.body, self.entity, self.footprint.core
        self.mass = body.mass if body.body_type == body.DYNAMIC else 0.0
        self.can_turn = bool(self.mass) and math.isfinite(body.moment)
        self.gyration = math.sqrt(body.moment / self.mass) if self.can_turn else self.radius
        self.columns = (
            *(core.real, core.imag, *body.center_of_gravity),
            *(self.radius, self.mass, self.gyration, entity.table_friction),
            *(*self.flags, body.id, self.footprint.area / 2 / (self.radius or 1)),
        )


class Pieces:
    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        self.by_shape: dict[pymunk.Shape, Piece] = {}
        self.rows: list[Piece] = []
        self.version = 0  # grows whenever the rows change
        self._by_id: dict[int, Piece] = {}
        self._bodies = Bodies(space)
        self._stale = True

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
                self.by_shape.pop(shape, None)
        if wanted and entity.body is not None:
            piece = self._by_id[entity.id] = Piece(entity, entity.body)
            self.by_shape.update(dict.fromkeys(entity.shapes, piece))
            self._stale = True

    def read(self) -> None:
        """Update the columns from the bodies. Call it at the start of a tick."""
        if self._stale:
            self._stale, self.rows = False, list(self._by_id.values())
            self.version += 1
            for row, piece in enumerate(self.rows):
                piece.row = row
            table = np.array([piece.columns for piece in self.rows], float).reshape(-1, 12)
            self.cores, self.centres = to_complex(table[:, :2]), to_complex(table[:, 2:4])
            self.radii, self.masses, self.gyrations, self._frictions = table.T[4:8].copy()
            self.pushable, self.draggable = table.T[8:10] > 0
            self._bodies.select([piece.body for piece in self.rows], table[:, 10])
            self.max_steps = (0.6 * table[:, 11]).clip(
                MAX_STEP_MM, 2 * MAX_STEP_MM
            )  # thicker pieces allow more
        state = self._bodies.read()
        self.places, self.angles = to_complex(state[:, :2]), state[:, 2]
        self.turns: Ring = np.exp(1j * self.angles)
        self.velocities, self.spins = to_complex(state[:, 3:5]), state[:, 5]
        self._movable = (self.pushable | self.draggable) & self._bodies.present
        self.carried = ~self._bodies.present  # exempt from table friction in this tick

    def near(self, at: complex, reach: float) -> Indices:
        """Return the rows of the movable pieces whose bounding circles are within reach."""
        return self.near_each(np.array([at]), np.array([reach]))[1]

    def near_each(self, points: Ring, reaches: Numbers) -> tuple[Indices, Indices]:
        """As `near` for many points. Return each pair's point index, in order, and its row."""
        xs, ys = self.places.real - points.real[:, None], self.places.imag - points.imag[:, None]
        close = xs * xs + ys * ys < (self.radii + reaches[:, None]) ** 2
        indices, rows = np.nonzero(close & self._movable)
        if self.masses[rows].all():
            return indices, rows
        for row in np.unique(rows[self.masses[rows] == 0]).tolist():
            self.update_mass(self.rows[row])  # the app may have made it dynamic since
        movable = self.masses[rows] > 0
        return indices[movable], rows[movable]

    def update_mass(self, piece: Piece) -> None:
        piece.update_mass()
        self.masses[piece.row], self.gyrations[piece.row] = piece.mass, piece.gyration

    def local(self, piece: Piece, point: complex) -> complex:
        """Transform a point from table coordinates to the piece's frame."""
        return (point - self.places.item(piece.row)) / self.turns.item(piece.row)

    def clamp_to_table(self, size: complex) -> None:
        """Move pieces that were squeezed into a wall back on to the table, and stop them."""
        centres = self.places + self.centres * self.turns
        inside = centres.real.clip(1, size.real - 1) + 1j * centres.imag.clip(1, size.imag - 1)
        lost = (np.abs(inside - centres) > 1) & (self.masses > 0) & self._movable
        if len(rows := np.flatnonzero(lost)):
            self.places[rows] += (inside - centres)[rows]
            self.velocities[rows] = self.spins[rows] = 0
            states = np.zeros((len(rows), 6))
            states[:, :2], states[:, 2] = to_points(self.places[rows]), self.angles[rows]
            self._bodies.set_state(rows, states)

    def apply_friction(self, substep: float, top_speed: float) -> None:
        """Apply one tick of Coulomb friction, shared in proportion between sliding and spin.

        It acts as a force in the first substep, so that a gripped piece does not lag.
        """
        speeds = np.hypot(np.abs(self.velocities), self.spins * self.gyrations)
        rubbing = (speeds > 0) & (self._frictions > 0) & (self.masses > 0) & ~self.carried
        if not rubbing.any():
            return
        if len(rows := np.flatnonzero(rubbing & (speeds < _STOPPED))):
            self.set_motion(rows, np.zeros(len(rows), complex), np.zeros(len(rows)))
        rows = np.flatnonzero(rubbing & (speeds >= _STOPPED))
        speeds = speeds[rows]
        left = (speeds - self._frictions[rows] * GRAVITY / TICK_RATE).clip(0)
        for index in np.flatnonzero(left > top_speed).tolist():
            if not self.rows[rows[index]].entity.gripped:
                left[index] = top_speed
        drag = (left / speeds - 1) * self.masses[rows] / substep
        torques = drag * self.spins[rows] * self.gyrations[rows] ** 2
        forces = np.column_stack([to_points(drag * self.velocities[rows]), torques])
        self._bodies.add_forces(rows, forces)

    def set_motion(self, rows: Indices, velocities: Ring, spins: Numbers) -> None:
        self.velocities[rows], self.spins[rows] = velocities, spins
        self._bodies.set_motion(rows, np.column_stack([to_points(velocities), spins]))
