"""The entries of a playfield file. Lengths are in playfield units; a ball is 19 wide."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from shieldwall_server.api import Colour, Settings

VERSION = 1
BALL_RADIUS = 9.5
TOP_SPEED = 1800.0
_FAR = 3000


def _hex(text: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", text):
        raise ValueError('write a colour like "#ff8000"')
    return text


def _fits(value: object, counts: tuple[int, ...], least: float, most: float) -> bool:
    return (
        isinstance(value, list)
        and len(value) in counts
        and all(type(number) in (int, float) and least <= number <= most for number in value)
    )


def _pair(form: str, least: float, most: float) -> BeforeValidator:
    def check(value: object) -> object:
        if not _fits(value, (2,), least, most):
            raise ValueError(f"write it as {form}, with numbers from {least:g} to {most:g}")
        return value

    return BeforeValidator(check)


def _list(form: str, counts: tuple[int, ...], fewest: int, most: int) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list) or not fewest <= len(value) <= most:
            amount = fewest if fewest == most else f"{fewest} to {most}"
            raise ValueError(f"it must be a list of {amount} places, each {form}")
        for number, place in enumerate(value, 1):
            if not _fits(place, counts, -_FAR, _FAR):
                raise ValueError(f"place {number} is {place!r:.40}; write it as {form}")
        return value

    return BeforeValidator(check)


_CORNER = "[x, y] or [x, y, rounding]"
_Hex = Annotated[str, AfterValidator(_hex)]
_Speed = Annotated[float, Field(ge=0, le=TOP_SPEED)]
_Speeds = Annotated[tuple[float, float], _pair("[weakest, strongest]", 100, TOP_SPEED)]
_Place = Annotated[tuple[float, float], _pair("[x, y]", 0, _FAR)]
_Places = tuple[tuple[float, ...], ...]


class Header(Settings):
    version: Literal[1]
    name: str = Field(min_length=1, max_length=24)
    size: Annotated[tuple[float, float], _pair("[width, height]", 150, _FAR)]
    gravity: float = Field(default=600, ge=50, le=3000)


class _Painted(Settings):
    colour: _Hex = "#3c96ff"

    @property
    def rgb(self) -> Colour:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue


class Outline(_Painted):
    points: Annotated[_Places, _list(_CORNER, (2, 3), 3, 200)]
    bounce: float = Field(default=0.45, ge=0, le=1)


class Plunger(Settings):
    at: _Place
    speed: _Speeds = (820, 1170)


class Display(Settings):
    score: _Place
    best: _Place
    name: _Place | None = None


class Piece(_Painted):
    """An entry of which there may be many."""

    mirror: bool = False

    def mirrored(self, width: float) -> Self:
        return self.model_copy(update=self._mirror_image(width))

    def _mirror_image(self, width: float) -> dict[str, Any]:
        raise NotImplementedError


class Line(Piece):
    points: Annotated[_Places, _list(_CORNER, (2, 3), 2, 200)]

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"points": tuple((width - x, *rest) for x, *rest in self.points)}


class Spot(Piece):
    at: _Place

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"at": (width - self.at[0], self.at[1])}


class Wall(Line):
    bounce: float = Field(default=0.45, ge=0, le=1)


class Drain(Line):
    pass


class Gate(Line):
    points: Annotated[_Places, _list("[x, y]", (2,), 2, 2)]

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"points": super()._mirror_image(width)["points"][::-1]}


class Slingshot(Line):
    points: Annotated[_Places, _list("[x, y]", (2,), 3, 3)]
    colour: _Hex = "#46eb8c"
    kick: _Speed = 520


class Ramp(Line):
    score: int = Field(default=2000, ge=0, le=10**6)


class Flipper(Spot):
    side: Literal["left", "right"]
    colour: _Hex = "#ff4664"
    length: float = Field(default=60, ge=25, le=90)
    angle: float = Field(ge=-360, le=360)
    swing: float = Field(ge=-120, le=120)
    button: _Place | None = None

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return super()._mirror_image(width) | {
            "side": "right" if self.side == "left" else "left",
            "angle": 180 - self.angle,
            "swing": -self.swing,
            "button": self.button and (width - self.button[0], self.button[1]),
        }


class Bumper(Spot):
    radius: float = Field(default=21, ge=5, le=80)
    kick: _Speed = 560
    score: int = Field(default=100, ge=0, le=10**6)


class Magnet(Spot):
    reach: float = Field(default=52, ge=25, le=200)
    catches: bool = False


class Bank(Piece):
    kind: Literal["lane", "drop", "stand"]
    award: Literal["multiplier", "magnet", "frenzy", "saver"]
    places: Annotated[_Places, _list("[x, y, angle]", (3,), 1, 12)]
    score: int = Field(default=500, ge=0, le=10**6)

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"places": tuple((width - x, y, -angle) for x, y, angle in self.places)}


P = TypeVar("P", bound=Piece)


@dataclass(frozen=True, eq=False)
class Playfield:
    """A whole playfield, with mirrored entries expanded."""

    header: Header
    outline: Outline
    plunger: Plunger
    display: Display
    pieces: tuple[tuple[str, Piece], ...]  # each with the words that name it in a message

    def every(self, kind: type[P]) -> list[P]:
        return [piece for _, piece in self.pieces if isinstance(piece, kind)]
