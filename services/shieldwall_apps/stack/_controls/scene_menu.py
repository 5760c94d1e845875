"""The panel of scenes that one button of the tray opens."""

from collections.abc import Callable, Sequence
from functools import partial

from shieldwall_server.api import Button, Entity, Label, Look, Polygon, Stroke, World, box, ticks
from .. import _art as art

_COLUMNS, _PITCH = 3, 68.0
_MARGIN = 44.0  # mm from the right edge, for the launcher's button
_IDLE_TICKS = ticks(10)


class SceneMenu:
    """It closes on a choice, on a press on the sky, and when it is left alone."""

    def __init__(
        self, world: World, opener: Button, scenes: Sequence[str], choose: Callable[[str], None]
    ) -> None:
        self._world, self._opener, self._scenes, self._choose = world, opener, scenes, choose
        self._panel: Entity | None = None
        self._opened = 0  # a tick

    @property
    def is_open(self) -> bool:
        return self._panel is not None

    def open(self, current: str) -> None:
        world, theme, zoom = self._world, self._world.theme, max(self._opener.scale[0], 1)
        rows = -(-len(self._scenes) // _COLUMNS)
        width, height = _COLUMNS * _PITCH + 8, rows * _PITCH + 12
        edge = box(width, height, radius=12)
        look = Look(
            Polygon(edge, colour=theme.shade(0.09)), Stroke(edge, 1, True, colour=theme.shade(0.36))
        )
        x, y = self._opener.position
        at = min(x, world.size.x - _MARGIN - zoom * width / 2), y - zoom * (height / 2 + 32)
        self._panel, self._opened = world.add(Entity(look, at, layer=40)), world.tick
        self._panel.scale, self._panel.players_only = (zoom, zoom), True
        for index, scene in enumerate(self._scenes):
            row, column = divmod(index, _COLUMNS)
            at = (column - (_COLUMNS - 1) / 2) * _PITCH, (row - (rows - 1) / 2) * _PITCH - 6
            action = partial(self._on_button, scene)
            button = Button(art.picture(scene, 30), at, action, radius=24, name=scene)
            button.on = scene == current
            world.add(button, self._panel)
            title = world.translate(scene.capitalize())
            world.add(Label(title, (0, 32), 10, width=_PITCH - 4, lines=1), button)

    def close(self) -> None:
        if self._panel:
            self._world.remove(self._panel)
        self._panel = None

    def update(self) -> None:
        if self._world.tick - self._opened > _IDLE_TICKS:
            self.close()

    def _on_button(self, scene: str) -> None:
        self.close()
        self._choose(scene)
