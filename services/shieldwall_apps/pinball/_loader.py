"""Reads and validates a playfield file. An error names the entry that is wrong."""

import math
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from typing import Any, TypeVar

import shapely

from shieldwall_server.api import Settings, UserError, check_settings, parse_toml, suggest
from ._physics.parts import flipper_gap, rails_of
from ._playfield import entries
from ._playfield.entries import BALL_RADIUS, VERSION, Piece, Playfield
from ._playfield.geometry import area_within, pair, path, point

_TABLES = ("outline", "plunger", "display")
_PIECES: dict[str, type[Piece]] = {
    "drain": entries.Drain,
    "flipper": entries.Flipper,
    "wall": entries.Wall,
    "gate": entries.Gate,
    "slingshot": entries.Slingshot,
    "bumper": entries.Bumper,
    "bank": entries.Bank,
    "magnet": entries.Magnet,
    "ramp": entries.Ramp,
}
_MAX_OF_A_KIND = 100
STANDARD_TEXT = files(__package__).joinpath("playfield.toml").read_text("utf-8")
PORTRAIT_TEXT = files(__package__).joinpath("portrait.toml").read_text("utf-8")

S = TypeVar("S", bound=Settings)


@lru_cache(4)
def read_playfield(text: str = STANDARD_TEXT, source: str = "playfield.toml") -> Playfield:
    values = parse_toml(text, source)
    try:
        playfield = _entries(values)
        for mistake in _mistakes(playfield):
            raise UserError(mistake)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    return playfield


def _entries(values: dict[str, Any]) -> Playfield:
    if isinstance(version := values.get("version"), int) and version > VERSION:
        raise UserError(f"version = {version} is from a later release; upgrade Shieldwall")
    known = [*entries.Header.model_fields, *_TABLES, *_PIECES]
    for key in values:
        if key not in known:
            raise UserError(f"unknown entry {key}; {suggest(key, known)}")
    top = {key: values[key] for key in entries.Header.model_fields if key in values}
    header = _check(entries.Header, top, "the first lines")
    pieces = []
    for key, kind in _PIECES.items():
        if not isinstance(listed := values.get(key, []), list):
            raise UserError(f"begin each {key} with [[{key}]], in double brackets")
        if len(listed) > _MAX_OF_A_KIND:
            raise UserError(f"there are {len(listed)} of [[{key}]]; keep to {_MAX_OF_A_KIND}")
        for number, entry in enumerate(listed, 1):
            name = f"[[{key}]] number {number}"
            pieces.append((name, piece := _check(kind, entry, name)))
            if piece.mirror:
                pieces.append((f"the mirror image of {name}", piece.mirrored(header.size[0])))
    outline = _check(entries.Outline, values.get("outline"), "[outline]")
    plunger = _check(entries.Plunger, values.get("plunger"), "[plunger]")
    display = _check(entries.Display, values.get("display"), "[display]")
    return Playfield(header, outline, plunger, display, tuple(pieces))


def _check(model: type[S], entry: object, name: str) -> S:
    if entry is None:
        raise UserError(f"{name} is missing; add it")
    if not isinstance(entry, dict):
        raise UserError(f"{name} must be one table of keys, under a heading written like that")
    for key in entry:  # report a mistyped key as unknown, which helps more than as missing
        if key not in model.model_fields:
            raise UserError(f"{name}: unknown key {key}; {suggest(key, model.model_fields)}")
    return check_settings(model, entry, name)


def _mistakes(playfield: Playfield) -> Iterator[str]:
    """Yield the errors of a playfield whose entries are well formed. Only the first is reliable."""
    if len(path(playfield.outline.points, closed=True)) < 3:
        yield "[outline] encloses nothing; give it three different points"
    field = area_within(playfield.outline.points)
    if not field.is_valid:
        where = shapely.is_valid_reason(field).partition("[")[2].rstrip("]").split()
        yield f"[outline] crosses itself near {_xy(point([*map(float, where)]))}; move a point"
    whole = shapely.box(0, 0, *playfield.header.size)
    if not whole.covers(field):
        beyond = field.difference(whole).representative_point()
        yield f"[outline] leaves `size` near {_xy(complex(beyond.x, beyond.y))}; move it inside"
    for key, place in playfield.display:
        if place and not whole.covers(shapely.Point(place)):
            yield f"[display]: {key} = {_xy(point(place))} is beyond `size`; move it inside"
    for kind in ("drain", "flipper"):
        if not playfield.every(_PIECES[kind]):
            yield f"there is no [[{kind}]]; add one"
    roomy = field.buffer(BALL_RADIUS)
    for name, piece in playfield.pieces:
        if isinstance(piece, entries.Line) and len(path(piece.points)) < 2:
            yield f"{name}: its points are all the same; move one"
        if isinstance(piece, entries.Flipper) and abs(piece.swing) < 5:
            yield f"{name}: swing = {piece.swing:g} would not move it; try -54 or 54"
        for at in _places(piece):
            if not shapely.intersects_xy(roomy, *pair(at)):
                yield f"{name}: {_xy(at)} is outside [outline]; move it inside"
    magnets = playfield.every(entries.Magnet)
    if not any(magnet.catches for magnet in magnets):
        for name, piece in playfield.pieces:
            if isinstance(piece, entries.Bank) and piece.award == "magnet":
                yield f'{name}: award = "magnet" needs a [[magnet]] with catches = true; add one'
    yield from _clearance_errors(playfield, field)


def _places(piece: Piece) -> list[complex]:
    if isinstance(piece, entries.Bank):
        return [point(place) for place in piece.places]
    if isinstance(piece, entries.Ramp):  # it may pass over the cabinet on its way
        return [point(piece.points[0]), point(piece.points[-1])]
    if isinstance(piece, entries.Line):
        return path(piece.points)
    return [point(piece.at)] if isinstance(piece, entries.Spot) else []


def _clearance_errors(playfield: Playfield, field: shapely.Polygon) -> Iterator[str]:
    """Yield an error for each place where a ball is put down and has no room."""
    landings = [("[plunger]", point(playfield.plunger.at))]
    for name, piece in playfield.pieces:
        if isinstance(piece, entries.Ramp):
            landings += [(name, at) for at in _places(piece)]
    solids = [("[outline]", rail) for rail in rails_of(playfield.outline)]
    solids += [(name, rail) for name, piece in playfield.pieces for rail in rails_of(piece)]
    for name, at in landings:
        if not shapely.contains_xy(field, *pair(at)):
            yield f"{name}: {_xy(at)} is outside [outline]; move it inside"
        blocking = [(other, rail) for other, rail in solids if rail.kind != "lane"]
        near = [other for other, r in blocking if abs(r.offset(at)) < r.radius + BALL_RADIUS]
        near += [other for other, piece in playfield.pieces if _covers(piece, at)]
        if near:
            yield f"{name}: {near[0]} leaves no room for a ball at {_xy(at)}; move one of them"


def _covers(piece: Piece, at: complex) -> bool:
    if isinstance(piece, entries.Flipper):
        return flipper_gap(piece, math.radians(piece.angle), at)[0] < BALL_RADIUS
    if isinstance(piece, entries.Slingshot):
        return bool(shapely.contains_xy(shapely.Polygon(piece.points), *pair(at)))
    return False


def _xy(at: complex) -> str:
    return f"[{round(at.real, 1):g}, {round(at.imag, 1):g}]"


# Read on import, so that the tick that begins a run need not.
LANDSCAPE, PORTRAIT = read_playfield(), read_playfield(PORTRAIT_TEXT, "portrait.toml")
