"""Commands that play, inspect and convert files."""
