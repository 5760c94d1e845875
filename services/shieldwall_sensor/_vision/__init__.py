"""Finds fingertips, outlines and tags in images."""
