"""A palette: one seat's tools, at an edge of the table."""

import cmath
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from shieldwall_server.api import Button, Circle, Colour, Entity, Look, Stroke, Touch, World, mixed
from .._model import aabb
from .._model.aabb import Box
from .._model.page import Cover
from .._model.seat import INKS, WIDTHS, Seat
from . import icons
from .icons import BRIGHT, DIM, PAPER, PLATE

_LAYER = 40
HEIGHT = 31.0
_GAP = 8.0  # between sections
_EDGE = 5.0
MENU = 42.0  # mm at the left and right edges, which the launcher's buttons need
_REMOTE = 0.45  # the scale of a display's own palette, so that it fits beside one of the table
_MAX_ZOOM = 2.0  # of a palette of the table
_HOLD_SECONDS = 1.0  # for a new page
ICONS = {
    "pen": icons.PEN,
    "eraser": icons.ERASER,
    "move": icons.MOVE,
    "undo": icons.UNDO,
    "redo": icons.REDO,
    "paste": icons.PASTE,
    "physics": icons.PHYSICS,
    "tilt": icons.TILT,
    "page": icons.NEW_PAGE,
}
_SECTIONS = (
    (("pen", "eraser", "move"), 25.0),
    (tuple(f"ink {n}" for n in range(len(INKS))), 19.0),
    (tuple(f"size {n}" for n in range(len(WIDTHS))), 18.0),
    (("undo", "redo", "paste"), 24.0),
    (("physics", "tilt"), 25.0),
    (("page",), 22.0),
)
_GRIP = 24.0
_LENGTH = _GRIP + sum(len(names) * pitch + _GAP for names, pitch in _SECTIONS) - 4


def _lay_out() -> tuple[dict[str, complex], list[float]]:
    """Return the positions of the buttons, and those of the separators."""
    buttons: dict[str, complex] = {"grip": (_GRIP - _LENGTH) / 2 + 2}
    x, separators = _GRIP - _LENGTH / 2, []
    for names, pitch in _SECTIONS:
        for name in names:
            buttons[name] = x + pitch / 2
            x += pitch
        separators.append(x + _GAP / 2)
        x += _GAP
    return buttons, separators[:-1]


_BUTTONS, _SEPARATORS = _lay_out()


def plate(accent: Colour, length: float) -> list[Stroke]:
    ends = [(side * (length - HEIGHT) / 2, 0) for side in (-1, 1)]
    return [
        Stroke(ends, HEIGHT, colour=mixed(accent, (0, 0, 0), 0.5), glow=5),
        Stroke(ends, HEIGHT - 1.6, colour=PLATE),
    ]


def _face(name: str, seat: Seat) -> Look:
    kind, _, number = name.partition(" ")
    if kind == "ink":
        return Look(Circle(6, colour=INKS[int(number)]))
    if kind == "size":
        return Look(Circle(WIDTHS[int(number)] * 0.62 + 0.3, colour=BRIGHT))
    icon = ICONS.get(name, icons.SCREEN if seat.source else icons.GRIP)
    return Look(*icon.parts, upright=True)


class Palette(Entity):
    """The buttons of one seat, in a row."""

    kind = "palette"
    players_only = True
    length = _LENGTH  # before scaling
    places: Mapping[str, complex] = _BUTTONS  # of the buttons, on the panel

    def __init__(self, world: World, seat: Seat, on_press: Callable[[Touch], None]) -> None:
        super().__init__(layer=_LAYER)
        self.seat = seat
        self.at = self.dock_at = 0j
        self.edge: complex = 1  # the right-hand direction of whoever stands at its edge
        self._world, self._on_press = world, on_press
        self._size = self._choose_size()
        self.scale, seat.zoom = (self._size, self._size), max(self._size, 1)
        self._carried = False
        self._last_touch: Touch | None = None  # that has pressed a button
        self._shown: object = None
        world.add(self)
        self._panel = world.add(Entity(self._panel_look()), self)
        marks = dict.fromkeys(("tool", "physics", "tilt"), icons.DISC)
        marks |= dict.fromkeys(("ink", "size"), icons.RING)
        self._marks = {name: world.add(Entity(look), self._panel) for name, look in marks.items()}
        self._buttons: dict[str, Button] = {}
        for name, at in self.places.items():
            self._add_button(name, _face(name, seat), at, self._panel)

    def _choose_size(self) -> float:
        size = self._world.size
        zoom = max(min(max(size) / 885, min(size) / 498), 1)
        room = min(size.x * 0.85, size.y * 0.9) / _LENGTH
        return _REMOTE * min(zoom, room) if self.seat.source else min(zoom, _MAX_ZOOM, room)

    def _panel_look(self) -> Look:
        lines = (Stroke([(x, -8), (x, 8)], 0.7, colour=(62, 71, 102)) for x in _SEPARATORS)
        return Look(*plate(self.seat.accent, _LENGTH), *lines)

    def _add_button(self, name: str, face: Look | None, at: complex, parent: Entity) -> None:
        button = Button(face, (at.real, at.imag), radius=17, instant=True, plate=False, name=name)
        button.hold = _HOLD_SECONDS * (name == "page")
        button.action = lambda: self._press(button.touch)
        self._buttons[name] = self._world.add(button, parent)

    def _press(self, touch: Touch | None) -> None:
        self._last_touch = touch
        if touch:
            self._on_press(touch)

    def details(self) -> dict[str, Any]:
        width, height = self._world.size
        places = {name: self.position_of(name) for name in self._buttons if name != "grip"}
        buttons = {
            n: [round(p.real / width, 4), round(p.imag / height, 4)] for n, p in places.items()
        }
        return {"seat": self.seat.name, "tool": self.seat.tool, "buttons": buttons}

    def position_of(self, button: str) -> complex:
        return self.at + self.places[button] * self._size * self.seat.facing

    def distance(self, point: complex) -> float:
        """Return the distance from its centre line to `point`."""
        local = (point - self.at) / self.seat.facing
        return abs(complex(max(abs(local.real) - self.length / 2 * self._size, 0), local.imag))

    def button_under(self, touch: Touch) -> str | None:
        return next((name for name, b in self._buttons.items() if b.touch is touch), None)

    @property
    def is_page_held(self) -> bool:
        """Whether a finger is on the button for a new page, and has not yet held it enough."""
        touch = self._buttons["page"].touch
        return touch is not None and touch is not self._last_touch

    def note_press(self, button: str | None) -> None:
        """Take note that its seat has pressed that button, or the canvas."""

    @property
    def is_docked(self) -> bool:
        return self.at == self.dock_at and not self._carried

    def carry(self, to: complex) -> None:
        self.at, self.dock_at, self._carried = to, to, True

    def dock(self, near: complex, edge: complex, others: Sequence["Palette"]) -> None:
        """Move to the nearest free position: at `edge`, else opposite, else further inwards."""
        taken = [p.box_at(p.dock_at, p.seat.facing) for p in others if p is not self]

        def cost(dock_at: tuple[complex, complex, int]) -> tuple[float, float]:
            at, facing, row = dock_at
            return 2 * row + (facing != edge) + (facing / edge).imag ** 2 * 4, abs(at - near)

        def is_free(dock_at: tuple[complex, complex, int]) -> bool:
            box = aabb.grown(self.box_at(*dock_at[:2]), 1)
            return not any(aabb.intersects(box, other) for other in taken)

        self._carried = False
        places = sorted(self._dock_positions(), key=cost)
        self.dock_at, self.edge, _ = next(filter(is_free, places), places[0])
        # The user of a display sees the table from its bottom edge.
        self.seat.facing = 1 if self.seat.source and self.edge == -1 else self.edge
        half = (self.length - HEIGHT) * self._size / 2 * self.edge
        self.cover = Cover(
            self.dock_at - half, self.dock_at + half, HEIGHT * self._size / 2 + _EDGE
        )

    def update(self, switches: Mapping[str, bool], can_turn_back: bool) -> None:
        """Show the seat's choices, and which of "physics" and "tilt" are on."""
        seat, way = self.seat, self.dock_at - self.at
        self.at = self.dock_at if abs(way) < 0.3 else self.at + way * 0.3
        usable = (
            can_turn_back or bool(seat.history.done),
            bool(seat.history.undone),
            bool(seat.clipboard),
        )
        state = self.at, seat.facing, seat.tool, seat.ink, seat.size, usable, switches
        if state == self._shown:
            return
        self._shown = state
        self.position, self.angle = (self.at.real, self.at.imag), cmath.phase(seat.facing)
        lit = {seat.tool: PAPER, "grip": seat.accent} | {n: PAPER for n in switches if switches[n]}
        buttons = zip(("undo", "redo", "paste"), usable, strict=True)
        lit |= {name: DIM for name, on in buttons if not on}
        for name in (name for name in self.places if " " not in name):
            self._buttons[name].icon.tint = lit.get(name, BRIGHT)
        for name, button, size, tint in (
            ("tool", seat.tool, 1.2, seat.colour if seat.tool == "pen" else BRIGHT),
            *((name, name, 1.2, BRIGHT if on else PLATE) for name, on in switches.items()),
            ("ink", f"ink {seat.ink}", 0.86, seat.colour),
            ("size", f"size {seat.size}", 0.76, seat.colour),
        ):
            mark, at = self._marks[name], self.places[button]
            mark.position, mark.scale, mark.tint = (at.real, at.imag), (size, size), tint

    def box_at(self, at: complex, facing: complex) -> Box:
        half = complex(self.length, HEIGHT) * self._size / 2 * facing
        return aabb.around(at - half, at + half, margin=0)

    def _dock_positions(self) -> Iterator[tuple[complex, complex, int]]:
        (width, height), half = self._world.size, self.length * self._size / 2 + _EDGE
        xs, ys = (np.linspace(half, side - half, 41).tolist() for side in (width, height))
        for row in range(4):
            inset = (_EDGE + HEIGHT * self._size) * (row + 0.5) + _EDGE / 2
            for x, y in zip(xs, ys, strict=True):
                yield complex(x, height - inset), 1, row
                yield complex(x, inset), -1, row
                yield complex(MENU + inset, y), 1j, row
                yield complex(width - MENU - inset, y), -1j, row
