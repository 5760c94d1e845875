"""Stack: bricks seen from the side, which stand exactly when statics says that they should."""

from shieldwall_apps.stack._game import Stack

__all__ = ["Stack"]
