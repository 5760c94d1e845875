"""A glyph atlas, filled on demand, so that text is drawn in the same calls as other parts."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image, ImageFilter

from shieldwall._protocol.looks import EM
from shieldwall_display._render.outlines import fill, flatten, numbers_in

ATLAS_SIZE = 4096
MIP_LEVELS = 4
_SMALL, _LARGE = 72, 216  # pixels in an em
_LARGE_FROM = 48.0  # mm
_PAD = 2 / 9  # ems around a glyph, for its glow
_REACH = 4  # ems; an outline is cut off this far from its origin
_GRID = 2**MIP_LEVELS  # cells lie on this grid, so that each has its own pixels in every level


@dataclass(frozen=True, slots=True)
class Glyph:
    outline: str
    box: tuple[float, float, float, float]  # left, top, right, bottom, in ems from its origin
    cell: tuple[int, int, int, int]  # the same, in pixels of the atlas
    em: int  # pixels


_BLANK = Glyph("", (0, 0, 0, 0), (0, 0, 0, 0), _SMALL)


class GlyphAtlas:
    """Gives each outline a cell, by shelf packing. The cells' pixels are drawn later."""

    def __init__(self) -> None:
        self.pending: deque[Glyph] = deque()  # whose pixels have not been drawn
        self.is_full = False
        self._glyphs: dict[tuple[str, int], Glyph] = {}
        self._shelves: dict[int, tuple[int, int]] = {}  # the next free corner, by height
        self._bottom = 0

    def glyph(self, outline: str, size: float) -> Glyph:
        """Return the glyph for text that is `size` mm high. It is blank if the atlas is full."""
        key = outline, _LARGE if size >= _LARGE_FROM else _SMALL
        if key not in self._glyphs and not self.is_full:
            self._glyphs[key] = self._add(*key)
        return self._glyphs.get(key, _BLANK)

    def _add(self, outline: str, em: int) -> Glyph:
        numbers = numbers_in(outline)
        if len(numbers) < 2:
            return _BLANK
        (left, width), (top, height) = _span(numbers[::2], em), _span(numbers[1::2], em)
        x, y = self._shelves.get(height, (ATLAS_SIZE, 0))
        if x + width > ATLAS_SIZE:
            x, y, self._bottom = 0, self._bottom, self._bottom + height
        if y + height > ATLAS_SIZE:
            self.is_full = True
            return _BLANK
        self._shelves[height] = x + width, y
        box = left, top, left + width / em, top + height / em
        self.pending.append(Glyph(outline, box, (x, y, x + width, y + height), em))
        return self.pending[-1]

    def draw_pending(self, most: int) -> Iterator[tuple[Glyph, Image.Image]]:
        """Yield the next glyphs' images, with the shape in one channel and its glow in another."""
        for _ in range(min(len(self.pending), most)):
            glyph = self.pending.popleft()
            sharp = _rasterise(glyph)
            glow = sharp.filter(ImageFilter.GaussianBlur(_PAD * glyph.em / 3))
            yield glyph, Image.merge("RGB", (sharp, glow, glow))


def _span(coordinates: list[int], em: int) -> tuple[float, int]:
    """Return where a cell begins along one axis, in ems, and its length in pixels."""
    low, high = (min(max(n / EM, -_REACH), _REACH) for n in (min(coordinates), max(coordinates)))
    return low - _PAD, math.ceil((high - low + 2 * _PAD) * em / _GRID) * _GRID


def _rasterise(glyph: Glyph) -> Image.Image:
    left, top, right, bottom = glyph.cell
    polylines = (flatten(glyph.outline) / EM - complex(*glyph.box[:2])) * glyph.em
    return Image.fromarray(fill(polylines, right - left, bottom - top))
