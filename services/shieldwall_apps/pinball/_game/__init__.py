"""The rules of a game, its controls, the autopilot and the high score."""
