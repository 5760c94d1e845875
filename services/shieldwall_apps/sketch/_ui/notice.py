"""Text messages, such as that the canvas is full, and hints at what a button does."""

from shieldwall_server.api import (
    Colour,
    Event,
    Label,
    Look,
    Stroke,
    Text,
    Timer,
    World,
    mixed,
    ticks,
)
from .icons import BRIGHT, PAPER, WARNING

_LAYER = 70
_WIDTH = 400.0  # mm, at most


class Notice:
    """One message at a time, shown to both long sides of the table."""

    def __init__(self, world: World) -> None:
        self.text = ""  # in English
        self._world, self._timer = world, Timer()
        self._is_warning = False
        at = world.size.x / 2, world.size.y * 0.8
        self._label = world.add(Label("", at, side="both", layer=_LAYER))
        self._label.players_only, self._label.scale = True, (max(world.scale, 1),) * 2

    def show(self, text: str, seconds: float = 4.0, **values: str) -> None:
        """Show a translatable warning, with `values` in its placeholders."""
        self._is_warning = True
        if self._put(text, values, seconds, WARNING):
            self._world.emit(Event("notice", self._world.size / 2, sound="loss"))

    def hint(self, text: str) -> None:
        """Show a translatable hint, unless a warning is shown."""
        if not self._is_warning:
            self._put(text, {}, 4.0, self._world.theme.accent)

    def withdraw(self, text: str) -> None:
        """Hide that hint, if it is still shown."""
        if self.text == text:
            self._hide()

    def _put(self, text: str, values: dict[str, str], seconds: float, rim: Colour) -> bool:
        """Show a message for that long, and return whether it is new."""
        world = self._world
        self._timer.cancel()
        self._timer = world.after(ticks(seconds), self._hide)
        if (english := text.format(**values)) == self.text:
            return False
        self.text, width = english, min(_WIDTH, world.size.x * 0.75)
        ends = [(-width / 2, 0), (width / 2, 0)]
        self._label.text = Look(
            Stroke(ends, 40, colour=rim, glow=8),
            Stroke(ends, 38, colour=mixed(PAPER, rim, 0.1)),
            Text(world.translate(text, **values), 13, colour=BRIGHT, width=width, lines=2),
        )
        return True

    def _hide(self) -> None:
        self.text = self._label.text = ""
        self._is_warning = False
