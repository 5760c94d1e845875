"""An app's title and instruction, shown when it opens and while a demo plays."""

from shieldwall._protocol.colours import faded
from shieldwall._protocol.looks import WHITE, Look, Polygon, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.engine import Engine

_SHOWN_TICKS, _FADE_TICKS = ticks(4), ticks(0.4)
_REPEAT_TICKS = ticks(15)  # while a demo plays
_WIDTH = 420.0
_MARGIN = 55.0  # mm on each side, which keeps it off the menu buttons


class TitleCard:
    """When the app is `opening`, it stays for some seconds or until a person acts."""

    def __init__(self, engine: Engine, title: str, instruction: str, opening: bool) -> None:
        self._engine, self._opening, self._opacity = engine, opening, 0.0
        theme, translate = engine.theme, engine.translator.translate
        rows = [
            Text(translate(title), 34, (0, 34), colour=theme.text, width=_WIDTH - 30, lines=1),
            Text(
                translate(instruction), 15, (0, 64), colour=theme.text, width=_WIDTH - 30, lines=1
            ),
            Text(translate("Touch to play"), 15, (0, 86), colour=theme.accent),
        ]
        self._for_players, self._for_passers_by = (
            Look(
                Polygon(
                    box(_WIDTH, height, (0, 6 + height / 2), radius=14),
                    colour=faded(theme.background, 0.85),
                ),
                *(row for row in shown if row.text),
            )
            for height, shown in ((78, rows[:2]), (98, rows))
        )
        self._label = Label("", engine.size / 2, side="both", layer=124)
        scale = min(engine.size.x / (_WIDTH + 2 * _MARGIN), engine.size.y / 470)
        self._label.scale, self._label.players_only = (scale, scale), True

    def update(self, active: bool, demo: bool) -> None:
        engine, label = self._engine, self._label
        self._opening &= engine.tick < _SHOWN_TICKS and not active
        shown = engine.tick % _REPEAT_TICKS < _SHOWN_TICKS if demo else self._opening
        self._opacity = min(max(self._opacity + (1 if shown else -1) / _FADE_TICKS, 0), 1)
        label.text = self._for_passers_by if demo else self._for_players
        label.tint = faded(WHITE, self._opacity)
        if not self._opacity:
            engine.remove(label)
        elif not label.alive:
            engine.add(label)
