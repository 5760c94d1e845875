"""The label."""

import math
from dataclasses import replace
from typing import Literal, get_args

from shieldwall._config.settings import suggest
from shieldwall._protocol.looks import Colour, Look, Point, Text
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Widget

Side = Literal["bottom", "top", "both"]


class Label(Entity):
    """Text, or a look with text in it, that is upright for the people at one side of the table.

    For "both" sides it has a twin, half a turn around the centre of the table or of its parent.
    At a laptop it is upright, and has no twin.
    """

    kind = "label"

    def __init__(
        self,
        text: str | Look,
        at: Point,
        size: float = 20.0,
        *,
        side: Side = "bottom",
        colour: Colour | None = None,
        glow: float = 0.0,
        font: str | None = None,
        width: float | None = None,
        lines: int = 0,
        layer: int = 100,
    ) -> None:
        if side not in get_args(Side):
            raise ValueError(f"{side!r} is no side; {suggest(side, get_args(Side))}")
        super().__init__(None, at, angle=math.pi * (side == "top"), layer=layer)
        self.text, self.size, self.glow = text, size, glow
        self.font, self.width, self.lines = font, width, lines  # as in `Text`
        self.colour = colour  # None for the theme's
        self._internals = Lettering(self, side)


class Lettering(Widget):
    """Keeps a label's look, and its twin, up to date."""

    def __init__(self, label: Label, side: Side) -> None:
        self._label, self._twin = label, Entity() if side == "both" else None
        self._shown: object = None
        self._pose: object = None  # the label's, when its twin was last placed

    def added(self, engine: Engine) -> None:
        self._pose = None
        self.show(engine)

    def removing(self, engine: Engine) -> None:
        if self._twin:
            engine.remove(self._twin)

    def show(self, engine: Engine) -> None:
        label = self._label
        state = (
            label.text,
            label.size,
            label.colour,
            label.glow,
            label.font,
            label.width,
            label.lines,
        )
        if state != self._shown:
            self._shown, label.look = state, self._look(label.colour or engine.theme.text)
        if self._twin is None:
            return
        twin, parent = self._twin, engine.hierarchy.parents.get(label)
        if not twin.alive:
            engine.add(twin, parent)
        look = None if engine.at_laptop else label.look
        style = look, label.live, label.layer, label.players_only, label.scale, label.tint
        if style != (twin.look, twin.live, twin.layer, twin.players_only, twin.scale, twin.tint):
            twin.look, twin.live, twin.layer, twin.players_only, twin.scale, twin.tint = style
        if (pose := (label.position, label.angle, parent)) != self._pose:
            self._pose, twin.angle = pose, label.angle + math.pi
            twin.position = -label.position if parent else engine.size - label.position

    def _look(self, colour: Colour) -> Look | None:
        label = self._label
        if isinstance(label.text, Look):
            return Look(*label.text.parts, upright=True)
        text = Text(str(label.text), label.size, colour=colour, glow=label.glow, font=label.font)
        text = replace(text, width=label.width, lines=label.lines)
        return Look(text, upright=True) if text.text else None
