"""A touchscreen as a source. Many people use it at once, so it is separate from the mouse."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from shieldwall._base.clock import wall_clock
from shieldwall._geometry.spans import with_spanning_shields
from shieldwall._protocol.frame import Contact, Frame
from shieldwall_display._view import View

_MAX_FINGERS = 100
_EDGE_MM = 8.0  # mm beyond the table's edge at which a finger still lands on it


@dataclass(frozen=True, slots=True)
class TouchEvent:
    phase: Literal["down", "move", "up"]
    finger: int
    x: float  # pixels from the window's top left
    y: float


class Touchscreen:
    """Turns touch events into frames. It does not depend on a window."""

    def __init__(self) -> None:
        self._name, self._start = f"touchscreen-{os.getpid()}", time.time_ns()
        self._ids, self._seq = count(1), count()
        self._fingers: dict[int, Contact] = {}  # by the window system's number
        self._sent: tuple[Contact, ...] = ()
        self._used = False

    def frames(self, events: Iterable[TouchEvent], view: View) -> Iterator[Frame]:
        """Yield the frames that result from `events`; none until the screen is first touched."""
        for event in events:
            known = self._fingers.get(event.finger)
            if not (known or (event.phase == "down" and self._accepts(event, view))):
                continue
            # However slow the window is, send the positions of each press and release.
            if known and all(known.id != sent.id for sent in self._sent):
                yield self._frame(view)
            at, (width, height) = view.to_table(event.x, view.window[1] - event.y), view.table
            contact = Contact(
                known.id if known else next(self._ids), at.real / width, at.imag / height
            )
            self._fingers[event.finger], self._used = contact, True
            if event.phase == "up":
                if all(contact != replace(sent, hand=None) for sent in self._sent):
                    yield self._frame(view)
                del self._fingers[event.finger]
        if self._used:
            yield self._frame(view)

    def release_all(self) -> None:
        self._fingers.clear()

    def _accepts(self, event: TouchEvent, view: View) -> bool:
        """Return whether a new touch counts. One on the margin, such as a palm, does not."""
        at = (complex(event.x, event.y) - complex(*view.corner)) / (view.zoom * view.rotation)
        nearest = view.to_table(event.x, view.window[1] - event.y)
        return abs(at - nearest) <= _EDGE_MM and len(self._fingers) < _MAX_FINGERS

    def _frame(self, view: View) -> Frame:
        fingers = tuple(self._fingers.values())
        self._sent, shields = with_spanning_shields(fingers, view.table, self._sent)
        header = self._name, self._start, next(self._seq), wall_clock()
        return Frame(*header, "person", self._sent, shields, device="touchscreen")
