"""Text messages, such as that the canvas is full."""

from shieldwall_server.api import Event, Label, Look, Stroke, Text, Timer, World, ticks
from .icons import WARNING

_LAYER = 70
_WIDTH = 400.0  # mm, at most


class Notice:
    """One message at a time, shown to both long sides of the table."""

    def __init__(self, world: World) -> None:
        self.text = ""  # in English
        self._world, self._timer = world, Timer()
        at = world.size.x / 2, world.size.y * 0.8
        self._label = world.add(Label("", at, side="both", layer=_LAYER))
        self._label.players_only = True

    def show(self, text: str, seconds: float = 4.0, **values: str) -> None:
        """Show a translatable message, with `values` in its placeholders."""
        world = self._world
        self._timer.cancel()
        self._timer = world.after(ticks(seconds), self._hide)
        if (english := text.format(**values)) == self.text:
            return
        self.text, width = english, min(_WIDTH, world.size.x * 0.8)
        ends = [(-width / 2, 0), (width / 2, 0)]
        self._label.text = Look(
            Stroke(ends, 40, colour=WARNING, glow=8),
            Stroke(ends, 38, colour=(34, 22, 28)),
            Text(world.translate(text, **values), 13, colour=(255, 236, 225), width=width, lines=2),
        )
        world.emit(Event("notice", world.size / 2, sound="loss"))

    def _hide(self) -> None:
        self.text = self._label.text = ""
