"""The relay, which passes snapshots on to more spectators."""
