"""Pinball: a wide playfield with ramps, magnets and multi-ball, where hands are obstacles."""

from shieldwall_apps.pinball._game import Pinball

__all__ = ["Pinball"]
