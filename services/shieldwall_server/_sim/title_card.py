"""An app's title and instruction, shown over the first seconds of a run."""

from shieldwall._protocol.colours import faded
from shieldwall._protocol.looks import WHITE, Look, Polygon, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._internals import internals
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.world import World

_SHOWN_TICKS, _FADE_TICKS = ticks(4), ticks(0.4)
_REPEAT_TICKS = ticks(10)  # in the attract loop
_WIDTH, _HEIGHT = 420.0, 84.0


class TitleCard:
    """It fades after some seconds, or when a person acts. For passers-by it comes back."""

    def __init__(self, world: World, title: str, instruction: str, repeats: bool) -> None:
        theme, translate = internals(world).theme, internals(world).translator.translate
        self._world, self._repeats, self._opacity = world, repeats, 1.0
        self._dismissed = False
        invitation = translate("Touch to play") if repeats else ""
        rows = (
            (translate(title), 34, theme.text),
            (translate(instruction), 15, theme.text),
            (invitation, 13, theme.accent),
        )
        parts, y = [], -_HEIGHT / 2 + 4
        for text, size, colour in (row for row in rows if row[0]):
            parts.append(
                Text(text, size, (0, y + 0.65 * size), colour=colour, width=_WIDTH - 30, lines=1)
            )
            y += 1.2 * size + 2
        height = y + 8 + _HEIGHT / 2
        plate = box(_WIDTH, height, (0, (height - _HEIGHT) / 2), radius=14)
        look = Look(Polygon(plate, colour=faded(theme.background, 0.85)), *parts)
        scale = min(world.size.x / (_WIDTH + 110), 1.3 * world.size.y / 498)
        at = world.size / 2 + (0, scale * (_HEIGHT / 2 + 6))
        self._label = world.add(Label(look, at, side="both", layer=124))
        self._label.scale, self._label.players_only = (scale, scale), True

    def update(self, active: bool) -> None:
        world = self._world
        self._dismissed |= active and not world.demo
        age = world.tick % _REPEAT_TICKS if self._repeats else world.tick
        shown = age < _SHOWN_TICKS and not self._dismissed
        self._opacity = min(max(self._opacity + (1 if shown else -1) / _FADE_TICKS, 0), 1)
        self._label.tint = faded(WHITE, self._opacity)
        if not self._opacity:
            world.remove(self._label)
        elif not self._label.alive:
            world.add(self._label)
