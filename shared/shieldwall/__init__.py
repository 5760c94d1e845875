"""What every Shieldwall process shares. Only the names listed here are public."""

from shieldwall._frame import Contact, Frame, Shield
from shieldwall._publishing import Source
from shieldwall._watching import Snapshot, frames, snapshots

__all__ = ["Contact", "Frame", "Shield", "Snapshot", "Source", "frames", "snapshots"]
