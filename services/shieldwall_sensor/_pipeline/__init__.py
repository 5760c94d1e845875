"""Runs each source through tracking and calibration, and fuses the results."""
