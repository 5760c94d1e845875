"""The state of one user, and the colours and sizes that they can choose."""

from typing import Literal

from shieldwall_server.api import Colour
from .canvas import Canvas
from .drawing import Drawing
from .history import Fragment, History

INKS: tuple[Colour, ...] = (
    (245, 243, 235),
    (255, 98, 110),
    (255, 200, 70),
    (105, 226, 140),
    (80, 190, 255),
    (200, 140, 255),
)
WIDTHS = (1.6, 3.2, 7.0)  # mm, of the pen
ERASERS = (3.5, 6.0, 15.0)  # mm, the eraser's radius at each width
Tool = Literal["pen", "eraser", "move"]
_FIRST_INKS = (4, 2, 1, 3, 5)  # the first ink of each seat, which is also its accent colour


class Seat:
    """The user of one palette, with their tool, clipboard, selection and undo history."""

    def __init__(self, canvas: Canvas, name: str, number: int, source: str = "") -> None:
        self.name = name
        self.source = source  # the display that it belongs to; "" for a palette of the table
        self.tool: Tool = "pen"
        self.ink = _FIRST_INKS[number % len(_FIRST_INKS)]
        self.accent = INKS[self.ink]
        self.size = 1
        self.facing: complex = 1  # its right-hand direction on the table
        self.zoom = 1.0  # the scale of its handles, and of how near a finger must be to ink
        self.history = History(canvas, name)
        self.selection: list[Drawing] = []
        self.clipboard: list[Fragment] = []

    @property
    def colour(self) -> Colour:
        return INKS[self.ink]

    @property
    def width(self) -> float:
        return WIDTHS[self.size]

    @property
    def eraser(self) -> float:
        return ERASERS[self.size]
