"""Reads and writes many pymunk bodies at once, some fifty times faster than a loop."""

from typing import Any

import numpy as np
import numpy.typing as npt
import pymunk
import pymunk.batch

from shieldwall._frame import Points
from shieldwall._motion import Ring, to_points

Indices = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.float64]

_Fields = pymunk.batch.BodyFields
_MOTION = _Fields.VELOCITY | _Fields.ANGULAR_VELOCITY
_STATE = _Fields.BODY_ID | _Fields.POSITION | _Fields.ANGLE | _MOTION


class Bodies:
    """A chosen few of a space's bodies."""

    def __init__(self, space: pymunk.Space) -> None:
        self._space = space
        self._read, self._written = pymunk.batch.Buffer(), pymunk.batch.Buffer()
        self.choose(np.empty(0, np.uintp))

    def choose(self, ids: npt.NDArray[Any]) -> None:
        self._ids = ids.astype(np.uintp)
        self._order: bytes | None = None  # of the space's bodies, which come, go and sleep
        self._rows: Indices = np.empty(0, np.intp)
        self.present = np.empty(0, bool)  # at the last read; an app may take one from the space

    def read(self) -> Points:
        """A row each: x, y, angle, the velocity's x and y, spin."""
        everything = self._all()
        if self.present.all():
            return everything[self._rows]
        state = np.zeros((len(self._ids), 6))
        state[self.present] = everything[self._rows[self.present]]
        return state

    def set_motion(self, chosen: Indices, motion: Points) -> None:
        """Rows of velocity and spin. It wakes every body in the space."""
        self._write(_MOTION, [3, 4, 5], chosen, motion)

    def set_paths(self, chosen: Indices, places: Ring, velocities: Ring) -> None:
        """It wakes every body in the space."""
        values = np.column_stack([to_points(places), to_points(velocities)])
        self._write(_Fields.POSITION | _Fields.VELOCITY, [0, 1, 3, 4], chosen, values)

    def add_forces(self, chosen: Indices, forces: Points) -> None:
        """Rows of force and torque. It wakes every body in the space."""
        fields = _Fields.FORCE | _Fields.TORQUE
        self._all()
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, fields, self._read)
        everything = np.frombuffer(self._read.float_buf()).reshape(-1, 3).copy()
        everything[self._rows[chosen]] += forces
        self._send(fields, everything)

    def _write(self, fields: _Fields, columns: list[int], chosen: Indices, values: Points) -> None:
        everything = np.ascontiguousarray(self._all()[:, columns])
        everything[self._rows[chosen]] = values
        self._send(fields, everything)

    def _send(self, fields: _Fields, everything: Points) -> None:
        self._written.set_float_buf(everything.ravel())
        pymunk.batch.set_space_bodies(self._space, fields, self._written)

    def _all(self) -> Points:
        self._read.clear()
        pymunk.batch.get_space_bodies(self._space, _STATE, self._read)
        if (order := bytes(self._read.int_buf())) != self._order:
            ids = np.append(np.frombuffer(order, np.uintp), ~np.uintp(0))
            ranks = ids.argsort()
            self._order, self._rows = order, ranks[ids[ranks].searchsorted(self._ids)]
            self.present = ids[self._rows] == self._ids
        return np.frombuffer(self._read.float_buf()).reshape(-1, 6)
