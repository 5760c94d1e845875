"""A texture of glyphs, filled as they are needed, so that text is drawn with everything else."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

EM = 72  # pixels
SIDE = 2048
_PAD = 16
_FONT = "resources/system/fonts/ttf/Liberation/Liberation_Sans_Bold.ttf"  # comes with arcade


@dataclass(frozen=True, slots=True)
class Glyph:
    box: tuple[float, float, float, float]  # left, top, right, bottom, in ems from the pen
    texels: tuple[float, float, float, float]
    advance: float


class Glyphs:
    """Red holds each glyph, and green its glow."""

    def __init__(self) -> None:
        arcade = find_spec("arcade")
        assert arcade and arcade.origin
        self._font = ImageFont.truetype(Path(arcade.origin).parent / _FONT, EM)
        self.image = Image.new("RGB", (SIDE, SIDE))
        self.changed: list[tuple[int, int, int, int]] = []  # boxes that the GPU has not seen
        self._known: dict[str, Glyph] = {}
        self._pen = (0, 0)
        self["?"]

    def __getitem__(self, letter: str) -> Glyph:
        if letter not in self._known:
            self._known[letter] = self._add(letter)
        return self._known[letter]

    def _add(self, letter: str) -> Glyph:
        advance = self._font.getlength(letter)
        width, height = int(advance) + 2 * _PAD, int(EM * 1.2) + 2 * _PAD
        x, y = self._pen if self._pen[0] + width <= SIDE else (0, self._pen[1] + height)
        if y + height > SIDE or not letter.isprintable():
            return self._known["?"]
        self._pen = x + width, y
        sharp = Image.new("L", (width, height))
        ImageDraw.Draw(sharp).text((_PAD, height / 2), letter, 255, self._font, anchor="lm")
        glow = sharp.filter(ImageFilter.GaussianBlur(_PAD / 3))
        self.image.paste(Image.merge("RGB", (sharp, glow, glow)), (x, y))
        self.changed.append((x, y, x + width, y + height))
        return Glyph(
            (-_PAD / EM, -height / 2 / EM, (width - _PAD) / EM, height / 2 / EM),
            (x / SIDE, y / SIDE, (x + width) / SIDE, (y + height) / SIDE),
            advance / EM,
        )
