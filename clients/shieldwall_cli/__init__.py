"""The `shieldwall` command and the supervisor."""
