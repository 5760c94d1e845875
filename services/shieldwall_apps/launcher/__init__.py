"""The launcher: a pictured menu of apps and their scenes."""

from shieldwall_apps.launcher._menu import Launcher

__all__ = ["Launcher"]
