"""The overlays for help, the score, debug figures and the state of the connection.

Each function returns a look in the units of `View.of_window`.
"""

import textwrap
from functools import lru_cache

from shieldwall._base.translation import Translator, translatable
from shieldwall._media.typesetting import measure
from shieldwall._protocol.looks import Colour, Look, Part, Polygon, Stroke, Text

Size = tuple[float, float]
Rows = tuple[tuple[str, str], ...]  # a control and its meaning
SCORE_HEIGHT = 64.0
_DIM: Colour = (175, 185, 205)
_KEY: Colour = (150, 255, 235)

_SECOND_FINGER = ((translatable("Ctrl+click"), translatable("leave a finger there")),)
_HANDS = (
    (translatable("Right button, or hold S"), translatable("a whole hand")),
    (translatable("Wheel, or Q and E"), translatable("turn the hand or an object")),
    ("R, M", translatable("drop a ruler or a mug; hold the key to carry it")),
    ("C", translatable("clear objects and fingers away")),
)
_WINDOW = (
    ("F", translatable("fullscreen")),
    ("F12", translatable("save a picture")),
    ("D", translatable("debug overlay")),
    ("H", translatable("this help")),
    (translatable("Esc"), translatable("quit")),
)


def _panel(x: float, y: float, width: float, height: float, alpha: int = 235) -> list[Part]:
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    return [
        Polygon(corners, colour=(8, 10, 20, alpha)),
        Stroke(corners, 1, True, colour=(80, 95, 130)),
    ]


def mouse_controls(ignored: tuple[str, ...]) -> Rows:
    """Return the help's rows for the mouse, without the kinds of input that the app ignores."""
    return _SECOND_FINGER * ("second_finger" not in ignored) + _HANDS * ("hands" not in ignored)


@lru_cache(4)
def help_page(size: Size, app: Rows, mouse: Rows, words: Translator) -> Look:
    """Return the help. The server has translated the rows of the `app`."""
    own = mouse + _WINDOW
    rows = app + tuple((words.translate(key), words.translate(meaning)) for key, meaning in own)
    row_height = min(36, (size[1] - 60) / len(rows))
    height = row_height * len(rows) + 36
    left, top = size[0] / 2 - 380, (size[1] - height) / 2
    parts = _panel(left, top, 760, height)
    for index, (control, meaning) in enumerate(rows):
        y = top + 18 + row_height * (index + 0.5)
        colour = (255, 208, 80) if (control, meaning) in app else _KEY
        parts.append(Text(control, 20, (left + 265, y), 1, colour=colour, width=250, lines=1))
        parts.append(Text(meaning, 19, (left + 290, y), 0, width=455, lines=1))
    return Look(*parts)


@lru_cache(4)
def hint(size: Size, text: str) -> Look:
    x, y = size[0] - 112, size[1] / 2 - 55
    return Look(
        *_panel(x, y - 17, 100, 34, 200),
        Text(text, 18, (x + 50, y), colour=_DIM, width=88, lines=1),
    )


@lru_cache(4)
def link_down(size: Size, headline: str, detail: str) -> Look:
    dimming = Polygon([(0, 0), (size[0], 0), size, (0, size[1])], colour=(0, 0, 0, 150))
    return Look(dimming, *_notice(size[0] / 2, size[1] / 2, headline, 32, detail))


@lru_cache(4)
def notice(size: Size, headline: str, detail: str) -> Look:
    return Look(*_notice(size[0] / 2, size[1] - 170, headline, 22, detail))


def _notice(x: float, y: float, headline: str, size: float, detail: str) -> list[Part]:
    lines = textwrap.wrap(detail, 72, max_lines=4)
    height = 2 * size + 24 * len(lines) + 28
    top = y - height / 2
    parts = _panel(x - 350, top, 700, height)
    parts.append(Text(headline, size, (x, top + size + 6), colour=(255, 190, 70)))
    for number, line in enumerate(lines):
        parts.append(Text(line, 18, (x, top + 2 * size + 20 + 24 * number), colour=_DIM))
    return parts


@lru_cache(4)
def score(size: Size, pieces: tuple[tuple[str, Colour], ...], records: str) -> Look:
    y = SCORE_HEIGHT * (0.36 if records else 0.5)
    widths = [measure(Text(text, 34))[0] for text, _ in pieces]
    parts, x = [], (size[0] - sum(widths)) / 2
    for (text, colour), width in zip(pieces, widths, strict=True):
        parts.append(Text(text, 34, (x, y), align=0, colour=colour, glow=6))
        x += width
    if records:
        at = size[0] / 2, SCORE_HEIGHT * (0.83 if pieces else 0.5)
        parts.append(Text(records, 16, at, colour=_DIM, width=size[0], lines=1))
    return Look(*parts)


@lru_cache(4)
def debug_panel(size: Size, lines: tuple[str, ...]) -> Look:
    top = size[1] / 2 - 10 * len(lines) - 8
    texts = [Text(line, 14, (22, top + 18 + 20 * n), align=0) for n, line in enumerate(lines)]
    return Look(*_panel(10, top, 330, 20 * len(lines) + 16, 200), *texts)
