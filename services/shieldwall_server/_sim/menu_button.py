"""The touch-and-hold buttons, at the table's two ends, that open the launcher."""

import math
from functools import partial

from shieldwall._base.translation import translatable
from shieldwall._config.app_names import LAUNCHER
from shieldwall._protocol.looks import Look, Polygon, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._internals import internals
from shieldwall_server._physics.entity import Entity
from shieldwall_server._sim.title_card import strip_look
from shieldwall_server._widgets.button import Button
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.world import World

MENU_CONTROL = translatable("Menu button"), translatable("other games; it is at the left and right")
_INSET = 22.0  # mm from the edge
_HINT_WIDTH = 150.0  # mm
_HINT_TICKS = ticks(2)  # after the finger has left


class MenuButton(Button):
    """Opens the launcher. A finger on it brings up a hint that it must be held."""

    kind = "menu"

    def __init__(self, world: World, right: bool) -> None:
        self._engine = engine = internals(world)
        theme, translate = engine.theme, engine.translator.translate
        tiles = [
            Polygon(box(5.6, 5.6, at, radius=1.2), colour=theme.accent)
            for at in box(7.2, 7.2, (0, -4))
        ]
        word = Text(translate("Menu"), 7.5, (0, 7.5), colour=theme.text, width=23, lines=1)
        super().__init__(
            Look(*tiles, word, upright=True),
            (world.size.x - _INSET if right else _INSET, world.size.y / 2),
            partial(world.switch, LAUNCHER),
            radius=16,
            hold=1.5,
            name="menu",
            angle=math.pi * right,
            layer=120,
        )
        beside = (-1 if right else 1) * (_INSET + 4 + _HINT_WIDTH / 2)
        self.hint = Entity(None, self.position + (beside, 0), layer=124)
        self.players_only = self.hint.players_only = True
        self._hint_until = 0

    def update_hint(self) -> None:
        engine = self._engine
        if self.touch and not self.touch.is_mouse:
            self._hint_until = engine.tick + _HINT_TICKS
            if not self.hint.alive:
                engine.add(self.hint)
                engine.add(self._label(), self.hint)
        elif self._hint_until and engine.tick >= self._hint_until:
            self._hint_until = 0
            engine.remove(self.hint)

    def _label(self) -> Label:
        words = self._engine.translator.translate("Hold for more games")
        return Label(strip_look(self._engine.theme, words, _HINT_WIDTH), (0, 12), side="both")
