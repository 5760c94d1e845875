"""The buttons along the ground, and the two pads in the sky that turn a held brick."""

import cmath
import math
from collections.abc import Callable
from functools import partial

from shieldwall_server.api import (
    Button,
    Circle,
    Entity,
    Look,
    Polygon,
    Stroke,
    Vec2d,
    World,
    arc,
    faded,
)
from .. import _art as art
from .._art import PALE, pairs
from .._brick import Weight
from .._scenes import PIECES

_HOLD = 0.5  # seconds, to clear the table
_SNAP = Look(
    Stroke(arc(6.5, 0, math.pi), 4.6, colour=art.PAINTS[0]),
    *(
        Polygon(art.rectangle(x - 2.3, top, x + 2.3, bottom), colour=colour)
        for x in (-6.5, 6.5)
        for top, bottom, colour in ((-5, 0, art.PAINTS[0]), (-9, -5, PALE))
    ),
)
_CLEAR = Look(
    Stroke([(-6.5, -4), (-5, 9), (5, 9), (6.5, -4)], 1.7),
    Stroke([(-8.5, -6.5), (8.5, -6.5)], 1.7),
    Stroke([(-2.5, -9), (2.5, -9)], 1.7),
    *(Stroke([(x, -2), (x, 5.5)], 1.2) for x in (-2, 2)),
)
_UNDO = Look(
    Stroke([(-5, -4), *arc(5.5, -math.pi / 2, math.pi / 2, (2.5, 1.5)), (-3, 7)], 1.9),
    Polygon([(-10, -4), (-4, -8.5), (-4, 0.5)]),
)
_PAD_RADIUS = 30.0
_PITCH, _LEAST_PITCH = 46.0, 36.0  # mm; on narrow ground, the row reaches out over the water


def _turn_arrow() -> Look:
    tip = cmath.rect(17, 0.5)
    head = pairs(tip + corner * cmath.rect(1, 0.5) for corner in (8j, 6, -6))
    pad = Circle(_PAD_RADIUS, colour=(255, 255, 255, 26))
    return Look(pad, Stroke(arc(17, -3.9, 0.5), 3), Polygon(head))


class Tray:
    """The row of buttons, and the two pads."""

    def __init__(
        self,
        world: World,
        span: tuple[float, float],
        y: float,
        act: Callable[[Button], None],
        zoom: float,
    ) -> None:
        icons = {name: Look(*art.miniature(poses, 24)) for name, poses in PIECES.items()}
        icons["weight"] = art.piece(art.IRON, Weight.half)
        groups = (
            icons,
            {"undo": _UNDO, "clear": _CLEAR},
            {"snap": _SNAP, "overlay": Look(*art.centre_of_mass(9))},
            {"scenes": art.picture("cards", 22)},
        )
        slots = sum(map(len, groups)) + (len(groups) - 1) / 3
        if span[1] - span[0] < slots * _LEAST_PITCH:
            span = 2, world.size.x - 2
        pitch = min((span[1] - span[0]) / slots, _PITCH * zoom)
        x, size = (sum(span) - pitch * (slots - 1)) / 2, min(pitch / 37, 1.08 * zoom)
        self.buttons: dict[str, Button] = {}
        for group in groups:
            for name, icon in group.items():
                hold = _HOLD if name == "clear" else 0
                button = Button(
                    icon, (x, y), radius=17, hold=hold, instant=True, name=name, layer=21
                )
                button.action, button.scale = partial(act, button), (size, size)
                self.buttons[name] = world.add(button)
                x += pitch
            x += pitch / 3
        self.buttons["weight"].icon.scale = 0.62, 0.62
        self._colour = world.theme.shade(0.85)
        self.buttons["clear"].icon.tint = self.buttons["undo"].icon.tint = self._colour
        arrow = _turn_arrow()
        xs = {-1: 48, 1: world.size.x - 48}
        top = 48 if world.size.x > 500 else 120  # on a narrow table, below the scoreboard
        self._pads = {way: world.add(Entity(arrow, (x, top), layer=-2)) for way, x in xs.items()}
        for control in (*self.buttons.values(), *self._pads.values()):
            control.players_only = True
        self._shown = 0

    def turn_at(self, at: Vec2d) -> int:
        """Return 1 on the clockwise pad, -1 on the other pad, and 0 elsewhere."""
        reach = _PAD_RADIUS + 6
        return sum(way for way, pad in self._pads.items() if math.dist(at, pad.position) < reach)

    def update(self, holding: bool) -> None:
        self._shown = min(max(self._shown + (1 if holding else -1), 0), 15)
        for way, pad in self._pads.items():
            pad.scale, pad.tint = (way, 1), faded(self._colour, self._shown / 15)
