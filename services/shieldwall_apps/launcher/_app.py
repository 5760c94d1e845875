"""The launcher's menu. Its tiles form a ring, so that some are near every side of the table."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from shieldwall_server.api import (
    TICK_RATE,
    App,
    Circle,
    Entity,
    Event,
    Look,
    Polygon,
    Stroke,
    Text,
    Touch,
    Vec2d,
    installed_apps,
)

_Choice = tuple[str, Look, Callable[[], None]]
_IDLE_TICKS = 30 * TICK_RATE  # an untouched menu then returns to the previous app
_LOCKED_IDLE_TICKS = 3 * TICK_RATE
_RADIUS = 72.0
_ACCENT = (150, 255, 235)
_PLATE = Look(
    Circle(_RADIUS, colour=(110, 135, 200), glow=14), Circle(_RADIUS - 1.5, colour=(20, 25, 44))
)
_PRESSED = Look(Circle(_RADIUS, colour=_ACCENT, glow=26), Circle(_RADIUS - 3, colour=(30, 44, 66)))
_BACK = Look(*(Stroke([(-26, y), (26, -y)], 9, colour=(200, 210, 230)) for y in (-26, 26)))


class Tile(Entity):
    """A round button with a picture, labelled for both long sides of the table."""

    kind = "tile"

    def __init__(self, name: str, at: Vec2d, size: float, choose: Callable[[], None]) -> None:
        super().__init__(_PLATE, at)
        self.name, self.size, self.choose = name, size, choose
        self.parts: list[tuple[Entity, float]] = [(self, 1.0)]  # each with its share of the scale

    def covers(self, at: Vec2d) -> bool:
        return at.get_distance(self.position) <= _RADIUS * self.size

    def details(self) -> dict[str, Any]:
        return {"name": self.name}


class Launcher(App):
    """The menu of apps, and of an app's scenes."""

    def start(self) -> None:
        world, (width, height) = self.world, self.world.size
        corners = [(0, 0), (width, 0), (width, height), (0, height)]
        stripes = Polygon(corners, stripes=22, colour=(13, 16, 31))
        floor = Look(Polygon(corners, colour=(9, 11, 22)), stripes)
        world.add(Entity(floor, layer=-1))
        self._apps = {} if world.launcher_locked else installed_apps()
        self._tiles: list[Tile] = []
        self._pressed: dict[Touch, Tile] = {}
        self._show_apps()

    def on_press(self, touch: Touch) -> None:
        for tile in self._tiles:
            if tile.covers(touch.pressed_at):
                self._pressed[touch] = tile

    def on_lift(self, touch: Touch) -> None:
        tile = self._pressed.pop(touch, None)
        if tile and tile.covers(touch.position) and not touch.cancelled:
            self.world.emit(Event("chosen", tile.position, effect="ring", sound="chime", size=110))
            tile.choose()

    def on_tick(self) -> None:
        world = self.world
        age = world.tick - self._shown_at
        for tile in self._tiles:
            tile.look = _PRESSED if tile in self._pressed.values() else _PLATE
            for part, share in tile.parts:
                part.scale = (tile.size * share * min(0.6 + age * 0.05, 1),) * 2
        timeout = _LOCKED_IDLE_TICKS if world.launcher_locked else _IDLE_TICKS
        if min(world.idle_ticks, world.tick) >= timeout:
            self._leave()

    def status(self) -> dict[str, Any]:
        return {"phase": self._page}

    def _leave(self) -> None:
        if self.world.came_from:
            self.world.switch(self.world.came_from)

    def _show_apps(self) -> None:
        choices: list[_Choice] = [
            (name, app.picture(app.scenes[0]), partial(self._open, name))
            for name, app in self._apps.items()
        ]
        came_from = self.world.came_from
        if ".py:" in came_from:  # a user's own file
            name = Path(came_from.rpartition(":")[0]).stem
            choices.append((name, Look(Text("</>", 48, colour=_ACCENT)), self._leave))
        self._show("apps", choices, self._leave if came_from else None)

    def _open(self, name: str) -> None:
        app = self._apps[name]
        if len(app.scenes) == 1:
            self.world.switch(name)
            return
        choices: list[_Choice] = [
            (s, app.picture(s), partial(self.world.switch, f"{name}:{s}")) for s in app.scenes
        ]
        self._show(name, choices, self._show_apps)

    def _show(self, page: str, choices: list[_Choice], back: Callable[[], None] | None) -> None:
        world = self.world
        for tile in self._tiles:
            for part, _ in tile.parts:
                world.remove(part)
        self._page, self._shown_at, self._tiles = page, world.tick, []
        self._pressed.clear()
        zoom = min(world.size.x / 885, world.size.y / 498)
        places = _ring(world.size, len(choices))
        gap = min((a.get_distance(b) for a, b in combinations(places, 2)), default=math.inf)
        size = min(1.15 * zoom, gap / (2.2 * _RADIUS))
        for at, (name, picture, choose) in zip(places, choices, strict=True):
            tile = self._add(Tile(name, at, size, choose), picture, 0.82)
            label = Look(Text(name.replace("_", " "), min(15, 130 / len(name)), (0, 55)))
            for angle in (0, math.pi):
                tile.parts.append((world.add(Entity(label, at, angle=angle, layer=2)), 1))
        if back:
            self._add(Tile("back", world.size / 2, zoom * 0.42, back), _BACK, 1.0)

    def _add(self, tile: Tile, picture: Look, share: float) -> Tile:
        self._tiles.append(self.world.add(tile))
        tile.parts.append((self.world.add(Entity(picture, tile.position, layer=1)), share))
        return tile


def _ring(table: Vec2d, count: int) -> list[Vec2d]:
    """Return points evenly spaced along an ellipse, starting at the middle of the bottom."""
    angles = np.linspace(0, math.tau, 200)
    path = -np.sin(angles) * table.x * 0.34 + 1j * np.cos(angles) * table.y * 0.3
    travelled = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    places = np.interp(np.linspace(0, travelled[-1], count, endpoint=False), travelled, path)
    return [table / 2 + (place.real, place.imag) for place in places.tolist()]
