"""The config's [tracker] table."""

from shieldwall._settings import Settings


class TrackerConfig(Settings):
    """What the tracker would otherwise work out for itself."""
