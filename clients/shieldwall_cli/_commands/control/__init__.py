"""Commands for a table that is running."""
