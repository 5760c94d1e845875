"""The messages between processes: their types, limits and encoding."""
