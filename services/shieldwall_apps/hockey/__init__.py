"""Air hockey, with hands and mugs as mallets."""

from ._app import Hockey

__all__ = ["Hockey"]
