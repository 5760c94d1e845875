"""A mouse and a keyboard as a source: a finger, a hand, and objects to put down."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from shieldwall._base.clock import wall_clock
from shieldwall._geometry.silhouettes import Silhouette, mug, open_hand, ruler
from shieldwall._protocol.frame import MAX_KEYS, Contact, Frame

_MAX_OBJECTS = 12
_MAX_PINNED = 9
_PIN_KEYS = {"lctrl", "rctrl", "lalt", "ralt", "loption", "roption"}
_PICK_MM, _UNPIN_MM = 45.0, 15.0
_KEY_SPIN = 3.0  # radians per second
_WHEEL_STEP = math.radians(12)
_MAX_CLICKS = 3  # of the wheel that wait to be sent
_OBJECTS: dict[str, Callable[[], Silhouette]] = {"r": ruler, "m": mug}


@dataclass
class _Object:
    id: int
    shape: Silhouette
    at: complex
    angle: float


class Mouse:
    """Turns mouse and key events into frames. It does not depend on a window."""

    def __init__(self) -> None:
        self.at = 0j  # mm
        self.table = (1.0, 1.0)
        self._name, self._start = f"mouse-{os.getpid()}", time.time_ns()
        self._ids, self._seq = count(1), count()
        self._finger: int | None = None
        self._pinned: dict[int, complex] = {}
        self._hand: _Object | None = None
        self._objects: list[_Object] = []
        self._keys: list[str] = []
        self._clicks = 0.0  # of the wheel, during a drag; a touchpad gives fractions
        self._wheel_key: tuple[str, ...] = ()  # in the last frame
        self._carried: tuple[str, _Object] | None = None  # an object follows while its key is held

    def move(self, at: complex) -> None:
        self.at = at
        for held in self._held_objects:
            held.at = at

    def set_finger(self, down: bool) -> None:
        """Press or lift the finger. Lifted with Ctrl or Alt, it stays until the next click."""
        if down:
            under = [n for n, at in self._pinned.items() if abs(at - self.at) < _UNPIN_MM]
            self._finger = under[0] if under else next(self._ids)
            self._pinned.pop(self._finger, None)
            return
        pins = _PIN_KEYS & set(self._keys) and len(self._pinned) < _MAX_PINNED
        if pins and self._finger is not None:
            self._pinned[self._finger] = self.at
        self._finger = None

    def set_hand(self, down: bool) -> None:
        # The hand reaches in from the nearer long side, as a person's would.
        facing = math.pi / 2 if self.at.imag < self.table[1] / 2 else -math.pi / 2
        self._hand = _Object(next(self._ids), open_hand(), self.at, facing) if down else None

    def scroll(self, clicks: float) -> None:
        """Turn a hand or an object. During a drag, send the clicks to the app as keys instead."""
        if self._finger is None or self._held_objects:
            self._rotate(-clicks * _WHEEL_STEP)
        else:
            self._clicks = min(max(self._clicks + clicks, -_MAX_CLICKS), _MAX_CLICKS)

    def press(self, key: str) -> None:
        if key in self._keys:
            return
        self._keys = [*self._keys, key][-MAX_KEYS:]
        if key == "s":
            self.set_hand(True)
        elif key == "c":
            self._objects, self._carried, self._pinned = [], None, {}
        elif key in _OBJECTS:
            held = _Object(next(self._ids), _OBJECTS[key](), self.at, 0.0)
            self._objects, self._carried = [*self._objects, held][-_MAX_OBJECTS:], (key, held)

    def release(self, key: str) -> None:
        self._keys = [held for held in self._keys if held != key]
        if key == "s":
            self.set_hand(False)
        if self._carried and self._carried[0] == key:
            self._carried = None

    def release_all(self) -> None:
        """Release all buttons and keys. A window without the focus gets no release events."""
        self._finger, self._hand, self._carried, self._keys = None, None, None, []

    def advance(self, seconds: float) -> None:
        self._rotate((("e" in self._keys) - ("q" in self._keys)) * _KEY_SPIN * seconds)

    def frame(self, pause: bool = False) -> Frame:
        fingers = self._pinned | ({} if self._finger is None else {self._finger: self.at})
        width, height = self.table
        contacts = tuple(Contact(n, at.real / width, at.imag / height) for n, at in fingers.items())
        shields = tuple(
            held.shape.placed(held.at, held.angle).shield(held.id, self.table)
            for held in (*self._objects, self._hand)
            if held
        )
        header = self._name, self._start, next(self._seq), wall_clock()
        keys = (*self._keys, *self._next_wheel_key())[-MAX_KEYS:]
        return Frame(*header, "person", contacts, shields, keys, device="mouse", pause=pause)

    def _next_wheel_key(self) -> tuple[str, ...]:
        """Hold a key for one frame for each click, and release it for one frame in between."""
        if self._wheel_key or abs(self._clicks) < 1:
            self._wheel_key = ()
        else:
            self._wheel_key = ("wheel_up" if self._clicks > 0 else "wheel_down",)
            self._clicks -= math.copysign(1, self._clicks)
        return self._wheel_key

    @property
    def _held_objects(self) -> list[_Object]:
        return [held for held in (self._hand, self._carried and self._carried[1]) if held]

    def _rotate(self, angle: float) -> None:
        """Rotate what is being held, or else the object under the pointer."""
        under = [held for held in self._objects if abs(held.at - self.at) < _PICK_MM]
        for held in self._held_objects or under[-1:]:
            held.angle += angle
