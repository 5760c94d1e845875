"""Looks: immutable pictures that an app describes and any display can draw.

Lengths are millimetres from the entity's position; y runs down the table. A colour is red, green,
blue and perhaps alpha, each from 0 to 255, and is multiplied by the entity's tint.
"""

import os
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cache
from typing import Any, get_args

import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire
from shieldwall._protocol.assets import RENDITION_SIDES, read_asset_id
from shieldwall._protocol.field import Field, field_message, read_field

MAX_PARTS = 4096
MAX_TEXT = 4096  # characters; the rest is left out
EM = 1000  # the units of a glyph's outline in one em
_MAX_LINE = 512  # characters of a line's plain text; version 1 displays refuse more
MAX_OUTLINE = 65536  # characters of one glyph's path data
_OUTLINE = re.compile(f"[MLQCZ0-9 -]{{0,{MAX_OUTLINE}}}")
_MAX_LENGTH = 1e5
_MAX_MESH_POINTS = 65536

Colour = tuple[int, int, int] | tuple[int, int, int, int]
Point = tuple[float, float]
Path = Sequence[Point] | npt.NDArray[np.floating[Any]]
WHITE: Colour = (255, 255, 255)


@dataclass(frozen=True, eq=False)
class _Painted:
    _: KW_ONLY
    colour: Colour = WHITE
    glow: float = 0.0  # how far light spreads from the edge

    def __post_init__(self) -> None:
        pack_colour(self.colour)


@dataclass(frozen=True, eq=False)
class Circle(_Painted):
    """A disc, or with `width` a ring."""

    radius: float
    at: Point = (0.0, 0.0)
    width: float = 0.0


@dataclass(frozen=True, eq=False)
class Polygon(_Painted):
    """A filled shape, concave or not. With `stripes`, only diagonal bands that wide are filled."""

    points: Path
    stripes: float = 0.0


@dataclass(frozen=True, eq=False)
class Stroke(_Painted):
    """A line with round ends."""

    points: Path
    width: float = 2.0
    closed: bool = False


@dataclass(frozen=True, eq=False)
class Text(_Painted):
    """Text in letters `size` high, in the font file `font` or the default one.

    `align` is the share of each line's width that lies left of `at`, and `valign` the share of the
    whole height that lies above it. Lines wrap at `width`. With `lines` too, the letters shrink
    until the text fits in that many lines.
    """

    text: str
    size: float = 20.0
    at: Point = (0.0, 0.0)
    align: float = 0.5
    _: KW_ONLY
    font: str | os.PathLike[str] | None = None
    width: float | None = None
    lines: int = 0
    valign: float = 0.5


@dataclass(frozen=True, eq=False)
class TextLine(Text):
    """One typeset line, as displays receive it. It needs no font.

    Each outline is SVG path data. Each row of `glyphs` is the index of an outline, and its x and y
    from `at`. Both are in units of `size` / `EM`.
    """

    outlines: tuple[str, ...] = ()
    glyphs: npt.ArrayLike = ()

    def __post_init__(self) -> None:
        indices = np.reshape(self.glyphs, (-1, 3))[:, 0]
        if ((indices < 0) | (indices >= len(self.outlines))).any():
            raise ValueError("each glyph must be the index of an outline")


@dataclass(frozen=True, eq=False)
class Image(_Painted):
    """A PNG, JPEG, WebP or SVG file, centred on `at`. `path` starts from the app's folder.

    It is never stretched. Given both `width` and `height`, it fits inside that box, or with `crop`
    fills it. An image has no glow.
    """

    path: str | os.PathLike[str]
    width: float | None = None
    at: Point = (0.0, 0.0)
    _: KW_ONLY
    height: float | None = None
    crop: bool = False


@dataclass(frozen=True, eq=False)
class Picture(_Painted):
    """An `Image` as displays receive it. The middle of the picture fills `width` by `height`."""

    asset: str
    aspect: float  # the whole picture's width over its height
    side: int  # of its largest useful rendition
    width: float
    height: float
    at: Point = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Dots(_Painted):
    """Many discs of one size."""

    points: Path
    radius: float = 2.0


@dataclass(frozen=True, eq=False)
class Mesh(_Painted):
    """Triangles, drawn in order; each is three indices of `points`, of which there may be 65,536.

    `colours` has a red, green and blue for each triangle, and `shades` a brightness from 0 to 1
    for each point. Either may be left empty. A mesh has no glow.
    """

    points: Path
    triangles: npt.ArrayLike
    colours: npt.ArrayLike = ()
    shades: npt.ArrayLike = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        corners, points = np.asarray(self.triangles), len(self.points)
        if points > _MAX_MESH_POINTS:
            raise ValueError(f"a mesh of {points} points is over the limit of {_MAX_MESH_POINTS}")
        if corners.size % 3 or ((corners < 0) | (corners >= points)).any():
            raise ValueError("each of a mesh's triangles must be three indices of its points")
        if np.size(self.colours) not in (0, corners.size) or np.size(self.shades) not in (
            0,
            points,
        ):
            raise ValueError("a mesh needs a colour for each triangle, a shade for each point")


Part = Circle | Dots | Field | Mesh | Polygon | Stroke | Text | Image | Picture
_PARTS: dict[str, type[Part]] = {
    kind.__name__.lower(): kind for kind in get_args(Part) if kind is not Image
}
_PAINTABLE = _Painted, Field
_TYPESETTING = ("font", "width", "lines", "valign")  # the fields of `Text` that stay on the server


@dataclass(frozen=True, eq=False, init=False)
class Look:
    """Parts drawn in order. Make a look once and share it: displays fetch each look only once."""

    parts: tuple[Part, ...]
    trail: float  # the width of a blurred trail behind the entity
    upright: bool  # spectators, who sit at no side of the table, see it unrotated
    _fields: tuple[Field, ...]

    def __init__(self, *parts: Part, trail: float = 0.0, upright: bool = False) -> None:
        for part in parts:
            if not isinstance(part, _PAINTABLE):
                raise TypeError(f"a look takes parts such as Circle and Text, not {part!r:.60}")
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "trail", trail)
        object.__setattr__(self, "upright", upright)
        object.__setattr__(self, "_fields", tuple(p for p in parts if isinstance(p, Field)))


def fields_in(look: Look) -> tuple[Field, ...]:
    """Return the look's `Field` parts, without a search."""
    return look._fields


_pack_rgb, _pack_rgba = struct.Struct("3B").pack, struct.Struct("4B").pack


def pack_colour(colour: Colour) -> int:
    """Return the colour as the integer 0xRRGGBBAA. Raise `ValueError` if it is no colour."""
    try:
        return int.from_bytes(
            _pack_rgba(*colour) if len(colour) == 4 else _pack_rgb(*colour) + b"\xff"
        )
    except (TypeError, ValueError, struct.error):
        raise ValueError(
            f"a colour must be 3 or 4 whole numbers from 0 to 255, not {colour!r:.60}"
        ) from None


def unpack_colour(value: object) -> Colour:
    red, green, blue, alpha = wire.integer(value, "a colour", 0, 2**32 - 1).to_bytes(4)
    return red, green, blue, alpha


def look_fields(look: Look) -> dict[str, Any]:
    parts = list(map(_part_fields, look.parts))
    return {"parts": parts, "trail": float(look.trail), "upright": look.upright}


def _part_fields(part: Part) -> dict[str, Any]:
    if isinstance(part, Field):
        return {"part": "field", **field_message(part)}
    kind = Text if isinstance(part, Text) else type(part)  # so older displays still draw a line
    values = {name: _write(name, getattr(part, name)) for name in _wire_names(type(part))}
    return {"part": kind.__name__.lower(), **values}


def _list_wire_names(kind: type[Part]) -> list[str]:
    left_out = _TYPESETTING if issubclass(kind, Text) else ()
    return [field.name for field in fields(kind) if field.name not in left_out]


_wire_names: Callable[[Any], list[str]] = cache(_list_wire_names)


def check_parts(look: Look) -> None:
    """Raise `BadMessage` unless a display would accept every number of the look."""
    wire.items(list(look.parts), "a look", MAX_PARTS)
    wire.number(float(look.trail), "trail", 0, _MAX_LENGTH)
    for part in look.parts:
        for name in () if isinstance(part, Field) else _wire_names(type(part)):
            if name not in ("path", "crop") and (value := getattr(part, name)) is not None:
                _read(name, _write(name, value))


def read_look(value: object) -> Look:
    look = wire.mapping(value, "a look")
    parts: list[Part] = []
    for item in wire.items(look.get("parts"), "parts", MAX_PARTS):
        part = wire.mapping(item, "a part")
        kind = _PARTS.get(wire.text(part.get("part"), "part"))
        if kind is Field:
            parts.append(read_field(part))
        elif kind:  # a kind that a later release added is left out; the rest is still drawn
            kind = TextLine if kind is Text and "glyphs" in part else kind
            known = {name: _read(name, part[name]) for name in _wire_names(kind) if name in part}
            try:
                parts.append(kind(**known))
            except TypeError:
                raise BadMessage(f"a {part['part']} lacks a field") from None
            except ValueError as error:
                raise BadMessage(str(error)) from None
    trail = wire.number(look.get("trail", 0), "trail", 0, _MAX_LENGTH)
    return Look(*parts, trail=trail, upright=bool(look.get("upright")))


def _write(name: str, value: Any) -> Any:
    match name:
        case "colour":
            return pack_colour(value)
        case "points":
            return np.asarray(value, "<f4").tobytes()
        case "triangles":
            return np.asarray(value).astype("<u2").tobytes()
        case "colours":
            return np.clip(value, 0, 255).astype("u1").tobytes()
        case "shades":
            return np.rint(np.clip(value, 0, 1) * 255).astype("u1").tobytes()
        case "at":
            return [float(value[0]), float(value[1])]
        case "text":
            return str(value)[:_MAX_LINE]
        case "asset" | "side":
            return value
        case "outlines":
            return list(value)
        case "glyphs":
            return np.asarray(value, "<i4").tobytes()
        case "closed":
            return bool(value)
    return float(value)


def _read(name: str, value: Any) -> Any:
    match name:
        case "colour":
            return unpack_colour(value)
        case "points":
            return wire.array(value, name, "<f4", 2).clip(-_MAX_LENGTH, _MAX_LENGTH)
        case "triangles":
            return wire.array(value, name, "<u2", 3).astype(np.int32)
        case "colours":
            return wire.array(value, name, "u1", 3)
        case "shades":
            return wire.array(value, name, "u1") / 255
        case "at":
            pair = wire.items(value, name, 2, 2)
            return tuple(wire.number(v, name, -_MAX_LENGTH, _MAX_LENGTH) for v in pair)
        case "text":
            return wire.text(value, name, _MAX_LINE)
        case "asset":
            return read_asset_id(value)
        case "side":
            return wire.integer(value, name, 1, RENDITION_SIDES[-1])
        case "aspect":
            return wire.number(value, name, 1e-9, 1e9)
        case "outlines":
            outlines = wire.items(value, name, MAX_TEXT)
            if not all(isinstance(each, str) and _OUTLINE.fullmatch(each) for each in outlines):
                raise BadMessage(f"an outline must be path data of at most {MAX_OUTLINE} letters")
            return tuple(outlines)
        case "glyphs":
            return wire.array(value, name, "<i4", 3)
        case "closed":
            return bool(value)
    return wire.number(value, name, 0, _MAX_LENGTH)
