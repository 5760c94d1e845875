"""Touches: the fingers on the table, as apps see them."""

import math
from collections import deque

import numpy as np
from pymunk import Vec2d

from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.record_table import Record, Row, layout
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch_table import DIRECTIONS_KEPT, TOUCH, TouchTable
from shieldwall_server._input.vectors import pair_to_vector
from shieldwall_server._internals import HasInternals, internals

_FIRST = layout(TOUCH, ["at", "target", "anchor"])
# Each reads a field of a row.
_at, _angle, _size, _step = (
    layout(TOUCH, [name]).unpack_from for name in ("at", "angle", "size", "step")
)


class TouchMotion(Row):
    """A touch's row in a `TouchTable`."""

    __slots__ = ("angles",)
    table: TouchTable

    def __init__(self, x: float, y: float) -> None:
        super().__init__(_FIRST.pack(x, y, x, y, x, y).ljust(TOUCH.itemsize, b"\0"))
        self.angles: deque[float] | None = None  # until an app asks for them

    @property
    def at(self) -> complex:
        return complex(*_at(self.data, self.offset))

    @property
    def step(self) -> complex:
        return complex(*_step(self.data, self.offset))

    @property
    def record(self) -> Record:
        """Its fields, by name. This is the slow way, which can also write them."""
        return np.frombuffer(self.data, TOUCH, 1, self.offset)[0]


class Touch(HasInternals[TouchMotion]):
    """One finger, from its press to its lift."""

    def __init__(self, number: int, source: str, x: float, y: float, is_mouse: bool) -> None:
        self.id = number
        self.source = source
        self.is_mouse = is_mouse
        self.pressed_at = pair_to_vector((x, y))
        self.shield: Shield | None = None  # its hand, or else a small disc of its own
        self.down = True
        self.cancelled = False  # whether it ended because its source timed out or restarted
        self._internals = TouchMotion(x, y)

    @property
    def position(self) -> Vec2d:
        motion = self._internals
        return pair_to_vector(_at(motion.data, motion.offset))

    @property
    def velocity(self) -> Vec2d:
        """In mm/s, over this tick."""
        x, y = _step(self._internals.data, self._internals.offset)
        return pair_to_vector((x * TICK_RATE, y * TICK_RATE))

    @property
    def size(self) -> float:
        """Its diameter; 0 if unknown."""
        return float(_size(self._internals.data, self._internals.offset)[0])

    @size.setter
    def size(self, size: float) -> None:
        self._internals.record["size"] = size

    @property
    def angle(self) -> float | None:
        """Where it points, if the source can tell."""
        (angle,) = _angle(self._internals.data, self._internals.offset)
        return None if math.isnan(angle) else float(angle)

    @angle.setter
    def angle(self, angle: float | None) -> None:
        self._internals.record["angle"] = math.nan if angle is None else angle

    @property
    def angles(self) -> deque[float]:
        """Its last known directions, oldest first. The same object is kept up to date."""
        if (angles := self._internals.angles) is None:
            record = self._internals.record
            seen, ring = int(record["directions_seen"]), record["directions"].tolist()
            kept = range(max(seen - DIRECTIONS_KEPT, 0), seen)
            angles = self.angles = deque([ring[n % DIRECTIONS_KEPT] for n in kept], DIRECTIONS_KEPT)
        return angles

    @angles.setter
    def angles(self, angles: deque[float]) -> None:
        motion = self._internals
        motion.angles = motion.table.histories[motion.row] = angles


def touch_table(touches: list[Touch]) -> TouchTable:
    """Move the touches to a new table, in this order."""
    motions = [*map(internals, touches)]
    table = TouchTable(motions)
    table.histories = {each.row: each.angles for each in motions if each.angles is not None}
    return table


def lift(touch: Touch, cancelled: bool) -> None:
    record = internals(touch).record
    record["at"], touch.down, touch.cancelled = record["target"], False, cancelled
