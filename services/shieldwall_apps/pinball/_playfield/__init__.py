"""The description of a playfield, and its coordinates."""
