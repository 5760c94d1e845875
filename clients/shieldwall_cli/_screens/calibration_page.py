"""Draws the page that the table shows during a calibration."""

import math
import textwrap

import numpy as np

from shieldwall._protocol.looks import Circle, Colour, Look, Part, Stroke, Text
from shieldwall_display._facade import Page
from shieldwall_sensor._facade import IDLE_TIMEOUT, CalibrationSession

_WHITE: Colour = (240, 244, 255)
_DIM: Colour = (150, 160, 185)
_FAINT: Colour = (60, 68, 90)
_GOOD: Colour = (110, 235, 150)
_POOR: Colour = (255, 190, 70)
_BAD: Colour = (255, 105, 95)
_TARGET: Colour = (90, 210, 255)
_BUTTONS = {"Save": _GOOD, "Redo": _POOR, "Cancel": _DIM}
_WARN_IDLE = 8.0  # seconds


def calibration_page(
    session: CalibrationSession, size: tuple[float, float], camera_gone: bool
) -> Page:
    page = _PageBuilder(session, size)
    if camera_gone:
        page.message("The camera gives no images", "Check its cable.", _BAD)
    elif session.phase == "warming":
        page.message("Clear the table", "Take hands and objects off the surface.")
    elif session.phase == "touching":
        page.touching()
    elif session.phase == "reviewing":
        page.reviewing()
    elif session.phase == "refused":
        content = f"{session.reason[:1].upper()}{session.reason[1:]}."
        page.message("That did not work", f"{content} Hold a finger anywhere to start again.", _BAD)
        page.progress_arc((size[0] / 2, size[1] / 2), 26, _POOR)
    elif session.phase == "saved":
        page.message("Saved", "", _GOOD)
    else:
        page.message("Cancelled", "Nothing was changed.")
    if session.idle > _WARN_IDLE and not session.is_over:
        left = math.ceil(IDLE_TIMEOUT - session.idle)
        page.text(f"With no touch, this ends in {left} s and changes nothing.", 0.86, 12, _DIM)
    return Page(size, Look(*page.parts))


class _PageBuilder:
    """Collects a page's parts. Lengths are in mm on a table of the default size, and are scaled."""

    def __init__(self, session: CalibrationSession, size: tuple[float, float]) -> None:
        self._session, self._size, self._unit = session, size, session.unit
        corners = [(0, 0), (size[0], 0), size, (0, size[1])]
        self.parts: list[Part] = [Stroke(corners, 2 * self._unit, True, colour=_FAINT)]

    def touching(self) -> None:
        session, number = self._session, self._session.current
        assert number is not None
        for other, place in session.targets.items():
            colour = _GOOD if other in session.touched else _FAINT
            if other != number:
                self._ring(self._at(place), 3.5, _POOR if other in session.skipped else colour)
        x, y = at = self._at(session.targets[number])
        arm = 21 * self._unit
        for ends in ([(x - arm, y), (x + arm, y)], [(x, y - arm), (x, y + arm)]):
            self.parts.append(Stroke(ends, self._unit, colour=_WHITE))
        self.parts.append(Circle(13 * self._unit, at, 2 * self._unit, colour=_TARGET, glow=arm))
        self.progress_arc(at, 21, _GOOD)
        if session.crowded:
            self.message("One finger only", "Lift your hand, then touch the target again.", _POOR)
        elif number in session.outliers:
            miss = f"It was {session.outliers[number]:.0f} mm off. Touch the very centre."
            self.message(f"Point {number} once more", miss, _POOR)
        else:
            detail = f"Lift it when the ring is full.   {number} of {len(session.targets)}"
            self.message("Hold one finger on the target", detail)

    def reviewing(self) -> None:
        session = self._session
        assert session.calibration
        errors = {point.number: point.error_mm for point in session.calibration.points}
        for number, place in session.targets.items():
            error = errors.get(number)
            colour = _DIM if error is None else _error_colour(error / max(self._unit, 1))
            x, y = at = self._at(place)
            self._ring(at, 7, colour, 1.6)
            self._ring(at, 1.2, colour)
            content = "not seen" if error is None else f"{error:.1f} mm"
            side = 1 if place.real < 0.9 else -1
            beside = x + side * 13 * self._unit, y
            self.parts.append(Text(content, 11 * self._unit, beside, (1 - side) / 2, colour=colour))
            if session.pressed == number:
                self.progress_arc(at, 21, _GOOD)
        for name, place in session.buttons.items():
            at, radius = self._at(place), session.button_radius / self._unit
            self._ring(at, radius, _BUTTONS[name], 2.5)
            self.parts.append(Text(name, 17 * self._unit, at, colour=_BUTTONS[name]))
            if session.pressed == name:
                self.progress_arc(at, radius + 6, _WHITE)
        for finger in session.fingers:
            self._ring(self._at(finger), 14, _WHITE, 1.6)
        mean, worst = sum(errors.values()) / len(errors), max(errors.values())
        self.message(
            f"{mean:.1f} mm off on average, {worst:.1f} at worst",
            "Try it: a ring follows your finger. Hold a point to repeat it.",
            _error_colour(worst / max(self._unit, 1)),
        )

    def message(self, headline: str, detail: str, colour: Colour = _WHITE) -> None:
        """Add a headline and its detail between the first two rows of targets."""
        landscape = self._size[0] >= self._size[1]
        top = 0.165 if landscape else 0.09
        self.text(headline, top, 26, colour)
        for row, line in enumerate(textwrap.wrap(detail, 90)):
            self.text(line, top + (32 + 20 * row) * self._unit / self._size[1], 14, _DIM)

    def text(self, content: str, down: float, height: float, colour: Colour) -> None:
        height = min(height * self._unit, 1.75 * self._size[0] / max(len(content), 1))
        at = self._size[0] / 2, self._size[1] * down
        self.parts.append(Text(content, height, at, colour=colour))

    def progress_arc(self, at: tuple[float, float], radius: float, colour: Colour) -> None:
        """Add an arc that shows how much of the required time the finger has been held."""
        if self._session.progress > 0:
            angles = np.linspace(0, 2 * np.pi * self._session.progress, 40)
            points = at + radius * self._unit * np.column_stack([np.sin(angles), -np.cos(angles)])
            self.parts.append(Stroke(points, 4 * self._unit, colour=colour, glow=6 * self._unit))

    def _ring(
        self, at: tuple[float, float], radius: float, colour: Colour, line: float = 0
    ) -> None:
        self.parts.append(Circle(radius * self._unit, at, line * self._unit, colour=colour))

    def _at(self, place: complex) -> tuple[float, float]:
        return place.real * self._size[0], place.imag * self._size[1]


def _error_colour(error: float) -> Colour:
    return _GOOD if error < 3 else _POOR if error < 6 else _BAD
