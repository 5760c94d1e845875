"""Reads and writes many pymunk bodies at once, some fifty times faster than a loop."""

import math
import weakref
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pymunk
import pymunk.batch

from shieldwall._protocol.frame import Points
from shieldwall_server._compiled import compiled

Indices = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.float64]

_Fields = pymunk.batch.BodyFields
_MOTION = _Fields.VELOCITY | _Fields.ANGULAR_VELOCITY
_STATE = _Fields.POSITION | _Fields.ANGLE | _MOTION
_FORCES = _Fields.FORCE | _Fields.TORQUE
_ID_AND_STATE = _Fields.BODY_ID | _STATE
_BATCH_SPEEDUP = 25  # bodies that a batch writes in the time that a loop takes for one


_written = pymunk.batch.Buffer()  # points at the array that is being written, and owns no memory
_spare_buffers: list[pymunk.batch.Buffer] = []


def buffer_for(owner: object) -> pymunk.batch.Buffer:
    """Return a buffer from a pool, because pymunk 6.9 never frees a buffer's memory."""
    buffer = _spare_buffers.pop() if _spare_buffers else pymunk.batch.Buffer()
    weakref.finalize(owner, _spare_buffers.append, buffer)
    return buffer


class Bodies:
    """A selection of a space's bodies. A state is the row x, y, angle, vx, vy, spin."""

    def __init__(self, space: pymunk.Space) -> None:
        self._space = space
        self._read = buffer_for(self)
        self._count = 0  # of the space's bodies, at the last read
        self.select([])

    def select(self, bodies: Sequence[pymunk.Body], ids: npt.ArrayLike | None = None) -> None:
        """Select bodies. Passing `ids` saves looking them up; for reading, `ids` alone will do."""
        self._bodies = bodies
        self._ids = np.asarray([body.id for body in bodies] if ids is None else ids, np.uintp)
        self.rows: Indices = np.empty(len(self._ids), np.intp)  # in the space's order; -1 if absent

    @property
    def present(self) -> Mask:
        """Which were in the space at the last read."""
        return self.rows >= 0

    def read(self) -> Points:
        """Return their states. That of a body that is not in the space is zero."""
        self._last, states = self.read_space(), np.empty((len(self._ids), 6))
        _gather(self._last, self.rows, states)
        return states

    def set_state(self, indices: Indices, states: Points, just_read: bool = False) -> None:
        """Set states. `just_read` promises that no body has changed since the last `read`."""
        if self._batch_is_faster(indices):
            self._write(_STATE, self._last if just_read else self.read_space(), indices, states)
            return
        for row, (x, y, angle, *velocity, spin) in zip(
            indices.tolist(), states.tolist(), strict=True
        ):
            body = self._bodies[row]
            body.angle, body.position = angle, (x, y)
            body.velocity, body.angular_velocity = tuple(velocity), spin

    def set_motion(self, indices: Indices, motion: Points) -> None:
        """Set velocities from the rows vx, vy, spin."""
        if self._batch_is_faster(indices):
            self._write(_MOTION, self.read_space()[:, 3:].copy(), indices, motion)
            return
        for row, (x, y, spin) in zip(indices.tolist(), motion.tolist(), strict=True):
            body = self._bodies[row]
            body.velocity, body.angular_velocity = (x, y), spin

    def add_forces(self, indices: Indices, forces: Points) -> None:
        """Add forces from the rows fx, fy, torque. A sleeping body is left asleep."""
        if self._batch_is_faster(indices):
            everything = self.read_space(_Fields.BODY_ID | _FORCES, 3).copy()
            self._write(_FORCES, everything, indices, everything[self.rows[indices]] + forces)
            return
        for row, (x, y, torque) in zip(indices.tolist(), forces.tolist(), strict=True):
            if not (body := self._bodies[row]).is_sleeping:
                body.force += x, y
                body.torque += torque

    def any_force(self) -> bool:
        """Return whether a force or torque waits on any of the space's bodies."""
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, _FORCES, self._read)
        return bool(np.count_nonzero(np.frombuffer(self._read.float_buf())))

    def _batch_is_faster(self, indices: Indices) -> bool:
        """Return whether to write in a batch. Never where bodies may sleep: it wakes them all."""
        many = (len(indices) - 4) * _BATCH_SPEEDUP > self._count
        return many and math.isinf(self._space.sleep_time_threshold)

    def _write(self, fields: _Fields, everything: Points, indices: Indices, values: Points) -> None:
        everything[self.rows[indices]] = values
        _written.set_float_buf(everything.ravel())
        pymunk.batch.set_space_bodies(self._space, fields, _written)

    def read_space(self, fields: _Fields = _ID_AND_STATE, width: int = 6) -> Points:
        """Return rows for all the space's bodies. They are valid until the next read."""
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, fields, self._read)
        ids = np.frombuffer(self._read.int_buf(), np.uintp)
        self._count = len(ids)
        _find_rows(ids, self._ids, self.rows)
        return np.ndarray((len(ids), width), float, self._read.float_buf())


@compiled("(uintp[::1], uintp[::1], intp[::1])")
def _find_rows(ids: npt.NDArray[np.uintp], wanted: npt.NDArray[np.uintp], rows: Indices) -> None:
    """Write the index of each wanted id to `rows`, or -1, by hashing with linear probing."""
    size = 2 * len(ids) + 1
    slots = np.empty(size + len(ids), np.intp)
    for slot in range(len(slots)):
        slots[slot] = -1
    for row in range(len(ids)):
        slot = _first_slot(ids[row], size)
        while slots[slot] >= 0:
            slot += 1
        slots[slot] = row
    for index in range(len(wanted)):
        slot = _first_slot(wanted[index], size)
        while slots[slot] >= 0 and ids[slots[slot]] != wanted[index]:
            slot += 1
        rows[index] = slots[slot]


@compiled()
def _first_slot(key: int, size: int) -> int:
    """Return a number from 0 to `size` - 1, by Fibonacci hashing."""
    return int((np.intp(key) * 2654435769 & 0xFFFFFFFF) * size >> 32)


@compiled("(float64[:, ::1], intp[::1], float64[:, ::1])")
def _gather(everything: Points, rows: Indices, states: Points) -> None:
    for index in range(len(rows)):
        for column in range(6):
            states[index, column] = everything[rows[index], column] if rows[index] >= 0 else 0.0
