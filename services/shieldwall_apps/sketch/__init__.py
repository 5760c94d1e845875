"""Sketch: one shared canvas whose drawings push each other."""

from shieldwall_apps.sketch._app import Sketch

__all__ = ["Sketch"]
