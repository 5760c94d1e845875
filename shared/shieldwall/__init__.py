"""What every Shieldwall process shares. Only the names listed here are public."""

from shieldwall._client.commands import send_command
from shieldwall._client.publishing import Source
from shieldwall._client.watching import Snapshot, frames, snapshots
from shieldwall._protocol.frame import Contact, Frame, Shield

__all__ = [
    "Contact",
    "Frame",
    "Shield",
    "Snapshot",
    "Source",
    "frames",
    "send_command",
    "snapshots",
]
