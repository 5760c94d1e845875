"""Base defence: two teams fire cannons at each other's bases, and block with their hands."""

from shieldwall_apps.defense._game import Defense

__all__ = ["Defense"]
