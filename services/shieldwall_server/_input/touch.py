"""A contact, as the world sees it."""

from collections import deque

from pymunk import Vec2d

from shieldwall._protocol.frame import MICE, Contact, Device, implied_device
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._input.shield import Shield

_DIRECTIONS_KEPT = 20
_STIRRED_MM = 12.0


class Touch:
    """One finger, from its press to its lift."""

    def __init__(
        self, number: int, source: str, contact: Contact, size: Vec2d, device: Device = ""
    ) -> None:
        self.id = number
        self.source = source
        self.is_mouse = (device or implied_device(source)) in MICE
        self.pressed_at = Vec2d(contact.x * size.x, contact.y * size.y)
        self.size = 0.0  # its diameter; 0 if unknown
        self.angle: float | None = None  # where it points
        self.angles: deque[float] = deque(maxlen=_DIRECTIONS_KEPT)  # its last known directions
        self.shield: Shield | None = None  # its hand, or else a small disc of its own
        self.down = True
        self.cancelled = False  # it ended because its source fell silent or restarted
        self._width, self._height = size
        self._at = self._target = self._anchor = complex(*self.pressed_at)
        self._step = 0j
        self._ticks_left = 0
        self._report(contact, 1)

    @property
    def position(self) -> Vec2d:
        return Vec2d(self._at.real, self._at.imag)

    @property
    def velocity(self) -> Vec2d:
        """mm/s, over this tick."""
        return Vec2d(self._step.real * TICK_RATE, self._step.imag * TICK_RATE)

    def _report(self, contact: Contact, ticks: int) -> bool:
        """Head for where the source now has it. True if that is more than a tremble."""
        target = complex(contact.x * self._width, contact.y * self._height)
        if target != self._target:
            self._target, self._ticks_left = target, ticks
        self.size = contact.size * self._width
        self.angle = contact.angle
        if contact.angle is not None:
            self.angles.append(contact.angle)
        if stirred := abs(target - self._anchor) > _STIRRED_MM:
            self._anchor = target
        return stirred

    def _advance(self) -> None:
        if self._ticks_left > 1:
            self._step = (self._target - self._at) / self._ticks_left
            self._at += self._step
            self._ticks_left -= 1
        else:
            self._step, self._at = self._target - self._at, self._target

    def _lift(self, cancelled: bool) -> None:
        self._at, self.down, self.cancelled = self._target, False, cancelled
