"""The display's connection to a table, and interpolation between snapshots."""
