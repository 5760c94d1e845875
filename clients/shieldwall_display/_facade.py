"""All that the command line may use of the display. Importing it does not import pyglet."""

from typing import TYPE_CHECKING

from shieldwall._config.schema import DisplayConfig
from shieldwall_display._audio.device import audio_driver
from shieldwall_display._hardware import (
    Monitor,
    explain_screen_errors,
    find_monitor,
    monitors,
    opengl,
)
from shieldwall_display._main import main
from shieldwall_display._windows.offscreen import render_images
from shieldwall_display._windows.page import Page

if TYPE_CHECKING:
    from shieldwall_display._windows.page_window import PageWindow

__all__ = [
    "Monitor",
    "Page",
    "audio_driver",
    "find_monitor",
    "main",
    "monitors",
    "open_page_window",
    "opengl",
    "render_images",
]


def open_page_window(title: str, layout: DisplayConfig, size: tuple[int, int]) -> "PageWindow":
    """Open a window that draws the pages it is given, and has no connection to a table."""
    with explain_screen_errors():
        from shieldwall_display._windows.page_window import PageWindow

        return PageWindow(title, layout, size)
