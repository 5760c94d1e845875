"""What every Shieldwall process shares. Only the names listed here are public."""

from shieldwall._frame import Contact, Frame, Shield

__all__ = ["Contact", "Frame", "Shield"]
