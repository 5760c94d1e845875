"""The touch-and-hold buttons, at the table's two ends, that open the launcher."""

from collections.abc import Iterator
from functools import partial

from shieldwall._protocol.looks import Dots, Look
from shieldwall_server._internals import internals
from shieldwall_server._sim.catalogue import LAUNCHER
from shieldwall_server._widgets.button import Button
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.world import World

_INSET = 22.0  # mm from the edge


def menu_buttons(world: World) -> Iterator[Button]:
    icon = Look(Dots(box(8.4, 8.4), 2.5, colour=internals(world).theme.shade(0.75)))
    for x in (_INSET, world.size.x - _INSET):
        at, action = (x, world.size.y / 2), partial(world.switch, LAUNCHER)
        button = Button(icon, at, action, radius=16, hold=1.5, name="menu", layer=120)
        button.kind, button.players_only = "menu", True
        yield button
