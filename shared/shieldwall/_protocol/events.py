"""Events: things that happen once, and what a display shows and plays for them."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

from shieldwall._protocol import wire
from shieldwall._protocol.looks import WHITE, Colour, Point, pack_colour, unpack_colour

MAX_SOUNDS = 32  # playing at once, besides the built-in sounds of events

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
    sound: Sound | str | os.PathLike[str] = ""  # a built-in sound, or a file
    colour: Colour = WHITE
    size: float = 20.0  # mm: how far the effect reaches, or the length that burns
    angle: float = 0.0  # of the line that burns
    volume: float = 1.0

    def __post_init__(self) -> None:
        check_volume(self.volume)
        pack_colour(self.colour)


def event_row(event: Event) -> tuple[Any, ...]:
    """Return the wire form, in whole millimetres."""
    return (
        event.kind,
        event.effect,
        "" if is_sound_file(event.sound) else event.sound,  # a file is among the playing sounds
        pack_colour(event.colour),
        *map(round, map(float, (event.at[0], event.at[1], event.size))),
        round(float(event.angle * 100)),
        round(float(event.volume * 100)),
    )


def check_event(event: Event) -> None:
    """Raise `BadMessage` unless a display would accept the event."""
    for number in (*event.at, event.size, event.angle):
        wire.number(float(number), "its place, size and angle")
    read_event(list(event_row(event)))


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
        volume=wire.number(rest[4], "a volume", 0, 100) / 100 if len(rest) > 4 else 1.0,
    )


class PlayingSound(NamedTuple):
    """A sound that snapshots list for as long as it plays, so that late displays hear it too."""

    id: int
    sound: str  # an asset's id, or the name of a built-in sound
    age: float  # seconds
    volume: float
    loop: bool


def read_playing_sound(row: list[Any]) -> PlayingSound:
    number, sound, age, volume, loop = row
    return PlayingSound(
        wire.integer(number, "an id"),
        wire.text(sound, "a sound"),
        wire.number(age, "an age", 0),
        wire.number(volume, "a volume", 0, 1),
        bool(loop),
    )


def is_sound_file(sound: str | os.PathLike[str]) -> bool:
    return "." in str(sound)


def check_volume(volume: float) -> float:
    if not 0 <= volume <= 1:
        raise ValueError(f"a volume must be from 0 to 1, not {volume}")
    return float(volume)
