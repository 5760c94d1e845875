"""Events: things that happen once, and what a display shows and plays for them."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from shieldwall._protocol import wire
from shieldwall._protocol.looks import WHITE, Colour, Point, pack_colour, unpack_colour

Effect = Literal["", "sparks", "flash", "ring", "fire", "fireworks"]
Sound = Literal[
    "",
    "launch",
    "hit",
    "bounce",
    "destruction",
    "fireworks",
    "chime",
    "knock",  # soft, of wood on wood
    "click",  # of a button or a switch
    "thump",
    "bell",
    "blip",
    "zap",
    "spring",
    "whoosh",
    "hum",
    "fanfare",
    "loss",
]


@dataclass(frozen=True)
class Event:
    kind: str  # the app's own word for what happened
    at: Point  # mm
    _: KW_ONLY
    effect: Effect = ""
    sound: Sound = ""
    colour: Colour = WHITE
    size: float = 20.0  # mm: how far the effect reaches, or the length that burns
    angle: float = 0.0  # of the line that burns

    @cached_property
    def _row(self) -> tuple[Any, ...]:
        """The wire form, in whole millimetres. It is cached, since thirty snapshots repeat it."""
        numbers = self.at[0], self.at[1], self.size, self.angle * 100
        names = self.kind, self.effect, self.sound
        return *names, pack_colour(self.colour), *(round(float(number)) for number in numbers)


def read_event(row: list[Any]) -> Event:
    kind, effect, sound, colour, *rest = wire.items(row, "an event", 32, 8)
    x, y, size, angle = (wire.number(value, "an event's place", -1e6, 1e6) for value in rest[:4])
    for word in (kind, effect, sound):
        wire.text(word, "an event's name")
    return Event(
        kind,
        (x, y),
        effect=effect,
        sound=sound,
        colour=unpack_colour(colour),
        size=size,
        angle=angle / 100,
    )
