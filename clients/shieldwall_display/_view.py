"""Where the table lies in the window."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    """Millimetres of the table (y down) against pixels of the window (y up, as arcade has them)."""

    window: tuple[int, int]
    table: tuple[float, float]
    zoom: float  # pixels a millimetre
    corner: tuple[float, float]  # the table's top left, in pixels from the window's top left

    @staticmethod
    def fit(window: tuple[int, int], table: tuple[float, float], headroom: float = 0.0) -> "View":
        """As large as fits below `headroom` pixels, keeping the table's shape."""
        width, height = window[0], max(window[1] - headroom, 1)
        zoom = min(width / table[0], height / table[1])
        corner = (width - table[0] * zoom) / 2, headroom + (height - table[1] * zoom) / 2
        return View(window, table, zoom, corner)

    @staticmethod
    def of_window(window: tuple[int, int]) -> "View":
        """For what is written over the table: the window is about 720 units high, at any size."""
        zoom = min(window[1] / 720, window[0] / 800)
        return View(window, (window[0] / zoom, window[1] / zoom), zoom, (0, 0))

    @property
    def pixel(self) -> float:
        return 1 / self.zoom

    @property
    def matrix(self) -> tuple[float, ...]:
        """To OpenGL's clip space, column by column."""
        x, y = 2 / self.window[0], -2 / self.window[1]
        left, top = self.corner
        return self.zoom * x, 0, 0, 0, self.zoom * y, 0, left * x - 1, top * y + 1, 1

    def scissor(self, pixel_ratio: float) -> tuple[int, int, int, int]:
        width, height = self.table[0] * self.zoom, self.table[1] * self.zoom
        box = self.corner[0], self.window[1] - self.corner[1] - height, width, height
        left, bottom, across, up = (round(value * pixel_ratio) for value in box)
        return left, bottom, across, up

    def to_table(self, x: float, y: float) -> complex:
        """The point of the table under a pixel, or else the nearest."""
        across, down = (
            (x - self.corner[0]) / self.zoom,
            (self.window[1] - y - self.corner[1]) / self.zoom,
        )
        return complex(min(max(across, 0), self.table[0]), min(max(down, 0), self.table[1]))
