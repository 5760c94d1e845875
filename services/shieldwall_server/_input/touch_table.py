"""The motion of one source's touches between its frames: a record for each, and compiled loops.

Points and vectors are complex numbers, x + iy, in mm.
"""

import math
import struct
from collections import deque
from collections.abc import Sequence

import numba
import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.frame import AnyContact, Points
from shieldwall_server._compiled import compiled
from shieldwall_server._input.record_table import Records, RecordTable, Row
from shieldwall_server._input.rings import length

DIRECTIONS_KEPT = 20
_ACTIVE_MM = 12.0

TOUCH = np.dtype(
    [
        ("at", "c16"),  # which moves to the target over the source's interval
        ("angle", "f8"),  # NaN if unknown
        ("size", "f8"),
        ("step", "c16"),  # in this tick
        ("target", "c16"),  # as last reported
        ("anchor", "c16"),  # where it was when it last counted as moved
        ("ticks_left", "i8"),
        ("directions_seen", "i8"),
        ("directions", "f8", DIRECTIONS_KEPT),  # a ring buffer of its known angles
    ]
)
_TOUCHES = numba.from_dtype(TOUCH)[::1]


class TouchTable(RecordTable):
    """The rows are a frame's contacts."""

    def __init__(self, members: Sequence[Row] = ()) -> None:
        super().__init__(TOUCH, members)
        self.drawn: Points = self.rows.view(float).reshape(-1, TOUCH.itemsize // 8)[:, :3]
        self.histories: dict[int, deque[float]] = {}  # by row: the angles that apps hold

    def report(self, contacts: Sequence[AnyContact], size: tuple[float, float], ticks: int) -> bool:
        """Set the places to reach in `ticks`. Return whether any has moved by more than jitter."""
        numbers: list[float] = []
        for contact in contacts:
            angle = contact.angle
            numbers += contact.x, contact.y, contact.size, math.nan if angle is None else angle
        for row, angles in self.histories.items():
            if (angle := contacts[row].angle) is not None:
                angles.append(angle)
        packed = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))
        return _report(self.rows, packed, complex(*size), ticks)

    def advance(self) -> None:
        _advance(self.rows)

    def targets(self, rows: list[int]) -> Ring:
        targets: Ring = self.rows["target"].take(rows)
        return targets


@compiled((_TOUCHES, numba.types.Array(numba.float64, 1, "C", True), numba.complex128, numba.intp))
def _report(touches: Records, numbers: Points, size: complex, ticks: int) -> bool:
    """`numbers` has each contact's x, y, size and angle."""
    active = False
    for row in range(len(touches)):
        touch = touches[row]
        target = complex(numbers[4 * row] * size.real, numbers[4 * row + 1] * size.imag)
        touch.size, touch.angle = numbers[4 * row + 2] * size.real, numbers[4 * row + 3]
        if target != touch.target:
            touch.target, touch.ticks_left = target, ticks
        if length(target - touch.anchor) > _ACTIVE_MM:
            touch.anchor, active = target, True
        if not math.isnan(touch.angle):
            touch.directions[touch.directions_seen % DIRECTIONS_KEPT] = touch.angle
            touch.directions_seen += 1
    return active


@compiled((_TOUCHES,))
def _advance(touches: Records) -> None:
    for touch in touches:
        way = touch.target - touch.at
        if touch.ticks_left > 1:
            touch.step = complex(way.real / touch.ticks_left, way.imag / touch.ticks_left)
            touch.at += touch.step
            touch.ticks_left -= 1
        else:
            touch.step, touch.at = way, touch.target
