"""The game: levels in which bricks must reach stars."""
