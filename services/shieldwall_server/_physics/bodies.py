"""Reads and writes many pymunk bodies at once, some fifty times faster than a loop."""

import math
import weakref
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pymunk
import pymunk.batch

from shieldwall._protocol.frame import Points

Indices = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.float64]

_Fields = pymunk.batch.BodyFields
_MOTION = _Fields.VELOCITY | _Fields.ANGULAR_VELOCITY
_STATE = _Fields.POSITION | _Fields.ANGLE | _MOTION
_FORCES = _Fields.FORCE | _Fields.TORQUE
_ID_AND_STATE = _Fields.BODY_ID | _STATE
_LAST_ID = (~np.uintp(0)).tobytes()  # greater than every real id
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
        self._order: bytes | None = None  # the space's body ids, which change order as bodies sleep
        self._rows: Indices = np.empty(0, np.intp)
        self.present = np.empty(0, bool)  # which were in the space at the last read
        self._complete = True  # whether all were present

    def read(self) -> Points:
        self._last = self.read_space()
        return self._selected(self._last)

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
            self._write(_FORCES, everything, indices, everything[self._rows[indices]] + forces)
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

    def _selected(self, everything: Numbers) -> Numbers:
        if self._complete:
            return everything.take(self._rows, 0)
        rows = np.zeros((len(self._ids), everything.shape[1]))
        rows[self.present] = everything[self._rows[self.present]]
        return rows

    def _batch_is_faster(self, indices: Indices) -> bool:
        """Return whether to write in a batch. Never where bodies may sleep: it wakes them all."""
        many = (len(indices) - 4) * _BATCH_SPEEDUP > self._count
        return many and math.isinf(self._space.sleep_time_threshold)

    def _write(self, fields: _Fields, everything: Points, indices: Indices, values: Points) -> None:
        everything[self._rows[indices]] = values
        _written.set_float_buf(everything.ravel())
        pymunk.batch.set_space_bodies(self._space, fields, _written)

    def read_space(self, fields: _Fields = _ID_AND_STATE, width: int = 6) -> Points:
        """Return rows for all the space's bodies. They are valid until the next read."""
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, fields, self._read)
        if (order := bytes(self._read.int_buf())) != self._order:
            ids = np.frombuffer(order + _LAST_ID, np.uintp)
            ranks = ids.argsort()
            self._order, self._rows = order, ranks[ids[ranks].searchsorted(self._ids)]
            self.present, self._count = ids[self._rows] == self._ids, len(ids)
            self._complete = bool(np.count_nonzero(self.present) == len(self._ids))
        return np.frombuffer(self._read.float_buf()).reshape(-1, width)
