"""Pieces: the entities that answer to hands or rub on the table, as columns."""

import math

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._manipulation.footprint import footprint_of
from shieldwall_server._physics.bodies import Bodies, Indices, Numbers
from shieldwall_server._physics.entity import Entity

GRAVITY = 9810.0  # mm/s², into the table
STRIDE = 5.0  # mm that a hand and a thin piece may close by in one substep
_STOPPED = 0.01  # mm/s


class Piece:
    def __init__(self, entity: Entity, body: pymunk.Body) -> None:
        self.entity, self.body = entity, body
        self.answers = entity.pushable, entity.draggable
        self.row = 0
        self.gone = False
        self.footprint = footprint_of(entity.shapes)
        self.radius = self.footprint.radius
        self.weigh()

    def weigh(self) -> None:
        """A body that is not dynamic counts as having no mass."""
        body, entity, core = self.body, self.entity, self.footprint.core
        self.mass = body.mass if body.body_type == body.DYNAMIC else 0.0
        self.can_turn = bool(self.mass) and math.isfinite(body.moment)
        self.gyration = math.sqrt(body.moment / self.mass) if self.can_turn else self.radius
        self.numbers = (
            *(core.real, core.imag, *body.center_of_gravity),
            *(self.radius, self.mass, self.gyration, entity.table_friction),
            *(*self.answers, body.id, self.footprint.area / 2 / (self.radius or 1)),
        )


class Pieces:
    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        self.by_shape: dict[pymunk.Shape, Piece] = {}
        self.rows: list[Piece] = []
        self.edition = 0  # grows whenever the rows change
        self._by_id: dict[int, Piece] = {}
        self._bodies = Bodies(space)
        self._stale = True

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def note(self, entity: Entity) -> None:
        """It came, went, or changed how it answers."""
        wanted = entity.alive and (entity.pushable or entity.draggable or entity.table_friction)
        if old := self._by_id.get(entity.id):
            self._stale = True
            if wanted and old.answers == (entity.pushable, entity.draggable):
                old.weigh()
                return
            del self._by_id[entity.id]
            old.gone = True
            for shape in entity.shapes:
                self.by_shape.pop(shape, None)
        if wanted and entity.body is not None:
            piece = self._by_id[entity.id] = Piece(entity, entity.body)
            self.by_shape.update(dict.fromkeys(entity.shapes, piece))
            self._stale = True

    def read(self) -> None:
        """Bring the columns up to date, as a tick begins."""
        if self._stale:
            self._stale, self.rows = False, list(self._by_id.values())
            self.edition += 1
            for row, piece in enumerate(self.rows):
                piece.row = row
            table = np.array([piece.numbers for piece in self.rows], float).reshape(-1, 12)
            self.cores, self.centres = to_complex(table[:, :2]), to_complex(table[:, 2:4])
            self.radii, self.masses, self.gyrations, self._frictions = table.T[4:8].copy()
            self.pushable, self.draggable = table.T[8:10] > 0
            self._bodies.choose([piece.body for piece in self.rows], table[:, 10])
            self.strides = (0.6 * table[:, 11]).clip(STRIDE, 2 * STRIDE)  # by how thick each is
        state = self._bodies.read()
        self.places, self.angles = to_complex(state[:, :2]), state[:, 2]
        self.turns: Ring = np.exp(1j * self.angles)
        self.velocities, self.spins = to_complex(state[:, 3:5]), state[:, 5]
        self._handled = (self.pushable | self.draggable) & self._bodies.present
        self.carried = ~self._bodies.present  # those that the table does not rub in this tick

    def near(self, at: complex, reach: float) -> Indices:
        """The rows of those that hands can move and that may lie within reach."""
        return self.near_each(np.array([at]), np.array([reach]))[1]

    def near_each(self, points: Ring, reaches: Numbers) -> tuple[Indices, Indices]:
        """As `near`, for many points: each pair's index of the point, in order, and its row."""
        xs, ys = self.places.real - points.real[:, None], self.places.imag - points.imag[:, None]
        close = xs * xs + ys * ys < (self.radii + reaches[:, None]) ** 2
        indices, rows = np.nonzero(close & self._handled)
        if self.masses[rows].all():
            return indices, rows
        for row in np.unique(rows[self.masses[rows] == 0]).tolist():
            self.weigh(self.rows[row])  # its app may have set it free since
        movable = self.masses[rows] > 0
        return indices[movable], rows[movable]

    def weigh(self, piece: Piece) -> None:
        piece.weigh()
        self.masses[piece.row], self.gyrations[piece.row] = piece.mass, piece.gyration

    def local(self, piece: Piece, point: complex) -> complex:
        """A point of the table, in the piece's frame."""
        return (point - self.places.item(piece.row)) / self.turns.item(piece.row)

    def keep_within(self, size: complex) -> None:
        """Bring back what has been squeezed into a wall."""
        centres = self.places + self.centres * self.turns
        inside = centres.real.clip(1, size.real - 1) + 1j * centres.imag.clip(1, size.imag - 1)
        lost = (np.abs(inside - centres) > 1) & (self.masses > 0) & self._handled
        if len(rows := np.flatnonzero(lost)):
            self.places[rows] += (inside - centres)[rows]
            self.velocities[rows] = self.spins[rows] = 0
            states = np.zeros((len(rows), 6))
            states[:, :2], states[:, 2] = to_points(self.places[rows]), self.angles[rows]
            self._bodies.set_state(rows, states)

    def rub(self, substep: float, top_speed: float) -> None:
        """A tick of the table's friction, which takes from sliding and spin in proportion.

        It is a force in the first substep: what is held then loses no ground to it.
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
