"""Tracks fingertips and outlines from image to image."""
