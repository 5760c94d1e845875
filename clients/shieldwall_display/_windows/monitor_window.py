"""A window on the monitor that the config names."""

from typing import Any

import arcade

from shieldwall._config.schema import DisplayConfig
from shieldwall_display._hardware import screen_for
from shieldwall_display._view import View


class MonitorWindow(arcade.Window):
    """arcade ignores its `screen` argument for a window that does not begin in fullscreen."""

    def __init__(
        self, size: tuple[int, int], title: str, layout: DisplayConfig, **options: Any
    ) -> None:
        super().__init__(*size, title, resizable=True, antialiasing=False, **options)
        self._layout, self._monitor = layout, screen_for(layout.monitor)
        self.closing = False
        if monitor := self._monitor:
            width, height = self.get_framebuffer_size()
            left, top = max(monitor.width - width, 0) // 2, max(monitor.height - height, 0) // 2
            self.set_location(monitor.x + left, monitor.y + top)

    def fill_monitor(self, fullscreen: bool) -> None:
        self.set_fullscreen(fullscreen, self._monitor if fullscreen else None)

    def view_of(self, table: tuple[float, float], headroom: float = 0.0) -> View:
        return View.fit(self.size, table, headroom, self._layout, self.get_pixel_ratio())

    def on_close(self) -> None:
        self.closing = True  # the loop still needs the window, for a screenshot
