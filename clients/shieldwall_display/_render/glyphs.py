"""A glyph atlas, filled on demand, so that text is drawn in the same calls as other parts."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

EM = 72  # pixels
ATLAS_SIZE = 2048
_PAD = 16
_FONT = "resources/system/fonts/ttf/Liberation/Liberation_Sans_Bold.ttf"  # comes with arcade


@dataclass(frozen=True, slots=True)
class Glyph:
    box: tuple[float, float, float, float]  # left, top, right, bottom, in ems from the pen
    texels: tuple[float, float, float, float]
    advance: float


class GlyphAtlas:
    """An image with each glyph in the red channel and its glow in the green one."""

    def __init__(self) -> None:
        arcade = find_spec("arcade")
        assert arcade and arcade.origin
        self._font = ImageFont.truetype(Path(arcade.origin).parent / _FONT, EM)
        self.image = Image.new("RGB", (ATLAS_SIZE, ATLAS_SIZE))
        self.changed: list[tuple[int, int, int, int]] = []  # boxes not yet uploaded to the GPU
        self._glyphs: dict[str, Glyph] = {}
        self._cursor = (0, 0)
        self["?"]  # the fallback, added first so that it always fits

    def __getitem__(self, letter: str) -> Glyph:
        if letter not in self._glyphs:
            self._glyphs[letter] = self._add(letter)
        return self._glyphs[letter]

    def _add(self, letter: str) -> Glyph:
        advance = self._font.getlength(letter)
        width, height = int(advance) + 2 * _PAD, int(EM * 1.2) + 2 * _PAD
        x, y = (
            self._cursor if self._cursor[0] + width <= ATLAS_SIZE else (0, self._cursor[1] + height)
        )
        if y + height > ATLAS_SIZE or not letter.isprintable():
            return self._glyphs["?"]
        self._cursor = x + width, y
        sharp = Image.new("L", (width, height))
        ImageDraw.Draw(sharp).text((_PAD, height / 2), letter, 255, self._font, anchor="lm")
        glow = sharp.filter(ImageFilter.GaussianBlur(_PAD / 3))
        self.image.paste(Image.merge("RGB", (sharp, glow, glow)), (x, y))
        self.changed.append((x, y, x + width, y + height))
        return Glyph(
            (-_PAD / EM, -height / 2 / EM, (width - _PAD) / EM, height / 2 / EM),
            (x / ATLAS_SIZE, y / ATLAS_SIZE, (x + width) / ATLAS_SIZE, (y + height) / ATLAS_SIZE),
            advance / EM,
        )
