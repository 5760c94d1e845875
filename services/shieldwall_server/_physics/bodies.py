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
_NAMED_STATE = _Fields.BODY_ID | _STATE
_NAMED_COURSE = _Fields.BODY_ID | _Fields.POSITION | _Fields.VELOCITY
_LAST_ID = (~np.uintp(0)).tobytes()  # above every real one
_BATCH_WORTH = 25  # bodies that a batch writes in the time that a loop takes for one


_written = pymunk.batch.Buffer()  # it only ever points at the array that is being written
_spare_buffers: list[pymunk.batch.Buffer] = []


def buffer_for(owner: object) -> pymunk.batch.Buffer:
    """pymunk 6.9 never frees a buffer's memory, so each is handed on when its owner is gone."""
    buffer = _spare_buffers.pop() if _spare_buffers else pymunk.batch.Buffer()
    weakref.finalize(owner, _spare_buffers.append, buffer)
    return buffer


class Bodies:
    """A chosen few of a space's bodies. A state is x, y, angle, the velocity's x and y, spin."""

    def __init__(self, space: pymunk.Space) -> None:
        self._space = space
        self._read = buffer_for(self)
        self._count = 0  # of the space's bodies, at the last read
        self.choose([])

    def choose(self, bodies: Sequence[pymunk.Body], ids: npt.ArrayLike | None = None) -> None:
        """With their ids, if those are at hand. Only reading needs no more than the ids."""
        self._bodies = bodies
        self._ids = np.asarray([body.id for body in bodies] if ids is None else ids, np.uintp)
        self._order: bytes | None = None  # of the space's bodies, which come, go and sleep
        self._rows: Indices = np.empty(0, np.intp)
        self.present = np.empty(0, bool)  # at the last read; an app may take one from the space
        self._complete = True  # whether all were present

    def read(self) -> Points:
        return self._chosen(self._all())

    def read_space(self) -> Points:
        """The states of all its bodies, chosen or not, valid until the next read."""
        return self._all()

    def read_courses(self) -> Numbers:
        """Rows of position and velocity."""
        return self._chosen(self._all(_NAMED_COURSE, 4))

    def set_state(self, chosen: Indices, states: Points) -> None:
        if self._suits_batch(chosen):
            self._write(_STATE, self._all().copy(), chosen, states)
            return
        for row, (x, y, angle, *velocity, spin) in zip(
            chosen.tolist(), states.tolist(), strict=True
        ):
            body = self._bodies[row]
            body.angle, body.position = angle, (x, y)
            body.velocity, body.angular_velocity = tuple(velocity), spin

    def set_motion(self, chosen: Indices, motion: Points) -> None:
        """Rows of velocity and spin."""
        if self._suits_batch(chosen):
            self._write(_MOTION, self._all()[:, 3:].copy(), chosen, motion)
            return
        for row, (x, y, spin) in zip(chosen.tolist(), motion.tolist(), strict=True):
            body = self._bodies[row]
            body.velocity, body.angular_velocity = (x, y), spin

    def add_forces(self, chosen: Indices, forces: Points) -> None:
        """Rows of force and torque. A body that sleeps is left asleep."""
        if self._suits_batch(chosen):
            everything = self._all(_Fields.BODY_ID | _FORCES, 3).copy()
            self._write(_FORCES, everything, chosen, everything[self._rows[chosen]] + forces)
            return
        for row, (x, y, torque) in zip(chosen.tolist(), forces.tolist(), strict=True):
            if not (body := self._bodies[row]).is_sleeping:
                body.force += x, y
                body.torque += torque

    def _chosen(self, everything: Numbers) -> Numbers:
        if self._complete:
            return everything.take(self._rows, 0)
        rows = np.zeros((len(self._ids), everything.shape[1]))
        rows[self.present] = everything[self._rows[self.present]]
        return rows

    def _suits_batch(self, chosen: Indices) -> bool:
        """A batch writes every body in the space, so it would wake those that an app lets sleep."""
        many = (len(chosen) - 4) * _BATCH_WORTH > self._count
        return many and math.isinf(self._space.sleep_time_threshold)

    def _write(self, fields: _Fields, everything: Points, chosen: Indices, values: Points) -> None:
        everything[self._rows[chosen]] = values
        _written.set_float_buf(everything.ravel())
        pymunk.batch.set_space_bodies(self._space, fields, _written)

    def _all(self, fields: _Fields = _NAMED_STATE, width: int = 6) -> Points:
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, fields, self._read)
        if (order := bytes(self._read.int_buf())) != self._order:
            ids = np.frombuffer(order + _LAST_ID, np.uintp)
            ranks = ids.argsort()
            self._order, self._rows = order, ranks[ids[ranks].searchsorted(self._ids)]
            self.present, self._count = ids[self._rows] == self._ids, len(ids)
            self._complete = bool(np.count_nonzero(self.present) == len(self._ids))
        return np.frombuffer(self._read.float_buf()).reshape(-1, width)
