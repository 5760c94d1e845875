"""The buttons at the bottom and top edges, which open menus of scenes and techniques."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shieldwall_server.api import (
    Button,
    Circle,
    Dots,
    Event,
    Look,
    Polygon,
    Stroke,
    Technique,
    Vec2d,
    World,
    ticks,
)
from . import _art as art

_PITCH = 40.0
_OPEN_TICKS = ticks(8)
_CLOSE = Look(*(Stroke([(-6, y), (6, -y)], 2.5) for y in (-6, 6)))
_HAND = [
    ((-6, 3), (-11, -2)),
    ((-4, 0), (-5.5, -9)),
    ((0, 0), (0, -11)),
    ((3, 0), (5, -9)),
    ((5, 3), (9.5, -4)),
]

TECHNIQUE_ICONS: dict[Technique, Look] = {
    "hybrid": Look(Circle(6.5, (0, 4.5)), *(Stroke(finger, 3.2) for finger in _HAND)),
    "force": Look(Stroke([(-10, 0), (4, 0)], 3.5), Polygon([(2, -7), (12, 0), (2, 7)])),
    "joints": Look(
        Stroke([(-10, 0), (-6, 0), (-4, -6), (-1, 6), (2, -6), (5, 6), (7, 0), (10, 0)], 1.6),
        Dots([(-11, 0), (11, 0)], 3),
    ),
    "proxy": Look(Circle(9, width=1.6), Circle(5)),
    "particles": Look(Dots(art.regular(10, 9.5), 1.9)),
}
_ANGLES = [math.tau * n / 24 for n in range(24)]
_EYELID = [(12 * math.cos(a), 7 * math.sin(a) * abs(math.sin(a)) ** 0.6) for a in _ANGLES]
EYE = Look(Stroke(_EYELID, 1.6, True), Circle(4, colour=art.RED))


def button_zoom(world: World) -> float:
    """Return the scale at which a row of all scenes fits the table."""
    return min(world.size.x / 400, max(min(world.size) / 498, 0.85), 2)


@dataclass(frozen=True)
class Choice:
    """One item of a menu."""

    name: str
    icon: Look
    size: float  # the icon's scale; an icon of scale 1 is white, and is tinted as text
    choose: Callable[[], None]
    is_on: Callable[[], bool]


class Menu:
    """A button that shows the current choice, and opens a row of all choices."""

    def __init__(
        self, world: World, choices: Sequence[Choice], side: int, way: int, alone: bool
    ) -> None:
        """`side` is 1 at the bottom edge and -1 at the top; `way` is 1 to open rightwards.

        A menu that is `alone` at its edge opens to both sides, and so has larger buttons.
        """
        self._world, self._choices, self._alone = world, choices, alone
        self._zoom = zoom = min(button_zoom(world), math.inf if alone else world.size.x / 760)
        self._step, self._angle = Vec2d(way * side * _PITCH * zoom, 0), math.pi * (side < 0)
        at = world.size / 2 + (0, side * (world.size.y / 2 - 23 * zoom))
        at += self._step * (0 if alone else 0.55)
        self._handle = self._add("more", at, self._toggle)
        self._row: dict[Button, Choice] = {}
        self._used_at = 0
        self.update()

    @property
    def is_open(self) -> bool:
        return bool(self._row)

    def update(self) -> None:
        if self._world.tick > self._used_at + _OPEN_TICKS:
            self.close()
        chosen = next(choice for choice in self._choices if choice.is_on())
        self._show(self._handle, *((_CLOSE, 1.0) if self._row else (chosen.icon, chosen.size)))
        for button, choice in self._row.items():
            button.on = choice.is_on()

    def close(self) -> None:
        while self._row:
            self._world.remove(self._row.popitem()[0])

    def _toggle(self) -> None:
        if self._row:
            self.close()
            return
        start, before = self._handle.position, len(self._choices) // 2 if self._alone else 0
        for number, choice in enumerate(self._choices, -before):
            button = self._add(choice.name, start, choice.choose)
            self._row[button] = choice
            self._show(button, choice.icon, choice.size)
            steps = number + (1.15 if number >= 0 else -0.15)
            self._world.animate(button, 10, "out", position=start + self._step * steps)

    def _add(self, name: str, at: Vec2d, choose: Callable[[], None]) -> Button:
        def press() -> None:
            self._used_at = self._world.tick
            self._world.emit(Event("button", button.position, sound="blip"))
            if button.touch and button.touch.shield and button.touch.shield.is_finger:
                button.touch.shield.solid = False  # so that it starts no task's clock
            choose()

        button = Button(None, at, press, instant=True, name=name, angle=self._angle)
        button.scale = self._zoom, self._zoom
        button.players_only = True
        return self._world.add(button)

    def _show(self, button: Button, icon: Look, size: float) -> None:
        button.face, button.icon.scale = icon, (size, size)
        button.icon.tint = self._world.theme.text if size == 1 else (255, 255, 255)
