"""The entries of a playfield file. Lengths are the playfield's own, in which a ball is 19 wide."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from shieldwall_server.api import Colour, Settings

VERSION = 1
BALL_RADIUS = 9.5
TOP_SPEED = 1800.0


def _hex(text: str) -> str:
    if len(text) != 7 or text[0] != "#" or set(text[1:].lower()) - set("0123456789abcdef"):
        raise PydanticCustomError("colour", 'write a colour like "#ff8000"')
    return text


def _numbers(form: str, *counts: int) -> AfterValidator:
    def check(numbers: tuple[float, ...]) -> tuple[float, ...]:
        if len(numbers) not in counts:
            raise PydanticCustomError("numbers", f"write it as {form}")
        return numbers

    return AfterValidator(check)


_Number = Annotated[float, Field(ge=-5000, le=5000, strict=True)]
_Hex = Annotated[str, AfterValidator(_hex)]
_Speed = Annotated[float, Field(ge=0, le=TOP_SPEED, strict=True)]
Place = Annotated[tuple[_Number, ...], _numbers("[x, y]", 2)]
Corner = Annotated[tuple[_Number, ...], _numbers("[x, y] or [x, y, rounding]", 2, 3)]
_Pose = Annotated[tuple[_Number, ...], _numbers("[x, y, angle]", 3)]


class Header(Settings):
    version: Literal[1]
    name: str = Field(min_length=1, max_length=24)
    size: tuple[Annotated[float, Field(ge=150, le=3000)], Annotated[float, Field(ge=150, le=3000)]]
    gravity: float = Field(default=600, ge=50, le=3000)


class _Painted(Settings):
    colour: _Hex = "#3c96ff"

    @property
    def rgb(self) -> Colour:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue


class Outline(_Painted):
    points: tuple[Corner, ...] = Field(min_length=3, max_length=200)
    bounce: float = Field(default=0.45, ge=0, le=1)


class Plunger(Settings):
    at: Place
    speed: tuple[_Speed, _Speed] = (820, 1170)


class Display(Settings):
    score: Place
    best: Place
    name: Place | None = None


class Piece(_Painted):
    """An entry of which there may be many."""

    mirror: bool = False

    def mirrored(self, width: float) -> Self:
        return self.model_copy(update=self._mirror_image(width))

    def _mirror_image(self, width: float) -> dict[str, Any]:
        raise NotImplementedError


class Line(Piece):
    points: tuple[Corner, ...] = Field(min_length=2, max_length=200)

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"points": tuple((width - x, *rest) for x, *rest in self.points)}


class Spot(Piece):
    at: Place

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"at": (width - self.at[0], self.at[1])}


class Wall(Line):
    bounce: float = Field(default=0.45, ge=0, le=1)


class Drain(Line):
    pass


class Gate(Line):
    points: tuple[Place, ...] = Field(min_length=2, max_length=2)

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"points": super()._mirror_image(width)["points"][::-1]}


class Slingshot(Line):
    points: tuple[Place, ...] = Field(min_length=3, max_length=3)
    colour: _Hex = "#46eb8c"
    kick: _Speed = 520


class Ramp(Line):
    score: int = Field(default=2000, ge=0, le=10**6)


class Flipper(Spot):
    side: Literal["left", "right"]
    colour: _Hex = "#ff4664"
    length: float = Field(default=63, ge=25, le=90)
    angle: float = Field(ge=-360, le=360)
    swing: float = Field(ge=-120, le=120)
    button: Place | None = None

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
    places: tuple[_Pose, ...] = Field(min_length=1, max_length=12)
    score: int = Field(default=500, ge=0, le=10**6)

    def _mirror_image(self, width: float) -> dict[str, Any]:
        return {"places": tuple((width - x, y, -angle) for x, y, angle in self.places)}


P = TypeVar("P", bound=Piece)


@dataclass(frozen=True, eq=False)
class Playfield:
    header: Header
    outline: Outline
    plunger: Plunger
    display: Display
    pieces: tuple[tuple[str, Piece], ...]  # each with the words that name it in a message

    def every(self, kind: type[P]) -> list[P]:
        return [piece for _, piece in self.pieces if isinstance(piece, kind)]
