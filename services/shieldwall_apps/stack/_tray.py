"""The buttons along the ground, and the two pads in the sky that turn a held brick."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from shieldwall_server.api import Circle, Entity, Look, Polygon, Stroke, Touch, Vec2d, World, faded
from . import _art as art
from ._art import ACCENT, PALE, arc, pairs
from ._brick import Weight
from ._scenes import LEAN, SCENES, Pose, vee

PIECES: dict[str, list[Pose]] = {
    "flat": [(0, 0, 0)],
    "upright": [(0, 0, math.pi / 2)],
    "leaning": [(0, 0, -LEAN)],
    "pair": [(x, 0, angle) for x, _, angle in vee()],
    "weight": [(0, 0, 0)],
}
_RADIUS = 17.0
_HOLD_TICKS = 40
_LAYER = 21
_OFF = Look(Circle(_RADIUS, colour=(62, 70, 104)), Circle(_RADIUS - 0.9, colour=(17, 20, 36)))
_ON = Look(Circle(_RADIUS, colour=ACCENT, glow=4), Circle(_RADIUS - 1.2, colour=(26, 44, 60)))
_SNAP = Look(
    Stroke(arc(6.5, 0, 0.5), 4.6, colour=art.PAINTS[0]),
    *(
        Polygon(art.rectangle(x - 2.3, top, x + 2.3, bottom), colour=colour)
        for x in (-6.5, 6.5)
        for top, bottom, colour in ((-5, 0, art.PAINTS[0]), (-9, -5, PALE))
    ),
)
_CLEAR = Look(
    Stroke([(-6.5, -4), (-5, 9), (5, 9), (6.5, -4)], 1.7, colour=PALE),
    Stroke([(-8.5, -6.5), (8.5, -6.5)], 1.7, colour=PALE),
    Stroke([(-2.5, -9), (2.5, -9)], 1.7, colour=PALE),
    *(Stroke([(x, -2), (x, 5.5)], 1.2, colour=PALE) for x in (-2, 2)),
)
_PAD_RADIUS = 30.0


def _turn_arrow() -> Look:
    tip = cmath.rect(17, 0.5)
    head = pairs(tip + corner * cmath.rect(1, 0.5) for corner in (8j, 6, -6))
    pad = Circle(_PAD_RADIUS, colour=faded(PALE, 0.1))
    return Look(pad, Stroke(arc(17, -0.62, 0.08), 3, colour=PALE), Polygon(head, colour=PALE))


class Button(Entity):
    """A round button of the tray."""

    kind = "button"

    def __init__(self, name: str, icon: Look, act: Callable[[Touch], None], hold: bool) -> None:
        super().__init__(_OFF, layer=_LAYER)
        self.name, self.act = name, act
        self.hold = hold  # a finger must hold it, since it destroys work; a mouse only clicks
        self.on = False
        self.icon, self.ring = Entity(icon, layer=_LAYER + 1), Entity(layer=_LAYER + 1)
        self.ring.live = True
        self.touch: Touch | None = None
        self.held = 0

    def covers(self, at: Vec2d) -> bool:
        return at.get_distance(self.position) <= (_RADIUS + 2) * self.scale[0]

    def details(self) -> dict[str, Any]:
        return {"name": self.name, "on": self.on}

    def update(self) -> None:
        touch = self.touch
        if touch and touch.down and self.covers(touch.position):
            self.held += 1
            if self.held >= _HOLD_TICKS:
                self.touch, self.held = None, 0
                self.act(touch)
        else:  # after a tap the ring runs back, which shows that holding would fill it
            self.touch, self.held = None, max(self.held - 1, 0)
        self.look = _ON if self.on else _OFF
        self.ring.look = art.progress(19, 20 * self.held // _HOLD_TICKS) if self.held else None


class Tray:
    """The row of buttons, and the two pads."""

    def __init__(
        self, world: World, span: tuple[float, float], y: float, act: Callable[[str, Touch], None]
    ) -> None:
        icons = {name: Look(*art.miniature(poses, 24)) for name, poses in PIECES.items()}
        icons["weight"] = art.piece(art.IRON, Weight.half, False)
        groups = (
            icons,
            {"snap": _SNAP, "overlay": Look(*art.centre_of_mass(9))},
            {scene: art.picture(scene, 22) for scene in SCENES} | {"clear": _CLEAR},
        )
        slots = sum(map(len, groups)) + len(groups) / 2
        pitch = min((span[1] - span[0]) / slots, 46)
        x, size = (sum(span) - pitch * (slots - 1.5)) / 2, min(pitch / 37, 1.08)
        self.buttons: dict[str, Button] = {}
        for group in groups:
            for name, icon in group.items():
                button = Button(name, icon, partial(act, name), hold=group is groups[-1])
                for part in (button, button.icon, button.ring):
                    part.position, part.scale = (x, y), (size, size)
                    world.add(part)
                self.buttons[name] = button
                x += pitch
            x += pitch / 2
        self.buttons["weight"].icon.scale = (size * 0.62, size * 0.62)
        arrow = _turn_arrow()
        xs = {-1: 48, 1: world.size.x - 48}
        self._pads = {way: world.add(Entity(arrow, (x, 48), layer=-2)) for way, x in xs.items()}
        self._shown = 0

    def press(self, touch: Touch) -> bool:
        for button in self.buttons.values():
            if button.covers(touch.pressed_at):
                if button.hold and not touch.is_mouse:
                    button.touch, button.held = touch, 10
                else:
                    button.act(touch)
                return True
        return False

    def turn_at(self, at: Vec2d) -> int:
        """Return 1 on the clockwise pad, -1 on the other pad, and 0 elsewhere."""
        reach = _PAD_RADIUS + 6
        return sum(way for way, pad in self._pads.items() if at.get_distance(pad.position) < reach)

    def update(self, holding: bool) -> None:
        for button in self.buttons.values():
            button.update()
        self._shown = min(max(self._shown + (1 if holding else -1), 0), 15)
        for way, pad in self._pads.items():
            pad.scale, pad.tint = (way, 1), faded((255, 255, 255), self._shown / 15)
