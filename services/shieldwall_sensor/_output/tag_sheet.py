"""Draws sheets of tags to print, true to scale."""

import io
from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Dictionary
from shieldwall_sensor._core.images import Pixels
from shieldwall_sensor._vision.markers import codes_of

DOTS_PER_INCH = 508  # twenty to the millimetre
_DOTS = DOTS_PER_INCH / 25.4
PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}  # mm
_MARGIN, _FOOT = 8.0, 16.0  # mm that printers leave white, and that the ruler takes
_RULER = 100
_MOST_PAGES = 20  # each takes 25 MB until the file is written


def tag_sheets_pdf(dictionary: Dictionary, tags: Sequence[int], size: float, paper: str) -> bytes:
    first, *others = sheets(dictionary, tags, size, paper)
    pdf = io.BytesIO()
    first.save(pdf, "PDF", save_all=True, append_images=others, resolution=DOTS_PER_INCH)
    return pdf.getvalue()


def sheets(
    dictionary: Dictionary, tags: Sequence[int], size: float, paper: str
) -> Iterator[Image.Image]:
    """Yield the pages. `size` is the side of a tag's black square, in millimetres."""
    codes, (width, height) = codes_of(dictionary), PAPERS[paper]
    if (highest := max(tags)) >= len(codes):
        raise UserError(
            f"the dictionary {dictionary} has the tags 0 to {len(codes) - 1}, and no {highest}; "
            "choose a larger one in the config's [tags] table"
        )
    cells = len(codes[0]) + 2
    card = size * (cells + 2) / cells
    if not 0 < card <= width - 2 * _MARGIN:
        most = int((width - 2 * _MARGIN) * cells / (cells + 2))
        raise UserError(f"a tag of {size:g} mm does not fit on {paper} paper; the most is {most}")
    columns, rows = int((width - 2 * _MARGIN) / card), int((height - 2 * _MARGIN - _FOOT) / card)
    if len(tags) > (most := _MOST_PAGES * columns * rows):
        raise UserError(f"{len(tags)} tags are over {_MOST_PAGES} pages; ask for {most} at a time")
    for first in range(0, len(tags), columns * rows):
        page = Image.new("1", (_dots(width), _dots(height)), 1)
        pen = ImageDraw.Draw(page)
        for index, tag in enumerate(tags[first : first + columns * rows]):
            row, column = divmod(index, columns)
            left = (width - columns * card) / 2 + column * card
            _draw_card(pen, tag, codes[tag], left, _MARGIN + row * card, card)
        caption = f"Shieldwall tags, {dictionary}, {size:g} mm. Print at 100%: this line is 100 mm."
        _draw_ruler(pen, (width - _RULER) / 2, height - _MARGIN - 7, caption)
        yield page


def _dots(mm: float) -> int:
    return round(mm * _DOTS)


def _draw_card(
    pen: ImageDraw.ImageDraw, tag: int, code: Pixels, left: float, top: float, side: float
) -> None:
    across = len(code) + 4
    xs, ys = ([_dots(at + side * n / across) for n in range(across + 1)] for at in (left, top))
    pen.rectangle((xs[0], ys[0], xs[-1], ys[-1]), outline=0, width=2)  # where to cut
    pen.rectangle((xs[1], ys[1], xs[-2] - 1, ys[-2] - 1), fill=0)
    for row, column in zip(*code.nonzero(), strict=True):
        pen.rectangle((xs[column + 2], ys[row + 2], xs[column + 3] - 1, ys[row + 3] - 1), fill=1)
    # The number and the arrow are too fine for a camera, which needs this margin to be white.
    cell = xs[1] - xs[0]
    y, tip, barb = ys[-1] - cell * 0.3, xs[-2], cell * 0.12
    pen.text((xs[1], y), str(tag), 0, ImageFont.load_default(cell * 0.42), "lm")
    pen.line([(tip - cell, y), (tip, y)], 0, 3)
    pen.line([(tip - 2 * barb, y - barb), (tip, y), (tip - 2 * barb, y + barb)], 0, 3)


def _draw_ruler(pen: ImageDraw.ImageDraw, left: float, y: float, caption: str) -> None:
    pen.line([(_dots(left), _dots(y)), (_dots(left + _RULER), _dots(y))], 0, 4)
    for mm in range(0, _RULER + 1, 10):
        x = _dots(left + mm)
        pen.line([(x, _dots(y - (1.5 if mm % 50 else 3))), (x, _dots(y))], 0, 4)
    middle = _dots(left + _RULER / 2), _dots(y + 4)
    pen.text(middle, caption, 0, ImageFont.load_default(_dots(3)), "mm")
