"""Stack: bricks seen from the side, which stand exactly when statics says that they should."""

from ._app import Stack

__all__ = ["Stack"]
