"""The overlays: help, the score, notices and debug figures."""
