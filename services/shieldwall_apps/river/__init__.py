"""River: water runs across a landscape of sand, which people dig, heap and dam."""

from ._app import River

__all__ = ["River"]
