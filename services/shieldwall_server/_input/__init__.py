"""Turns the frames of all sources into touches, shields and keys."""
