"""A window that receives touches. It overrides two methods that pyglet calls only on X11."""

from typing import Any

import arcade

from shieldwall_display._input.touchscreen import TouchEvent, Touchscreen
from shieldwall_display._input.xinput import XTouches, open_touches


class TouchWindow(arcade.Window):
    def __init__(self, *arguments: Any, touchable: bool, **options: Any) -> None:
        self._touchscreen = Touchscreen()
        self._touchable = touchable
        self._touches: XTouches | None = None
        super().__init__(*arguments, **options)

    def close(self) -> None:
        if self._touches:
            self._touches.close()
            self._touches = None
        super().close()

    def _touch_events(self) -> list[TouchEvent]:
        return self._touches.events(self.get_pixel_ratio()) if self._touches else []

    def _map(self) -> None:
        """Select touch events before the window shows, or a touch would begin as a stuck click.

        This runs again for the new X window that pyglet makes to enter or leave fullscreen.
        """
        from pyglet.libs.x11 import xlib

        if self._touchable and not self._touches:
            self._touches = open_touches()
            self._touchable = self._touches is not None
        if self._touches and self._touches.window != self._view:
            xlib.XSync(self._x_display, False)
            self._touches.listen_to(self._view)
            self._touchscreen.release_all()
        super()._map()

    def _update_exclusivity(self) -> None:
        """Undo pyglet's pointer grab in fullscreen, which turns all touches into one mouse."""
        from pyglet.libs.x11 import xlib

        super()._update_exclusivity()
        xlib.XUngrabPointer(self._x_display, xlib.CurrentTime)
        xlib.XFlush(self._x_display)
