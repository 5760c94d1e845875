"""The touch-and-hold buttons, at the table's two ends, that open the launcher."""

import math

import numpy as np

from shieldwall._protocol.looks import Circle, Look, Stroke
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.entity import Entity
from shieldwall_server._sim.catalogue import LAUNCHER
from shieldwall_server._world.world import World

_HOLD_TICKS = round(1.5 * TICK_RATE)
_RADIUS = 13.0
_REACH = 18.0  # the finger must come down this near, and stay this near
_CLEARANCE = 110.0  # no other finger may be this near, so that a resting hand does not count
_LAYER = 120
_DOTS = [Circle(2.3, (x, y), colour=(200, 210, 230, 190)) for x in (-3.8, 3.8) for y in (-3.8, 3.8)]
_ICON = Look(
    Circle(_RADIUS, colour=(14, 17, 30, 215)),
    Circle(_RADIUS, width=1, colour=(200, 210, 230, 110)),
    *_DOTS,
)


class MenuButton(Entity):
    kind = "menu"

    def __init__(self, world: World, x: float) -> None:
        super().__init__(_ICON, (x, world.size.y / 2), layer=_LAYER)
        self._world = world
        self._touch: Touch | None = None
        self._held = 0
        self._captured: list[Touch] = []

    def captures(self, touch: Touch, pressed: bool) -> bool:
        """Take a press or a lift. Return whether it is the button's, and so not the app's."""
        if not pressed:
            captured, self._captured = (
                touch in self._captured,
                [t for t in self._captured if t is not touch],
            )
            return captured
        if touch.pressed_at.get_distance(self.position) > _REACH:
            return False
        self._touch, self._held = touch, 0
        self._captured.append(touch)
        return True

    def update(self) -> None:
        if (touch := self._touch) and not (touch.down and self._is_deliberate(touch)):
            self._touch = None
        if self._touch is None and not self.live:
            return
        # After a tap the ring runs back, which shows that holding would fill it.
        self._held += 1 if self._touch else -1
        self.live = self._touch is not None or self._held > -12
        self.look = _ICON
        if self.live:
            share = max(self._held + 12, 0) / (_HOLD_TICKS + 12)
            angles = np.linspace(0, math.tau * share, 40) - math.pi / 2
            ring = Stroke(np.column_stack([np.cos(angles), np.sin(angles)]) * 19, 3.5, glow=14)
            self.look = Look(*_ICON.parts, ring)
        if self._held >= _HOLD_TICKS:
            self._world.switch(LAUNCHER)

    def _is_deliberate(self, touch: Touch) -> bool:
        here = self.position
        others = (other for other in self._world.touches if other is not touch)
        return touch.position.get_distance(here) <= _REACH and not any(
            other.position.get_distance(here) < _CLEARANCE for other in others
        )


def add_menu_buttons(world: World) -> list[MenuButton]:
    return [world.add(MenuButton(world, x)) for x in (22.0, world.size.x - 22.0)]
