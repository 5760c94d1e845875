"""Maps fingers, the mouse and keys to the flippers and the plunger."""

import shapely

from shieldwall_server.api import Shield, Touch, World, ticks
from .._physics.parts import PULL_LENGTH
from .._playfield import entries
from .._playfield.geometry import area_within, pair, point
from .._playfield.viewport import Viewport

SIDES = ("left", "right")
_KEYS = {
    "left": ("left", "z", "a", "lshift"),
    "right": ("right", "slash", "l", "rshift"),
    "plunger": ("space", "down", "enter", "return"),
}
_NEAR_FLIPPER = 105.0  # a finger this near a pivot is trying to flip, not to block
_NEAR_BUTTON = 62.0
_SHORTEST_FLIP = ticks(0.1)  # so that the briefest tap is a whole stroke
_PULL_TICKS = ticks(1.0)


class Buttons:
    """The state of the two flipper buttons and the plunger."""

    def __init__(self, world: World, playfield: entries.Playfield, viewport: Viewport) -> None:
        self._world, self._viewport = world, viewport
        self._field = area_within(playfield.outline.points)
        shapely.prepare(self._field)
        self._flippers = playfield.every(entries.Flipper)
        self._plunger = point(playfield.plunger.at)
        self._touches: dict[Touch, tuple[str, ...]] = {}  # the controls that each touch holds
        self._hands: set[Shield] = set()  # hands at the buttons, which are not obstacles
        self._held_until = dict.fromkeys(_KEYS, 0)
        self._keys: list[str] = []
        self.pull = 0.0  # of the plunger, from 0 to 1

    def press(self, touch: Touch, loaded: bool) -> None:
        """Handle a press beside the buttons. `loaded` says whether a ball is at the plunger."""
        if held := self._under(touch, loaded):
            self.hold(touch, held)

    def hold(self, touch: Touch, controls: tuple[str, ...]) -> None:
        """Hold the controls until the touch lifts."""
        self._touches[touch] = controls
        for name in controls:
            self._held_until[name] = self._world.tick + _SHORTEST_FLIP

    def _under(self, touch: Touch, loaded: bool) -> tuple[str, ...]:
        at = self._viewport.to_field(touch.pressed_at)
        if loaded and abs(at - self._plunger - 25j) < _NEAR_BUTTON:
            return ("plunger",)
        if touch.is_mouse:  # one pointer is too slow to move between the two sides
            return (*SIDES, "plunger") if loaded else SIDES
        if self._is_at_buttons(at):
            return (min(self._flippers, key=lambda flipper: abs(at - point(flipper.at))).side,)
        return ()

    def _is_at_buttons(self, at: complex) -> bool:
        return (
            not shapely.contains_xy(self._field, *pair(at))
            or abs(at - self._plunger) < _NEAR_BUTTON
            or any(abs(at - point(flipper.at)) < _NEAR_FLIPPER for flipper in self._flippers)
        )

    def update(self) -> bool:
        """Read the keys and hands, once a tick. Return whether a control key was pressed."""
        self._touches = {touch: held for touch, held in self._touches.items() if touch.down}
        before, self._keys = self._keys, []
        for name, keys in _KEYS.items():
            for key in (key for key in keys if key in self._world.keys):
                self._keys.append(key)
                ticks_left = 1 if key in before else _SHORTEST_FLIP
                self._held_until[name] = max(self._held_until[name], self._world.tick + ticks_left)
        # A hand stays hollow between taps, until it moves up the field.
        working = {touch.shield for touch in self._touches}
        self._hands = {
            shield
            for shield in self._world.shields
            if shield in working
            or (
                shield in self._hands
                and self._is_at_buttons(self._viewport.to_field(shield.position))
            )
        }
        for shield in self._world.shields:
            shield.solid = shield not in self._hands
        return any(key not in before for key in self._keys)

    def holds(self, name: str) -> bool:
        touched = any(name in held for held in self._touches.values())
        return touched or self._world.tick < self._held_until[name]

    def update_plunger(self) -> float | None:
        """Pull the plunger while it is held or dragged. Return the pull in the tick of release."""
        if not self.holds("plunger"):
            pull, self.pull = self.pull, 0.0
            return pull or None
        drags = [
            (touch.position.y - touch.pressed_at.y) / self._viewport.zoom / PULL_LENGTH
            for touch, held in self._touches.items()
            if "plunger" in held
        ]
        self.pull = min(max([self.pull + 1 / _PULL_TICKS, *drags]), 1.0)
        return None
