"""Turns a `Text` into lines of placed glyph outlines, so that a display needs no font.

ICU finds where lines may break, python-bidi resolves right-to-left order, and HarfBuzz shapes.
Lengths are in font units, of which `EM` make one em, unless a name says otherwise.
"""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from bidi import algorithm as bidi
from icu4py.breakers import CharacterBreaker, LineBreaker

from shieldwall._media.fonts import Font, default_font, fallback_font
from shieldwall._protocol.looks import EM, MAX_TEXT, Text, TextLine

_LINE_SPACING = 1.25  # ems
_BASELINE = 346  # below the middle of a line
_SHRINK_STEP, _SHRINK_STEPS = 0.95, 45  # down to a tenth of the size
_UNSUPPORTED_CONTROLS = ("LRI", "RLI", "FSI", "PDI")  # python-bidi raises an error for these


class _Style(NamedTuple):
    """What all the characters of one call to HarfBuzz must share."""

    font: Font
    script: str | None
    level: int  # the bidirectional embedding level; odd is right to left


class _Glyph(NamedTuple):
    outline: str
    character: int  # the index of the first character that it stands for
    advance: int
    x: int  # from the pen
    y: int


@dataclass(frozen=True, eq=False)
class _Line:
    text: str
    width: int
    outlines: tuple[str, ...]
    glyphs: np.typing.NDArray[np.int32]  # index of the outline, x, y


class _Paragraph:
    def __init__(self, text: str, font: Font) -> None:
        self._text = text
        fonts, scripts = _choose_fonts(text, font), _find_scripts(text)
        self._styles = list(map(_Style, fonts, scripts, _find_levels(text)))
        self._whole = self._shape(0, len(text))
        advances = [0] * len(text)
        for glyph in self._whole:
            advances[glyph.character] += glyph.advance
        self._pens = [0, *accumulate(advances)]

    def wrap(self, width: float, split_words: bool) -> list[tuple[int, int]]:
        """Fill lines greedily, and return each line's range of characters."""
        lines, first, last = [], 0, 0
        if self._width(0, len(self._text)) <= width:
            return [(0, len(self._text))]
        for start, end in self._pieces(width if split_words else math.inf):
            if self._width(first, end) > width and last > first:
                lines.append((first, last))
                first = start
            last = end
        return [*lines, (first, last)]

    def fits(self, ranges: list[tuple[int, int]], width: float) -> bool:
        return all(self._width(first, end) <= width for first, end in ranges)

    def line(self, first: int, end: int) -> _Line:
        end = self._without_spaces(first, end) if end < len(self._text) else end
        glyphs = self._whole if end - first == len(self._text) else self._shape(first, end)
        outlines: dict[str, int] = {}
        rows, pen = [], 0
        for glyph in glyphs:
            if glyph.outline:
                index = outlines.setdefault(glyph.outline, len(outlines))
                rows.append((index, pen + glyph.x, _BASELINE + glyph.y))
            pen += glyph.advance
        placed = np.array(rows, np.int32).reshape(-1, 3)
        return _Line(self._text[first:end], pen, tuple(outlines), placed)

    def _pieces(self, width: float) -> Iterator[tuple[int, int]]:
        """Yield the ranges between possible breaks. A word wider than `width` comes as letters."""
        for start, end in _ranges(LineBreaker(self._text, "und"), 0):
            if self._width(start, end) <= width:
                yield start, end
            else:
                yield from _ranges(CharacterBreaker(self._text[start:end], "und"), start)

    def _width(self, first: int, end: int) -> int:
        return self._pens[self._without_spaces(first, end)] - self._pens[first]

    def _without_spaces(self, first: int, end: int) -> int:
        return first + len(self._text[first:end].rstrip())

    def _shape(self, first: int, end: int) -> list[_Glyph]:
        """Return the glyphs of a range of characters, from left to right."""
        runs, codes = [], list(map(ord, self._text[first:end]))
        for style, group in groupby(range(first, end), self._styles.__getitem__):
            indices, buffer = list(group), hb.Buffer()
            buffer.add_codepoints(codes, indices[0] - first, len(indices))
            buffer.direction = "rtl" if style.level % 2 else "ltr"
            buffer.script = style.script or "Latn"
            hb.shape(style.font.shaper, buffer)
            glyphs = [
                _Glyph(
                    style.font.outline(info.codepoint),
                    first + info.cluster,
                    place.x_advance,
                    place.x_offset,
                    place.y_offset,
                )
                for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
            ]
            runs.append((style.level, glyphs))
        # Rule L2 of Unicode's bidirectional algorithm
        for level in range(max((level for level, _ in runs), default=0), 0, -1):
            groups = groupby(runs, lambda run, level=level: run[0] >= level)  # type: ignore[misc]
            runs = [run for high, group in groups for run in list(group)[:: -1 if high else 1]]
        return [glyph for _, glyphs in runs for glyph in glyphs]


def _ranges(pieces: Iterable[str], start: int) -> Iterator[tuple[int, int]]:
    """Return each piece's range of characters. ICU's own ranges count UTF-16 units."""
    return pairwise(accumulate(map(len, pieces), initial=start))


def _choose_fonts(text: str, first: Font) -> list[Font]:
    """Return each character's font. A combining mark stays in its letter's font if it can."""
    fonts: list[Font] = []
    for character in text:
        previous, category = fonts[-1] if fonts else first, unicodedata.category(character)
        invisible = category == "Cf" or "\ufe00" <= character <= "\ufe0f"  # variation selectors
        if invisible or (category[0] == "M" and previous.has(character)):
            fonts.append(previous)
        else:
            fonts.append(first if first.has(character) else fallback_font(character, first))
    return fonts


def _find_scripts(text: str) -> list[str | None]:
    """Return each character's script. A digit or a sign takes that of the letter before it."""
    scripts = [_script(character) for character in text]
    for index in range(1, len(scripts)):
        scripts[index] = scripts[index] or scripts[index - 1]
    return scripts


@lru_cache(65536)
def _script(character: str) -> str | None:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.guess_segment_properties()
    script: str | None = buffer.script
    return script


def _find_levels(text: str) -> list[int]:
    """Return each character's embedding level, by Unicode's bidirectional algorithm."""
    kinds = list(map(unicodedata.bidirectional, text))
    if not {"R", "AL", "AN", "RLO"} & set(kinds):
        return [0] * len(text)
    base = bidi.get_base_level(text)
    characters = [
        {
            "level": base,
            "type": "ON" if kind in ("", *_UNSUPPORTED_CONTROLS) else kind,
            "orig": kind,
        }
        for kind in kinds
    ]
    state = bidi.get_empty_storage()
    state.update(base_level=base, base_dir="LR"[base], chars=list(characters))
    bidi.explicit_embed_and_overrides(state, False)
    bidi.resolve_weak_types(state, False)
    bidi.resolve_neutral_types(state, False)
    bidi.resolve_implicit_levels(state, False)
    # The steps leave out controls, such as a joiner. Each takes the level of what comes before it.
    kept, levels = set(map(id, state["chars"])), [base]
    for character in characters:
        levels.append(character["level"] if id(character) in kept else levels[-1])
    return levels[1:]


def _clean(paragraph: str) -> str:
    """Replace tabs and other control characters with spaces."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in paragraph)


@lru_cache(1024)
def _lay_out(text: str, font: Font, width: float, most_lines: int) -> tuple[list[_Line], float]:
    """Return the lines, and the factor by which their size shrinks to fit in `most_lines`."""
    paragraphs = [_Paragraph(_clean(each), font) for each in text.splitlines() or [""]]
    shrink = 1.0
    for _ in range(_SHRINK_STEPS if most_lines else 0):
        wrapped = [each.wrap(width / shrink, split_words=False) for each in paragraphs]
        pairs = zip(paragraphs, wrapped, strict=True)
        if sum(map(len, wrapped)) <= max(most_lines, len(paragraphs)) and all(
            each.fits(ranges, width / shrink) for each, ranges in pairs
        ):
            break
        shrink *= _SHRINK_STEP
    return [
        each.line(*span) for each in paragraphs for span in each.wrap(width / shrink, True)
    ], shrink


def _lines(text: Text, font: Font | None) -> tuple[list[_Line], float]:
    """Return the lines of a text, and their size in millimetres."""
    width = text.width / text.size * EM if text.width and text.size else math.inf
    lines, shrink = _lay_out(str(text.text)[:MAX_TEXT], font or default_font(), width, text.lines)
    return lines, text.size * shrink


def _height(count: int, size: float) -> float:
    return size * (1 + (count - 1) * _LINE_SPACING)


def measure(text: Text, font: Font | None = None) -> tuple[float, float]:
    """Return the width and the height of a text, in millimetres."""
    lines, size = _lines(text, font)
    return max(line.width for line in lines) * size / EM, _height(len(lines), size)


def typeset(text: Text, font: Font | None = None) -> list[TextLine]:
    lines, size = _lines(text, font)
    x, y = text.at[0], text.at[1] + size / 2 - _height(len(lines), size) * text.valign
    return [
        TextLine(
            line.text,
            size,
            (x, y + number * size * _LINE_SPACING),
            text.align,
            outlines=line.outlines,
            glyphs=line.glyphs - (0, round(line.width * text.align), 0),
            colour=text.colour,
            glow=text.glow,
        )
        for number, line in enumerate(lines)
    ]
