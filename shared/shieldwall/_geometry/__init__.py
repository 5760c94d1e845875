"""Plane geometry of outlines."""
