"""The transform between the table and the window."""

from dataclasses import dataclass

from shieldwall._config.schema import DisplayConfig

_ROTATIONS = {0: 1 + 0j, 90: 1j, 180: -1 + 0j, 270: -1j}
DEFAULT_LAYOUT = DisplayConfig()  # no rotation and no margins


@dataclass(frozen=True)
class View:
    """Maps millimetres on the table (y down) to pixels in the window (y up, as in arcade)."""

    window: tuple[int, int]
    table: tuple[float, float]
    zoom: float  # pixels per millimetre
    corner: tuple[float, float]  # the table's top left, in pixels from the window's top left
    rotation: complex = 1  # the direction of the table's x axis in the window, with y down

    @staticmethod
    def fit(
        window: tuple[int, int],
        table: tuple[float, float],
        headroom: float = 0.0,
        layout: DisplayConfig = DEFAULT_LAYOUT,
        pixel_ratio: float = 1.0,
    ) -> "View":
        """Return the largest undistorted view inside the margins and below `headroom` pixels.

        Margins count the monitor's pixels, of which `pixel_ratio` make one of the window's.
        """
        centre, width, height = _usable_area(window, layout, pixel_ratio)
        zoom = min(width / table[0], max(height - headroom, 1) / table[1])
        rotation = _ROTATIONS[layout.rotation]
        corner = centre + (headroom * 1j - complex(*table) * zoom) / 2 * rotation
        return View(window, table, zoom, (corner.real, corner.imag), rotation)

    @staticmethod
    def of_window(
        window: tuple[int, int], layout: DisplayConfig = DEFAULT_LAYOUT, pixel_ratio: float = 1.0
    ) -> "View":
        """Return the view for overlays, in which a window of any size is about 720 units high."""
        _, width, height = _usable_area(window, layout, pixel_ratio)
        zoom = min(height / 720, width / 800)
        return View.fit(window, (width / zoom, height / zoom), 0, layout, pixel_ratio)

    @property
    def pixel(self) -> float:
        return 1 / self.zoom

    @property
    def matrix(self) -> tuple[float, ...]:
        """The matrix from the table to OpenGL's clip space, in column-major order."""
        x, y = 2 / self.window[0], -2 / self.window[1]
        (left, top), step = self.corner, self.rotation * self.zoom
        across, down = (step.real * x, step.imag * y, 0), (-step.imag * x, step.real * y, 0)
        return *across, *down, left * x - 1, top * y + 1, 1

    def scissor(self, pixel_ratio: float) -> tuple[int, int, int, int]:
        (x, y), span = self.corner, complex(*self.table) * self.zoom * self.rotation
        low = min(x, x + span.real), self.window[1] - max(y, y + span.imag)
        box = *low, abs(span.real), abs(span.imag)
        left, bottom, across, up = (round(value * pixel_ratio) for value in box)
        return left, bottom, across, up

    def to_table(self, x: float, y: float) -> complex:
        """Return the point of the table that is under a pixel, or nearest to it."""
        at = (complex(x, self.window[1] - y) - complex(*self.corner)) / (self.zoom * self.rotation)
        return complex(min(max(at.real, 0), self.table[0]), min(max(at.imag, 0), self.table[1]))


def _usable_area(
    window: tuple[int, int], layout: DisplayConfig, pixel_ratio: float
) -> tuple[complex, float, float]:
    """Return the centre of the area inside the margins, and its size along the table's axes."""
    left, top, right, bottom = (margin / pixel_ratio for margin in layout.margins)
    if left + right >= window[0] or top + bottom >= window[1]:
        left = top = right = bottom = 0  # margins meant for a large screen, in a small window
    width, height = max(window[0] - left - right, 1), max(window[1] - top - bottom, 1)
    centre = complex(left + width / 2, top + height / 2)
    return (centre, height, width) if layout.rotation % 180 else (centre, width, height)
