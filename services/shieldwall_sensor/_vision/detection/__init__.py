"""Finds fingertips and outlines in the difference from the empty table."""
