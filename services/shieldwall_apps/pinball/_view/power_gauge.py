"""Shows the flippers' power: as a bar under the flippers, and in their own brightness."""

from shieldwall_server.api import Look, Polygon, Stroke, box, faded, mixed
from .._physics.flipper import Flipper
from . import art
from .sprites import LAMPS, Sprites

_LENGTH = 112.0
_LOW = 0.4  # of full power; below it the flippers grow dark
_BOLT = Look(Polygon([(2, -8), (-5, 1), (-1, 1), (-2, 8), (5, -1), (1, -1)], glow=6))
_TRACK = Look(Stroke([(0, 0), (_LENGTH, 0)], 11, colour=faded(art.INK, 0.85)))
_BAR = Look(Polygon(box(_LENGTH, 7, (_LENGTH / 2, 0)), glow=6))
_DARK = 85, 85, 110


class PowerGauge:
    def __init__(self, sprites: Sprites, at: complex, flippers: list[Flipper]) -> None:
        self._zoom, self._flippers = sprites.viewport.zoom, flippers
        left = at - _LENGTH / 2 + 6
        sprites.add(_TRACK, left, LAMPS)
        self._bolt = sprites.add(_BOLT, left - 14, LAMPS)
        self._bar = sprites.add(_BAR, left, LAMPS, kind="power")

    def show(self, share: float) -> None:
        low = min(share / _LOW, 1)
        colour = mixed(mixed(art.RED, art.GOLD, low), art.GREEN, max(2 * share - 1, 0))
        self._bar.scale = share * self._zoom, self._zoom
        self._bar.tint = self._bolt.tint = colour
        for flipper in self._flippers:
            flipper.tint = mixed(_DARK, art.WHITE, low)
