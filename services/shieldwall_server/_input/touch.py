"""Touches: the fingers on the table, and their motion between frames."""

from collections import deque

from pymunk import Vec2d

from shieldwall._protocol.frame import MICE, AnyContact, Device, implied_device
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.vectors import vector
from shieldwall_server._internals import HasInternals

_DIRECTIONS_KEPT = 20
_ACTIVE_MM = 12.0


class TouchMotion:
    """A touch's position, which moves to the last reported one over the source's interval."""

    __slots__ = "_anchor", "_ticks_left", "at", "step", "target"

    def __init__(self, at: complex) -> None:
        self.at = self.target = self._anchor = at
        self.step = 0j  # in this tick
        self._ticks_left = 0

    def move_to(self, target: complex, ticks: int) -> bool:
        """Set the position to reach in `ticks`. Return whether it moved by more than jitter."""
        if target != self.target:
            self.target, self._ticks_left = target, ticks
        if active := abs(target - self._anchor) > _ACTIVE_MM:
            self._anchor = target
        return active

    def advance(self) -> None:
        if self._ticks_left > 1:
            self.step = (self.target - self.at) / self._ticks_left
            self.at += self.step
            self._ticks_left -= 1
        else:
            self.step, self.at = self.target - self.at, self.target


class Touch(HasInternals[TouchMotion]):
    """One finger, from its press to its lift."""

    def __init__(
        self, number: int, source: str, contact: AnyContact, size: Vec2d, device: Device = ""
    ) -> None:
        self.id = number
        self.source = source
        self.is_mouse = (device or implied_device(source)) in MICE
        self.pressed_at = Vec2d(contact.x * size.x, contact.y * size.y)
        self.size = contact.size * size.x  # its diameter; 0 if unknown
        self.angle = contact.angle  # where it points
        self.angles: deque[float] = deque(maxlen=_DIRECTIONS_KEPT)  # its last known directions
        self.shield: Shield | None = None  # its hand, or else a small disc of its own
        self.down = True
        self.cancelled = False  # whether it ended because its source timed out or restarted
        self._internals = TouchMotion(complex(*self.pressed_at))

    @property
    def position(self) -> Vec2d:
        return vector(self._internals.at)

    @property
    def velocity(self) -> Vec2d:
        """In mm/s, over this tick."""
        return vector(self._internals.step * TICK_RATE)
