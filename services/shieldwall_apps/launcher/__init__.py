"""The launcher: a pictured menu of apps and their scenes."""

from ._app import Launcher

__all__ = ["Launcher"]
