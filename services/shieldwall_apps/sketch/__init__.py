"""Sketch: one shared canvas whose drawings push each other."""

from ._app import Sketch

__all__ = ["Sketch"]
