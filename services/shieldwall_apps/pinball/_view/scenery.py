"""The static looks of a playfield: its cabinet, floor, walls and ramps."""

import cmath
import math
import random
from collections.abc import Iterator

import shapely

from shieldwall_server.api import (
    Circle,
    Colour,
    Image,
    Look,
    Polygon,
    Stroke,
    Text,
    Theme,
    faded,
    mixed,
)
from .._physics.parts import RAMP_WIDTH, SLINGSHOT_RADIUS, WALL_RADIUS, Ramp
from .._playfield import entries
from .._playfield.geometry import area_within, pair, pairs, path, point
from . import art
from .art import INK, STEEL, WHITE, Part

_FLOOR: Colour = (17, 13, 52)
_RAYS = 26
_BULB_GAP = 19.0
BULB_PHASES = 4


def cabinet(theme: Theme, playfield: entries.Playfield, corner: complex, opposite: complex) -> Look:
    """Return the area around the field. It is in two halves, since a polygon cannot have a hole."""
    field = area_within(playfield.outline.points)
    cut = field.representative_point().x
    halves = (shapely.box(x, corner.imag, cut, opposite.imag) for x in (corner.real, opposite.real))
    rings = [ring for half in halves for ring in _rings(half.difference(field))]
    coats = (0, theme.background), (9, theme.shade(0.04))
    return Look(*(Polygon(ring, stripes, colour=c) for stripes, c in coats for ring in rings))


def rays(playfield: entries.Playfield) -> Look:
    """Return the floor's coat of paint: rays that spread from the drain."""
    field = area_within(playfield.outline.points)
    drain = path(playfield.every(entries.Drain)[0].points)
    sun = (drain[0] + drain[-1]) / 2
    parts: list[Part] = []
    for ray in range(2 * _RAYS):  # no overlap, since overdraw is slow in a software renderer
        rim = (sun + cmath.rect(9000, -math.pi * (ray + n) / _RAYS) for n in (-0.5, 0.5))
        hue = mixed((190, 50, 200), (40, 90, 220), abs(ray / _RAYS - 1))
        colour = mixed(_FLOOR, hue, 0.17 * (ray % 2))
        wedge = shapely.Polygon(pairs([sun, *rim])).intersection(field)
        parts += [Polygon(ring, colour=colour) for ring in _rings(wedge)]
    return Look(*parts)


def floor(theme: Theme, playfield: entries.Playfield) -> Look:
    """Return what is painted over the rays."""
    field = area_within(playfield.outline.points)
    parts: list[Part] = []
    rng, (width, height) = random.Random(0), playfield.header.size
    for _ in range(170):
        dust = rng.uniform(0, width), rng.uniform(0, height)
        if shapely.contains_xy(field, *dust):
            parts.append(Circle(rng.uniform(0.4, 1.1), dust, colour=faded(STEEL, 0.45)))
    for _, piece in playfield.pieces:
        parts += _paint(piece)
    score = point(playfield.display.score)
    parts += [
        Polygon(art.shield(78, score + 22j), colour=faded(INK, 0.72)),
        Stroke(art.shield(78, score + 22j), 1.2, closed=True, colour=faded(art.GOLD, 0.4)),
    ]
    if playfield.display.name and theme.logo:
        parts.append(Image(theme.logo, 120, playfield.display.name, height=44))
    elif playfield.display.name:
        name, at = playfield.header.name, point(playfield.display.name)
        size = min(19, 190 / len(name))
        parts.append(Text(name, size, pair(at), colour=art.PINK, glow=4))
        parts.append(Text(name, size, pair(at - 0.8 - 0.8j), colour=(255, 225, 245)))
    return Look(*parts)


def _rings(shape: shapely.Geometry) -> Iterator[list[tuple[float, float]]]:
    for piece in shapely.get_parts(shape):
        if isinstance(piece, shapely.Polygon) and not piece.is_empty:
            yield [(x, y) for x, y in piece.exterior.coords[:-1]]


def _paint(piece: entries.Piece) -> Iterator[Part]:
    """Yield the parts that are painted on the floor under a piece."""
    if isinstance(piece, entries.Bumper):
        yield Circle(piece.radius + 9, pair(point(piece.at)), 1.2, colour=faded(piece.rgb, 0.4))
    elif isinstance(piece, entries.Magnet):
        yield Circle(piece.reach * 0.95, pair(point(piece.at)), colour=faded(INK, 0.45))
    elif isinstance(piece, entries.Drain):
        yield Stroke(pairs(path(piece.points)), 2, colour=(255, 60, 40), glow=26)
    elif isinstance(piece, entries.Ramp):
        ramp = Ramp(piece)
        marks = (ramp.length * step / 60 for step in range(61))
        shadow = [ramp.place(along)[0] + (5 + 9j) * ramp.height(along) for along in marks]
        yield Stroke(pairs(shadow), RAMP_WIDTH - 4, colour=(0, 0, 0, 70))


def walls(playfield: entries.Playfield) -> Look:
    outline = playfield.outline
    parts = _neon(path(outline.points, closed=True), outline.rgb, closed=True)
    for _, piece in playfield.pieces:
        if isinstance(piece, entries.Wall):
            parts += _neon(path(piece.points), piece.rgb)
        elif isinstance(piece, entries.Gate):
            parts.append(Stroke(pairs(path(piece.points)), 1.6, colour=STEEL))
        elif isinstance(piece, entries.Slingshot):
            corners, width = pairs(path(piece.points)), 2 * SLINGSHOT_RADIUS
            parts += [
                Stroke(corners, width, closed=True, colour=piece.rgb, glow=9),
                Stroke(corners, width - 4, closed=True, colour=mixed(INK, piece.rgb, 0.3)),
                Polygon(corners, colour=mixed(INK, piece.rgb, 0.3)),
                *(Circle(2.4, corner, colour=WHITE) for corner in corners),
            ]
    return Look(*parts)


def _neon(points: list[complex], colour: Colour, closed: bool = False) -> list[Part]:
    return [
        Stroke(pairs(points), 2 * WALL_RADIUS, closed, colour=colour, glow=11),
        Stroke(pairs(points), 1.3, closed, colour=mixed(colour, WHITE, 0.75)),
    ]


def ramp(track: Ramp) -> Look:
    colour, half = track.piece.rgb, RAMP_WIDTH / 2 - 2
    count = max(round(track.length / 6), 2)
    places = [track.place(track.length * step / count) for step in range(count + 1)]
    flares = [half + 7 * max(1 - step / 6, 0) ** 2 for step in range(count + 1)]
    left, right = (
        [at + way * side * flare for (at, way), flare in zip(places, flares, strict=True)]
        for side in (-1j, 1j)
    )
    ties = list(zip(left, right, strict=True))
    return Look(
        Stroke(pairs([at for at, _ in places[2:]]), 2 * half, colour=faded(colour, 0.13)),
        *(Stroke(pairs(tie), 1, colour=faded(colour, 0.45)) for tie in ties[4::4]),
        *(Stroke(pairs(rail), 1.7, colour=colour, glow=5) for rail in (left, right)),
        Stroke(pairs(ties[0]), 2.5, colour=mixed(colour, WHITE, 0.6), glow=8),
        Circle(half + 1, pair(track.points[-1]), 2, colour=colour, glow=6),
    )


def ramp_lights(track: Ramp, phase: int) -> Look:
    marks = range(20 + 14 * phase, int(track.length) - 15, 14 * BULB_PHASES)
    return Look(*(Circle(1.8, pair(track.place(along)[0]), glow=7) for along in marks))


def bulbs(playfield: entries.Playfield) -> list[Look]:
    """Return the bulbs around the field, as sets that light one after another."""
    around = area_within(playfield.outline.points).buffer(11).exterior
    count = round(around.length / _BULB_GAP / BULB_PHASES) * BULB_PHASES
    places = [around.interpolate(n / count, normalized=True).coords[0] for n in range(count)]
    plunger = point(playfield.plunger.at) + 30j
    phases = [places[phase::BULB_PHASES] for phase in range(BULB_PHASES)]
    shown = [[(x, y) for x, y in phase if abs(complex(x, y) - plunger) > 30] for phase in phases]
    return [Look(*(Circle(2.2, at, glow=7) for at in phase)) for phase in shown]
