"""Reads XInput 2.2 touch events through a second X connection, since pyglet has no touch input.

X gives a touch to one listener only, so it emulates no mouse on a window that we listen to.
"""

import contextlib
import io
import logging
from typing import Any, Literal

from shieldwall_display._input.touchscreen import TouchEvent

_PHASES: dict[int, Literal["down", "move", "up"]] = {18: "down", 19: "move", 20: "up"}
_VERSION = 2, 2  # of XInput: the first with touch
_GENERIC_EVENT = 35


class XTouches:
    def __init__(self) -> None:
        from Xlib.display import Display  # type: ignore[import-untyped]
        from Xlib.ext import xinput  # type: ignore[import-untyped]

        with contextlib.redirect_stdout(io.StringIO()):  # it warns of an empty Xauthority file
            self._connection: Any = Display()
        self.window: int | None = None
        self._masters = xinput.AllMasterDevices
        opcode = self._connection.display.get_extension_major(xinput.extname)
        version = xinput.XIQueryVersion(
            display=self._connection.display,
            opcode=opcode,
            major_version=_VERSION[0],
            minor_version=_VERSION[1],
        )
        if (version.major_version, version.minor_version) < _VERSION:
            self.close()
            raise OSError("the X server has no XInput 2.2")
        for kind in _PHASES:
            self._connection.ge_add_event_data(opcode, kind, xinput.DeviceEventData)

    def listen_to(self, window: int) -> None:
        self.window = window
        mask = sum(1 << kind for kind in _PHASES)
        target = self._connection.create_resource_object("window", window)
        target.xinput_select_events([(self._masters, mask)])
        self._connection.sync()

    def events(self, pixel_ratio: float) -> list[TouchEvent]:
        """Return the touch events that have arrived. Never blocks."""
        found = []
        for _ in range(self._connection.pending_events()):
            event = self._connection.next_event()
            if event.type != _GENERIC_EVENT or event.evtype not in _PHASES:
                continue
            if (data := event.data).event.id == self.window:  # not an earlier window
                x, y = data.event_x / pixel_ratio, data.event_y / pixel_ratio
                found.append(TouchEvent(_PHASES[event.evtype], data.detail, x, y))
        return found

    def close(self) -> None:
        self._connection.close()


def open_touches() -> XTouches | None:
    try:
        return XTouches()
    except Exception as error:  # python-xlib has no common base class for these
        logging.getLogger("shieldwall").warning(
            "a touchscreen will be only a mouse (%s); for ten fingers, use --source evdev:PATH",
            error,
        )
        return None
