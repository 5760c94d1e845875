"""An app's title and instruction, shown when it opens and while a demo plays."""

from shieldwall._protocol.colours import faded
from shieldwall._protocol.looks import WHITE, Look, Polygon, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.engine import Engine
from shieldwall_server._world.theme import Theme

_CARD_TICKS, _FADE_TICKS = ticks(3), ticks(0.4)
_WIDTH = 420.0
_PLATE_OPACITY = 0.85
_MARGIN = 55.0  # mm on each side, which keeps it off the menu buttons
_STRIP_INSET = 54.0  # mm from the table's edge


class TitleCard:
    """A card in the middle of the table for three seconds, and then a thin strip near the edge.

    They show during a demo, and in an app that is `opening` until a person acts.
    """

    def __init__(
        self, engine: Engine, title: str, instruction: str, opening: bool, strip_y: float | None
    ) -> None:
        self._engine, self._opening, self._age = engine, opening, 0
        translate = engine.translator.translate
        self._title, self._instruction = translate(title), translate(instruction)
        self._invitations = translate("Touch to play"), translate("Click to play")
        self._looks: dict[str, tuple[Look, Look]] = {}  # by invitation
        scale = min(engine.size.x / (_WIDTH + 2 * _MARGIN), engine.size.y / 470)
        self._card = Label("", engine.size / 2, side="both", layer=124)
        x, height = engine.size.x / 2, engine.size.y
        if strip_y is None:
            self._strip = Label("", (x, height - _STRIP_INSET * scale), side="both", layer=124)
        else:
            self._strip = Label("", (x, height * strip_y), layer=124)
        self._opacities = dict.fromkeys((self._card, self._strip), 0.0)
        for label in self._opacities:
            label.scale, label.players_only = (scale, scale), True

    def update(self, active: bool, demo: bool) -> None:
        self._opening &= not active
        self._age = self._age + 1 if demo or self._opening else 0
        if not (self._age or any(self._opacities.values())):
            return
        invitation = self._invitations[self._engine.at_laptop] if demo else ""
        if invitation not in self._looks:
            self._looks[invitation] = self._card_look(invitation), self._strip_look(invitation)
        card, strip = self._looks[invitation]
        self._fade(self._card, card, shown=0 < self._age <= _CARD_TICKS)
        self._fade(self._strip, strip, shown=self._age > _CARD_TICKS)

    def _card_look(self, invitation: str) -> Look:
        theme, height = self._engine.theme, 98 if invitation else 78
        plate = box(_WIDTH, height, (0, 6 + height / 2), radius=14)
        rows = [
            Text(self._title, 34, (0, 34), colour=theme.text, width=_WIDTH - 30, lines=1),
            Text(self._instruction, 15, (0, 64), colour=theme.text, width=_WIDTH - 30, lines=1),
            Text(invitation, 15, (0, 86), colour=theme.accent),
        ]
        colour = faded(theme.background, _PLATE_OPACITY)
        return Look(Polygon(plate, colour=colour), *(row for row in rows if row.text))

    def _strip_look(self, invitation: str) -> Look:
        if invitation:
            return strip_look(self._engine.theme, f"{self._title}  ·  {invitation}", 220)
        return strip_look(self._engine.theme, self._instruction or self._title, 380)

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


def strip_look(theme: Theme, text: str, width: float) -> Look:
    """Return one line of text on a rounded plate."""
    return Look(
        Polygon(box(width, 22, radius=11), colour=faded(theme.background, _PLATE_OPACITY)),
        Text(text, 12, colour=theme.accent, width=width - 20, lines=1),
    )
