"""Reads and writes many pymunk bodies at once, some fifty times faster than a loop."""

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pymunk
import pymunk.batch

from shieldwall._protocol.frame import Points
from shieldwall_server._physics.chipmunk import Addresses, address_of, transfer

Indices = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.float64]

_Fields = pymunk.batch.BodyFields
POSE = (_Fields.POSITION | _Fields.ANGLE).value
_MOTION = (_Fields.VELOCITY | _Fields.ANGULAR_VELOCITY).value
STATE = POSE | _MOTION
FORCES = (_Fields.FORCE | _Fields.TORQUE).value


def state_of(space: pymunk.Space) -> bytes:
    """Return the exact state of all of a space's bodies."""
    buffer = _spare_buffers.pop() if _spare_buffers else pymunk.batch.Buffer()
    buffer.clear()
    pymunk.batch.get_space_bodies(space, _Fields(STATE), buffer)
    state = bytes(buffer.float_buf())
    _spare_buffers.append(buffer)
    return state


_spare_buffers: list[pymunk.batch.Buffer] = []  # pymunk 6.9 never frees a buffer's memory


class Bodies:
    """A selection of a space's bodies. A state is the row x, y, angle, vx, vy, spin."""

    def __init__(self, space: pymunk.Space) -> None:
        self._space = space
        self.select([])

    def select(self, bodies: Sequence[pymunk.Body], addresses: npt.ArrayLike | None = None) -> None:
        """Select bodies. Passing their `addresses` saves looking them up."""
        self._bodies = tuple(bodies)  # keeps the addresses valid
        known = list(map(address_of, bodies)) if addresses is None else addresses
        self._addresses: Addresses = np.array(known, np.uintp)
        self._absent = 0

    @property
    def absent(self) -> list[int]:
        """The indices of those that were not in the space at the last read."""
        return [n for n, body in enumerate(self._bodies) if not body.space] if self._absent else []

    def read(self) -> Points:
        states = np.empty((len(self._addresses), 6))
        self._absent = transfer(self._addresses, STATE, states, False)
        return states

    def set_state(self, states: Points, chosen: Mask | None = None) -> None:
        """Set the states of all, or of the chosen ones. `states` has a row for each of all."""
        addresses = self._addresses if chosen is None else self._addresses * chosen
        _write(addresses, STATE, states, 6)

    def set_motion(self, indices: Indices, motions: Points) -> None:
        """Set velocities from the rows vx, vy, spin."""
        _write(self._addresses[indices], _MOTION, motions, 3)

    def add_forces(self, indices: Indices, forces: Points) -> None:
        """Add forces from the rows fx, fy, torque. A sleeping body is left asleep."""
        addresses = self._addresses[indices]
        if math.isfinite(self._space.sleep_time_threshold):
            addresses[[self._bodies[index].is_sleeping for index in indices.tolist()]] = 0
        if forces[:, 2].any():
            _add(addresses, FORCES, forces)
        else:  # each field that is set walks all of a body's contacts
            _add(addresses, _Fields.FORCE.value, forces[:, :2])


def _add(addresses: Addresses, fields: int, amounts: Points) -> None:
    rows = np.zeros((len(addresses), amounts.shape[1]))
    transfer(addresses, fields, rows, False)
    rows += amounts
    transfer(addresses, fields, rows, True)


def _write(addresses: Addresses, fields: int, rows: Points, width: int) -> None:
    if rows.shape != (len(addresses), width):
        raise ValueError(f"{len(addresses)} bodies cannot take values of the shape {rows.shape}")
    transfer(addresses, fields, rows, True)
