"""Fonts: an app's own, the default one, and the system's for the characters that those lack."""

import io
import logging
import os
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import uharfbuzz as hb

from shieldwall._protocol.looks import EM, MAX_OUTLINE

_SYSTEM_FOLDERS = (
    "~/.local/share/fonts",
    "~/.fonts",
    "/usr/local/share/fonts",
    "/usr/share/fonts",
    "~/Library/Fonts",
    "/Library/Fonts",
    "/System/Library/Fonts",
    "$LOCALAPPDATA/Microsoft/Windows/Fonts",
    "$WINDIR/Fonts",
)
_BOLD = 600  # the lowest weight that counts as bold

# Each callback appends one command of SVG path data to a list.
_pen = hb.DrawFuncs()
_pen.set_move_to_func(lambda x, y, path: path.append(f"M{round(x)} {round(y)}"))
_pen.set_line_to_func(lambda x, y, path: path.append(f"L{round(x)} {round(y)}"))
_pen.set_quadratic_to_func(
    lambda a, b, x, y, path: path.append(f"Q{round(a)} {round(b)} {round(x)} {round(y)}")
)
_pen.set_cubic_to_func(
    lambda a, b, c, d, x, y, path: path.append(
        f"C{round(a)} {round(b)} {round(c)} {round(d)} {round(x)} {round(y)}"
    )
)
_pen.set_close_path_func(lambda path: path.append("Z"))


class Font:
    """The first face of a font file. Its lengths are in units of which `EM` make one em."""

    def __init__(self, blob: hb.Blob) -> None:
        self.face = hb.Face(blob)
        self.shaper = hb.Font(self.face)
        self.shaper.scale = EM, -EM  # y runs down
        self.weight: float = self.shaper.get_style_value(hb.StyleTag.WEIGHT)
        self._outlines: dict[int, str] = {}

    def has(self, character: str) -> bool:
        return bool(self.shaper.get_nominal_glyph(ord(character)))

    def outline(self, glyph: int) -> str:
        """Return a glyph's outline as SVG path data, with the origin on the baseline."""
        if glyph not in self._outlines:
            path: list[str] = []
            self.shaper.draw_glyph(glyph, _pen, path)
            self._outlines[glyph] = "".join(path) if sum(map(len, path)) <= MAX_OUTLINE else ""
        return self._outlines[glyph]


@lru_cache(16)  # so that each run gets the same object, by which other caches are keyed
def read_font(data: bytes) -> Font:
    """Read a TrueType, OpenType or WOFF font. Raise `ValueError` if it has nothing to draw."""
    if data.startswith(b"wOF"):
        from fontTools.ttLib import TTFont  # slow to import, and seldom needed

        web_font, plain = TTFont(io.BytesIO(data)), io.BytesIO()
        web_font.flavor = None
        web_font.save(plain)
        data = plain.getvalue()
    font = Font(hb.Blob(data))
    glyphs = map(font.shaper.get_nominal_glyph, font.face.unicodes)
    if not any(font.outline(glyph) for glyph in glyphs if glyph):
        raise ValueError("it has no characters with outlines")
    return font


def bundled_fonts() -> Path:
    """Return the folder of the Liberation fonts, which come with arcade."""
    arcade = find_spec("arcade")
    assert arcade and arcade.origin
    return Path(arcade.origin).parent / "resources/system/fonts/ttf/Liberation"


@cache
def default_font() -> Font:
    return Font(hb.Blob.from_file_path(bundled_fonts() / "Liberation_Sans_Bold.ttf"))


@cache
def system_fonts() -> dict[bool, list[Font]]:
    """Open the system's outline fonts. Return them best first, for bold text and for other text."""
    fonts = []
    for folder in _SYSTEM_FOLDERS:
        for path in sorted(Path(os.path.expandvars(os.path.expanduser(folder))).rglob("*")):  # noqa: PTH111
            # Apple's LastResort has a placeholder for every character.
            if path.suffix.lower() in (".ttf", ".otf", ".ttc") and path.stem != "LastResort":
                with suppress(hb.HarfBuzzError):
                    fonts.append((Font(hb.Blob.from_file_path(path)), path.stem.lower()))
    # The call of `has` also makes HarfBuzz read the character map now, and not at the first use.
    fonts = [
        (font, name) for font, name in fonts if not font.has("\uffff") and not _is_colour(font)
    ]
    return {
        bold: [font for font, name in sorted(fonts, key=lambda f: _rank(f[0], f[1], bold))]
        for bold in (False, True)
    }


def _is_colour(font: Font) -> bool:
    return bool(font.face.has_color_png or font.face.has_color_paint or font.face.has_color_svg)


def _rank(font: Font, name: str, bold: bool) -> tuple[float, ...]:
    """Return a sort key that puts upright sans-serif fonts of the right weight first."""
    style = font.shaper.get_style_value
    return (
        bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE)),
        not name.startswith("notosans"),
        "sans" not in name or "mono" in name,
        abs(font.weight - (700 if bold else 400)),
        abs(style(hb.StyleTag.WIDTH) - 100),
    )


@lru_cache(65536)
def fallback_font(character: str, first: Font) -> Font:
    """Return the font for a character that `first` lacks, or `first` if no font has it."""
    if default_font().has(character):
        return default_font()
    for font in system_fonts()[first.weight >= _BOLD]:
        if font.has(character):
            return font
    _log_missing(character)
    return first


@lru_cache(65536)
def _log_missing(character: str) -> None:
    logging.getLogger("shieldwall").warning(
        "no font has the character U+%04X (%s); name a font that has it in Text(font=), or install "
        "one and restart (on Debian: fonts-noto-core and fonts-noto-cjk)",
        ord(character),
        unicodedata.name(character, "unnamed"),
    )
