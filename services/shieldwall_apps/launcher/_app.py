"""The launcher's menu. Its tiles form a ring, so that some are near every side of the table."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shieldwall_server.api import (
    App,
    Button,
    Entity,
    Event,
    Label,
    Look,
    Polygon,
    Stroke,
    Text,
    Vec2d,
    box,
    installed_apps,
    ticks,
)

_IDLE_TICKS = ticks(30)  # an untouched menu then returns to the previous app
_LOCKED_IDLE_TICKS = ticks(3)
_RADIUS = 72.0


class _Choice(NamedTuple):
    name: str
    title: str
    picture: Look
    choose: Callable[[], None]


class Launcher(App):
    """The menu of apps, and of an app's scenes."""

    title = "Menu"
    ignored_inputs = ("hands", "second_finger")
    controls = (("Click a picture", "open it"),)

    def start(self) -> None:
        world, theme = self.world, self.world.theme
        edge = box(*world.size, world.size / 2)
        stripes = Polygon(edge, stripes=22, colour=theme.shade(0.025))
        world.add(Entity(Look(Polygon(edge, colour=theme.background), stripes), layer=-1))
        world.add(Entity(theme.logo_within(190 * world.scale, 110 * world.scale), world.size / 2))
        apps = {} if world.launcher_locked else installed_apps()
        offered = [name for name in world.offered_apps or apps if name in apps]
        self._apps = {name: apps[name] for name in offered if apps[name] is not type(self)}
        self._tiles: list[Button] = []
        self._show_apps()

    def on_tick(self) -> None:
        world = self.world
        timeout = _LOCKED_IDLE_TICKS if world.launcher_locked else _IDLE_TICKS
        if min(world.idle_ticks, world.tick) >= timeout:
            self._leave()

    def status(self) -> dict[str, Any]:
        return {"phase": self._page}

    def _leave(self) -> None:
        if self.world.came_from:
            self.world.switch(self.world.came_from)

    def _show_apps(self) -> None:
        choices = [
            _Choice(name, _title(name, app), app.picture(app.scenes[0]), partial(self._open, name))
            for name, app in self._apps.items()
        ]
        came_from = self.world.came_from
        if ".py:" in came_from:  # a user's own file
            name = Path(came_from.rpartition(":")[0]).stem
            picture = Look(Text("</>", 48, colour=self.world.theme.accent))
            choices.append(_Choice(name, _title(name), picture, self._leave))
        self._show("apps", choices, self._leave if came_from else None)

    def _open(self, name: str) -> None:
        app, switch = self._apps[name], self.world.switch
        if len(app.scenes) == 1 or app.has_scene_menu:
            switch(name)
            return
        choices = [
            _Choice(scene, _title(scene), app.picture(scene), partial(switch, f"{name}:{scene}"))
            for scene in app.scenes
        ]
        self._show(name, choices, self._show_apps)

    def _show(self, page: str, choices: list[_Choice], back: Callable[[], None] | None) -> None:
        world = self.world
        for tile in self._tiles:
            world.remove(tile)
        self._page, self._tiles = page, []
        places = _ring(world.size, len(choices))
        gap = min((a.get_distance(b) for a, b in combinations(places, 2)), default=math.inf)
        radius = min(0.155 * world.size.x, 0.166 * world.size.y, gap / 2.2)
        for at, choice in zip(places, choices, strict=True):
            tile = self._add_tile(choice, at, radius / _RADIUS)
            tile.icon.scale = 0.72, 0.72
            title = world.translate(choice.title)
            world.add(Label(title, (0, 47), 14, side="both", width=82, lines=1), tile)
        if back:
            colour = world.theme.shade(0.8)
            cross = Look(*(Stroke([(-26, y), (26, -y)], 9, colour=colour) for y in (-26, 26)))
            at = world.size / 2 + (135 * world.scale if world.theme.logo else 0, 0)
            self._add_tile(_Choice("back", "", cross, back), at, world.scale * 0.42)

    def _add_tile(self, choice: _Choice, at: Vec2d, size: float) -> Button:
        def choose() -> None:
            self.world.emit(Event("chosen", at, effect="ring", sound="chime", size=110))
            choice.choose()

        tile = Button(choice.picture, at, choose, radius=_RADIUS, name=choice.name)
        tile.kind, tile.scale = "tile", (0.6 * size,) * 2
        self._tiles.append(self.world.add(tile))
        self.world.animate(tile, ticks(0.15), "out", scale=size)
        return tile


def _title(name: str, app: type[App] = App) -> str:
    """Return the app's title, or else a name as words. An older app's `title` may be anything."""
    has_title = isinstance(app.title, str) and app.title
    return app.title if has_title else name.replace("_", " ").capitalize()


def _ring(table: Vec2d, count: int) -> list[Vec2d]:
    """Return points evenly spaced along an ellipse, starting at the middle of the bottom."""
    angles = np.linspace(0, math.tau, 200)
    path = -np.sin(angles) * table.x * 0.34 + 1j * np.cos(angles) * table.y * 0.3
    travelled = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    places = np.interp(np.linspace(0, travelled[-1], count, endpoint=False), travelled, path)
    return [table / 2 + (place.real, place.imag) for place in places.tolist()]
