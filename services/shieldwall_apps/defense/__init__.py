"""Base defence: two teams fire cannons at each other's bases, and block with their hands."""

from ._app import Defense

__all__ = ["Defense"]
