"""The touch-and-hold buttons, at the table's two ends, that open the launcher."""

import math
from collections.abc import Iterator
from functools import partial

from shieldwall._base.translation import translatable
from shieldwall._config.app_names import LAUNCHER
from shieldwall._protocol.looks import Look, Polygon, Text
from shieldwall_server._internals import internals
from shieldwall_server._widgets.button import Button
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.world import World

MENU_CONTROL = translatable("Menu button"), translatable("other games; it is at the left and right")
_INSET = 22.0  # mm from the edge


def menu_buttons(world: World) -> Iterator[Button]:
    theme, translate = internals(world).theme, internals(world).translator.translate
    tiles = [
        Polygon(box(5.6, 5.6, at, radius=1.2), colour=theme.accent) for at in box(7.2, 7.2, (0, -4))
    ]
    word = Text(translate("Menu"), 7.5, (0, 7.5), colour=theme.text, width=23, lines=1)
    icon = Look(*tiles, word, upright=True)
    for x, angle in (_INSET, 0), (world.size.x - _INSET, math.pi):
        at, action = (x, world.size.y / 2), partial(world.switch, LAUNCHER)
        button = Button(icon, at, action, radius=16, hold=1.5, name="menu", angle=angle, layer=120)
        button.kind, button.players_only = "menu", True
        yield button
