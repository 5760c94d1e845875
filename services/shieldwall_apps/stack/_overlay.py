"""The stability overlay: centres of mass, supports, and the margin before a structure falls."""

import cmath
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from shieldwall_server.api import Circle, Colour, Entity, Look, Polygon, Stroke, Text, mixed
from . import _art as art
from ._arena import Arena
from ._brick import Brick
from ._stability import Support

_RED, _AMBER, _GREEN = (255, 72, 72), (255, 205, 70), (80, 240, 130)
_MARKS_A_TICK = 24
_POINT_MM = 2.0  # a shorter patch is a corner, which cannot tip but can slip
_WIDE_MM = 14.0  # a margin that is fully green
_CENTRE = Look(*art.centre_of_mass(5))
_PLUMB = Look(Polygon(art.rectangle(-0.4, 0, 0.4, 1), colour=(255, 255, 255, 170)))


def margin(support: Support) -> float | None:
    """Return how many mm the load could shift before it passes the patch's edge."""
    length = abs(support.link.end - support.link.start)
    return length * min(support.along, 1 - support.along) if length > _POINT_MM else None


def _safety(support: Support) -> float:
    """Return a value from 0 (about to tip or slip) to 1 (safe)."""
    room = margin(support)
    return min(support.grip * 2, 1 if room is None else room / _WIDE_MM, 1)


def _colour(safety: float) -> Colour:
    if safety < 0.3:
        return mixed(_RED, _AMBER, max(safety, 0) / 0.3)
    return mixed(_AMBER, _GREEN, (safety - 0.3) / 0.7)


@lru_cache(2048)
def _bar(length: int, offset: int) -> Look:
    """Return the look of a contact patch, with a dot at the centre of pressure."""
    return Look(Stroke([(-length / 2, 0), (length / 2, 0)], 1.1), Circle(2.1, (offset, 0)))


@lru_cache(256)
def _label(text: str, reach: int) -> Look:
    """Return a ring that marks the weakest support, with `text` at `reach` mm to the side."""
    way, width = (1 if reach > 0 else -1), 6.2 * len(text)
    middle = reach + way * width / 2
    return Look(
        Circle(5.5, width=1),
        Stroke([(5.5 * way, 0), (reach, -12)], 0.6),
        Stroke([(reach + way * 4, -12), (reach + way * (width - 4), -12)], 16, colour=art.INK),
        Text(text, 11, (middle, -12)),
    )


class Mark(Entity):
    kind = "mark"


class Overlay:
    """The overlay's marks. There may be hundreds, so only a few are redrawn in each tick."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._marks: list[Entity] = []
        self._owners: list[Brick] = []  # a mark is hidden when its brick moves
        self._drawn = 0
        self._drawing: Iterator[None] = iter(())
        self._revision = -1

    def update(self, shown: bool) -> None:
        stability = self._arena.stability
        revision = stability.revision if shown else -1
        if not list(islice(self._drawing, _MARKS_A_TICK)) and revision != self._revision:
            self._revision = revision
            self._drawing = self._redraw(list(stability.standing.values()) if shown else [])
        for mark, brick in zip(self._marks, self._owners, strict=True):
            if mark.look and not (brick.still and brick.alive):
                mark.look = None

    def _redraw(self, structures: list[list[Support]]) -> Iterator[None]:
        self._drawn = 0
        for supports in structures:
            if supports := [support for support in supports if support.brick.still]:
                yield from self._draw(supports)
        while len(self._marks) > self._drawn:
            self._arena.world.remove(self._marks.pop())
            self._owners.pop()

    def _draw(self, supports: list[Support]) -> Iterator[None]:
        for support in supports:
            _, normal, start, end = support.link
            length = abs(end - start)
            look = _bar(round(length), round(length * (support.along - 0.5)))
            mark = self._put(look, (start + end) / 2, support.brick, _colour(_safety(support)))
            mark.angle = cmath.phase(normal * 1j)
            yield
        bricks = list(dict.fromkeys(support.brick for support in supports))
        if len(bricks) < 2:
            return
        centre = sum(b.at * b.mass for b in bricks) / sum(b.mass for b in bricks)
        self._put(_PLUMB, centre, bricks[-1]).scale = (1, max(self._arena.floor - centre.imag, 0))
        self._put(_CENTRE, centre, bricks[-1])
        weakest = min(supports, key=lambda support: (_safety(support), margin(support) or 0))
        _, _, start, end = weakest.link
        at, room = start + (end - start) * weakest.along, margin(weakest)
        if room is None or weakest.grip * 2 < min(room / _WIDE_MM, 1):
            share = f"{max(weakest.grip, 0):.0%}"
            text = self._arena.world.translate("{share} grip", share=share)
        else:
            text = f"{room:.1f} mm"
        level = [brick.at.real for brick in bricks if abs(brick.at.imag - at.imag) < 45]
        right, left = max(level, default=at.real) + 52, min(level, default=at.real) - 52
        fits = right < self._arena.world.size.x - 110
        side = right if fits and (at.real >= centre.real - 1 or left < 60) else left
        label = _label(text, round((side - at.real) / 5) * 5)
        self._put(label, at, weakest.brick, _colour(_safety(weakest)))

    def _put(self, look: Look, at: complex, owner: Brick, tint: Colour = (255, 255, 255)) -> Entity:
        if self._drawn == len(self._marks):
            self._marks.append(self._arena.world.add(Mark(layer=25)))
            self._owners.append(owner)
        mark, self._owners[self._drawn] = self._marks[self._drawn], owner
        mark.look, mark.position, mark.tint = look, (at.real, at.imag), tint
        mark.angle, mark.scale = 0.0, (1, 1)
        self._drawn += 1
        return mark
