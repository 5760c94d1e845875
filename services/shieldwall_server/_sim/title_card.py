"""An app's title and instruction, shown when it opens and while a demo plays."""

from shieldwall._protocol.colours import faded
from shieldwall._protocol.looks import WHITE, Look, Polygon, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.engine import Engine

_CARD_TICKS, _FADE_TICKS = ticks(3), ticks(0.4)
_WIDTH = 420.0
_MARGIN = 55.0  # mm on each side, which keeps it off the menu buttons
_STRIP_INSET = 54.0  # mm from the table's edge


class TitleCard:
    """A card in the middle of the table for three seconds, and then a thin strip near the edge.

    They show during a demo, and in an app that is `opening` until a person acts.
    """

    def __init__(self, engine: Engine, title: str, instruction: str, opening: bool) -> None:
        self._engine, self._opening, self._age = engine, opening, 0
        theme, translate = engine.theme, engine.translator.translate
        title, instruction = translate(title), translate(instruction)
        invitation, plate = translate("Touch to play"), faded(theme.background, 0.85)
        rows = [
            Text(title, 34, (0, 34), colour=theme.text, width=_WIDTH - 30, lines=1),
            Text(instruction, 15, (0, 64), colour=theme.text, width=_WIDTH - 30, lines=1),
            Text(invitation, 15, (0, 86), colour=theme.accent),
        ]
        # Each pair has the look for players, and then the one for a demo.
        self._cards = [
            Look(
                Polygon(box(_WIDTH, height, (0, 6 + height / 2), radius=14), colour=plate),
                *(row for row in shown if row.text),
            )
            for height, shown in ((78, rows[:2]), (98, rows))
        ]
        self._strips = [
            Look(
                Polygon(box(width, 22, radius=11), colour=plate),
                Text(text, 12, colour=theme.accent, width=width - 20, lines=1),
            )
            for text, width in ((instruction or title, 380), (f"{title}  ·  {invitation}", 220))
        ]
        scale = min(engine.size.x / (_WIDTH + 2 * _MARGIN), engine.size.y / 470)
        near_edge = engine.size.x / 2, engine.size.y - _STRIP_INSET * scale
        self._card, self._strip = (
            Label("", at, side="both", layer=124) for at in (engine.size / 2, near_edge)
        )
        self._opacities = dict.fromkeys((self._card, self._strip), 0.0)
        for label in self._opacities:
            label.scale, label.players_only = (scale, scale), True

    def update(self, active: bool, demo: bool) -> None:
        self._opening &= not active
        self._age = self._age + 1 if demo or self._opening else 0
        self._fade(self._card, self._cards[demo], shown=0 < self._age <= _CARD_TICKS)
        self._fade(self._strip, self._strips[demo], shown=self._age > _CARD_TICKS)

    def _fade(self, label: Label, look: Look, shown: bool) -> None:
        before = self._opacities[label]
        if not (shown or before):
            return
        opacity = min(max(before + (1 if shown else -1) / _FADE_TICKS, 0), 1)
        self._opacities[label], label.text, label.tint = opacity, look, faded(WHITE, opacity)
        if not opacity:
            self._engine.remove(label)
        elif not label.alive:
            self._engine.add(label)
