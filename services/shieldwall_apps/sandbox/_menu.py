"""Two buttons at the middle of each long side, which open menus of techniques and scenes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shieldwall_server.api import (
    TICK_RATE,
    Circle,
    Dots,
    Entity,
    Event,
    Look,
    Polygon,
    Stroke,
    Technique,
    Touch,
    Vec2d,
    World,
)
from . import _art as art

_RADIUS, _PITCH = 18.0, 40.0
_LAYER = 110
_OPEN_TICKS = 8 * TICK_RATE
_CLEARANCE = 70.0  # mm; a press with another finger this close is a resting hand, and is ignored
_MINT = (150, 255, 235)
_PLATE = Look(Circle(_RADIUS, colour=(90, 104, 150)), Circle(_RADIUS - 1, colour=art.INK))
_LIT = Look(Circle(_RADIUS, colour=_MINT, glow=8), Circle(_RADIUS - 2, colour=(28, 44, 62)))
_CLOSE = Look(*(Stroke([(-6, y), (6, -y)], 2.5, colour=art.GREY) for y in (-6, 6)))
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


@dataclass(frozen=True)
class Choice:
    """One item of a menu."""

    name: str
    icon: Look
    size: float  # the icon's scale
    choose: Callable[[], None]
    is_on: Callable[[], bool]


class Button(Entity):
    kind = "button"

    def __init__(
        self, world: World, at: Vec2d, angle: float, zoom: float, choice: Choice | None
    ) -> None:
        super().__init__(_PLATE, at, layer=_LAYER)
        self.choice, self.scale = choice, (zoom, zoom)
        world.add(self)
        self.icon = world.add(Entity(None, at, angle=angle, layer=_LAYER))

    def show(self, icon: Look, size: float, lit: bool) -> None:
        self.look, self.icon.look = _LIT if lit else _PLATE, icon
        self.icon.scale = (size * self.scale[0],) * 2

    def details(self) -> dict[str, str]:
        return {"name": self.choice.name if self.choice else "more"}


class Menu:
    """A button that shows the current choice, and opens a row of all choices."""

    def __init__(self, world: World, choices: Sequence[Choice], side: int, way: int) -> None:
        """`side` is 1 at the bottom edge and -1 at the top; `way` is 1 to open rightwards."""
        self._world, self._choices = world, choices
        self._zoom = zoom = min(world.size.x / 885, 1)
        self._step, self._angle = Vec2d(way * side * _PITCH * zoom, 0), math.pi * (side < 0)
        at = world.size / 2 + (0, side * (world.size.y / 2 - 23 * zoom)) + self._step * 0.55
        self._handle = Button(world, at, self._angle, zoom, None)
        self._buttons: list[Button] = []
        self._used_at = 0
        self.update()

    def handle_press(self, touch: Touch) -> bool:
        """Handle a press, and return whether it was on one of the buttons."""
        world, at = self._world, touch.pressed_at
        reach = _PITCH / 2 * self._zoom
        buttons = self._handle, *self._buttons
        button = next((b for b in buttons if b.position.get_distance(at) < reach), None)
        others = (other.position for other in world.touches if other is not touch)
        if button is None or any(other.get_distance(at) < _CLEARANCE for other in others):
            self._close()
            return False
        self._used_at = world.tick
        world.emit(Event("button", at, sound="blip"))
        if button.choice:
            button.choice.choose()
        elif self._buttons:
            self._close()
        else:
            start, zoom = self._handle.position, self._zoom
            self._buttons = [Button(world, start, self._angle, zoom, c) for c in self._choices]
        return True

    def update(self) -> None:
        if self._world.tick > self._used_at + _OPEN_TICKS:
            self._close()
        chosen = next(choice for choice in self._choices if choice.is_on())
        icon, size = (_CLOSE, 1.0) if self._buttons else (chosen.icon, chosen.size)
        self._handle.show(icon, size, False)
        for number, button in enumerate(self._buttons, 1):
            assert button.choice is not None
            button.show(button.choice.icon, button.choice.size, button.choice.is_on())
            home = self._handle.position + self._step * (number + 0.15)
            near = button.position.get_distance(home) < 0.5
            at = home if near else button.position.interpolate_to(home, 0.4)
            button.position = button.icon.position = at

    def _close(self) -> None:
        for button in self._buttons:
            self._world.remove(button)
            self._world.remove(button.icon)
        self._buttons = []
