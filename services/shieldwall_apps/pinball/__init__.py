"""Pinball: a wide playfield with ramps, magnets and multi-ball, where hands are obstacles."""

from ._app import Pinball

__all__ = ["Pinball"]
