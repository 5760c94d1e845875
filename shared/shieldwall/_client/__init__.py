"""The scripting API: publishing frames to a table, and reading from it."""
