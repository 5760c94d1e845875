"""The gateway, which makes any browser a display of a table (see docs/web.md)."""
