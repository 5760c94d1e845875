"""Draws looks, shields and particles with OpenGL."""
