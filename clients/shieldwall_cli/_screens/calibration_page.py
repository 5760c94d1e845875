"""What the table shows during a calibration."""

import math
import textwrap

import numpy as np

from shieldwall._protocol.looks import Circle, Colour, Look, Part, Stroke, Text
from shieldwall_display._facade import Page
from shieldwall_sensor._calibration.targets import WALK_AWAY, Targets

_WHITE: Colour = (240, 244, 255)
_DIM: Colour = (150, 160, 185)
_FAINT: Colour = (60, 68, 90)
_GOOD: Colour = (110, 235, 150)
_POOR: Colour = (255, 190, 70)
_BAD: Colour = (255, 105, 95)
_TARGET: Colour = (90, 210, 255)
_BUTTONS = {"Save": _GOOD, "Redo": _POOR, "Cancel": _DIM}
_WARN_IDLE = 8.0  # seconds


def calibration_page(state: Targets, size: tuple[float, float], camera_gone: bool) -> Page:
    sheet = _Sheet(state, size)
    if camera_gone:
        sheet.say("The camera gives no images", "Check its cable.", _BAD)
    elif state.phase == "warming":
        sheet.say("Clear the table", "Take hands and objects off the surface.")
    elif state.phase == "touching":
        sheet.touching()
    elif state.phase == "reviewing":
        sheet.reviewing()
    elif state.phase == "refused":
        words = f"{state.reason[:1].upper()}{state.reason[1:]}."
        sheet.say("That did not work", f"{words} Hold a finger anywhere to start again.", _BAD)
        sheet.arc((size[0] / 2, size[1] / 2), 26, _POOR)
    elif state.phase == "saved":
        sheet.say("Saved", "", _GOOD)
    else:
        sheet.say("Cancelled", "Nothing was changed.")
    if state.idle > _WARN_IDLE and state.phase not in ("saved", "cancelled"):
        left = math.ceil(WALK_AWAY - state.idle)
        sheet.write(f"With no touch, this ends in {left} s and changes nothing.", 0.86, 12, _DIM)
    return Page(size, Look(*sheet.parts))


class _Sheet:
    """Lengths are given as on a table of the usual size."""

    def __init__(self, state: Targets, size: tuple[float, float]) -> None:
        self._state, self._size, self._unit = state, size, state.unit
        corners = [(0, 0), (size[0], 0), size, (0, size[1])]
        self.parts: list[Part] = [Stroke(corners, 2 * self._unit, True, colour=_FAINT)]

    def touching(self) -> None:
        state, number = self._state, self._state.current
        assert number is not None
        for other, place in state.targets.items():
            colour = _GOOD if other in state.touched else _FAINT
            if other != number:
                self._ring(self._at(place), 3.5, _POOR if other in state.skipped else colour)
        x, y = at = self._at(state.targets[number])
        arm = 21 * self._unit
        for ends in ([(x - arm, y), (x + arm, y)], [(x, y - arm), (x, y + arm)]):
            self.parts.append(Stroke(ends, self._unit, colour=_WHITE))
        self.parts.append(Circle(13 * self._unit, at, 2 * self._unit, colour=_TARGET, glow=arm))
        self.arc(at, 21, _GOOD)
        if state.crowded:
            self.say("One finger only", "Lift your hand, then touch the target again.", _POOR)
        elif number in state.strays:
            miss = f"It was {state.strays[number]:.0f} mm off. Touch the very centre."
            self.say(f"Point {number} once more", miss, _POOR)
        else:
            detail = f"Lift it when the ring is full.   {number} of {len(state.targets)}"
            self.say("Hold one finger on the target", detail)

    def reviewing(self) -> None:
        state = self._state
        assert state.calibration
        errors = {point.number: point.error_mm for point in state.calibration.points}
        for number, place in state.targets.items():
            error = errors.get(number)
            colour = _DIM if error is None else _grade(error / max(self._unit, 1))
            x, y = at = self._at(place)
            self._ring(at, 7, colour, 1.6)
            self._ring(at, 1.2, colour)
            words = "not seen" if error is None else f"{error:.1f} mm"
            side = 1 if place.real < 0.9 else -1
            beside = x + side * 13 * self._unit, y
            self.parts.append(Text(words, 11 * self._unit, beside, (1 - side) / 2, colour=colour))
            if state.pressed == number:
                self.arc(at, 21, _GOOD)
        for name, place in state.buttons.items():
            at, radius = self._at(place), state.reach / self._unit
            self._ring(at, radius, _BUTTONS[name], 2.5)
            self.parts.append(Text(name, 17 * self._unit, at, colour=_BUTTONS[name]))
            if state.pressed == name:
                self.arc(at, radius + 6, _WHITE)
        for finger in state.fingers:
            self._ring(self._at(finger), 14, _WHITE, 1.6)
        mean, worst = sum(errors.values()) / len(errors), max(errors.values())
        self.say(
            f"{mean:.1f} mm off on average, {worst:.1f} at worst",
            "Try it: a ring follows your finger. Hold a point to repeat it.",
            _grade(worst / max(self._unit, 1)),
        )

    def say(self, headline: str, detail: str, colour: Colour = _WHITE) -> None:
        """Between the first two rows of targets."""
        upright = self._size[0] >= self._size[1]
        top = 0.165 if upright else 0.09
        self.write(headline, top, 26, colour)
        for row, line in enumerate(textwrap.wrap(detail, 90)):
            self.write(line, top + (32 + 20 * row) * self._unit / self._size[1], 14, _DIM)

    def write(self, words: str, down: float, height: float, colour: Colour) -> None:
        height = min(height * self._unit, 1.75 * self._size[0] / max(len(words), 1))
        at = self._size[0] / 2, self._size[1] * down
        self.parts.append(Text(words, height, at, colour=colour))

    def arc(self, at: tuple[float, float], radius: float, colour: Colour) -> None:
        """How much of its time the finger has been held."""
        if self._state.progress > 0:
            angles = np.linspace(0, 2 * np.pi * self._state.progress, 40)
            points = at + radius * self._unit * np.column_stack([np.sin(angles), -np.cos(angles)])
            self.parts.append(Stroke(points, 4 * self._unit, colour=colour, glow=6 * self._unit))

    def _ring(
        self, at: tuple[float, float], radius: float, colour: Colour, line: float = 0
    ) -> None:
        self.parts.append(Circle(radius * self._unit, at, line * self._unit, colour=colour))

    def _at(self, place: complex) -> tuple[float, float]:
        return place.real * self._size[0], place.imag * self._size[1]


def _grade(error: float) -> Colour:
    return _GOOD if error < 3 else _POOR if error < 6 else _BAD
