"""Where the table lies in the window."""

from dataclasses import dataclass

from shieldwall._config.schema import DisplayConfig

_TURNS = {0: 1 + 0j, 90: 1j, 180: -1 + 0j, 270: -1j}
PLAIN = DisplayConfig()  # no rotation and no margins


@dataclass(frozen=True)
class View:
    """Millimetres of the table (y down) against pixels of the window (y up, as arcade has them)."""

    window: tuple[int, int]
    table: tuple[float, float]
    zoom: float  # pixels a millimetre
    corner: tuple[float, float]  # the table's top left, in pixels from the window's top left
    turn: complex = 1  # the way in which the table's x runs in the window, with y down

    @staticmethod
    def fit(
        window: tuple[int, int],
        table: tuple[float, float],
        headroom: float = 0.0,
        layout: DisplayConfig = PLAIN,
    ) -> "View":
        """As large as fits within the margins and below `headroom` pixels, keeping its shape."""
        middle, width, height = _room(window, layout)
        zoom = min(width / table[0], max(height - headroom, 1) / table[1])
        turn = _TURNS[layout.rotation]
        corner = middle + (headroom * 1j - complex(*table) * zoom) / 2 * turn
        return View(window, table, zoom, (corner.real, corner.imag), turn)

    @staticmethod
    def of_window(window: tuple[int, int], layout: DisplayConfig = PLAIN) -> "View":
        """For what is written over the table: the window is about 720 units high, at any size."""
        _, width, height = _room(window, layout)
        zoom = min(height / 720, width / 800)
        return View.fit(window, (width / zoom, height / zoom), layout=layout)

    @property
    def pixel(self) -> float:
        return 1 / self.zoom

    @property
    def matrix(self) -> tuple[float, ...]:
        """To OpenGL's clip space, column by column."""
        x, y = 2 / self.window[0], -2 / self.window[1]
        (left, top), step = self.corner, self.turn * self.zoom
        across, down = (step.real * x, step.imag * y, 0), (-step.imag * x, step.real * y, 0)
        return *across, *down, left * x - 1, top * y + 1, 1

    def scissor(self, pixel_ratio: float) -> tuple[int, int, int, int]:
        (x, y), span = self.corner, complex(*self.table) * self.zoom * self.turn
        low = min(x, x + span.real), self.window[1] - max(y, y + span.imag)
        box = *low, abs(span.real), abs(span.imag)
        left, bottom, across, up = (round(value * pixel_ratio) for value in box)
        return left, bottom, across, up

    def to_table(self, x: float, y: float) -> complex:
        """The point of the table under a pixel, or else the nearest."""
        at = (complex(x, self.window[1] - y) - complex(*self.corner)) / (self.zoom * self.turn)
        return complex(min(max(at.real, 0), self.table[0]), min(max(at.imag, 0), self.table[1]))


def _room(window: tuple[int, int], layout: DisplayConfig) -> tuple[complex, float, float]:
    """The middle of what the margins leave, and its width and height as the table lies in it."""
    left, top, right, bottom = layout.margins
    if left + right >= window[0] or top + bottom >= window[1]:
        left = top = right = bottom = 0  # margins meant for a large screen, in a small window
    width, height = max(window[0] - left - right, 1), max(window[1] - top - bottom, 1)
    middle = complex(left + width / 2, top + height / 2)
    return (middle, height, width) if layout.rotation % 180 else (middle, width, height)
