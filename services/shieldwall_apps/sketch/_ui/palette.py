"""A palette: one seat's tools, in a row at an edge of the table."""

import cmath
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from shieldwall_server.api import Button, Circle, Colour, Entity, Look, Stroke, Touch, World
from .._model import aabb
from .._model.aabb import Box
from .._model.seat import INKS, WIDTHS, Seat
from . import icons
from .icons import BRIGHT, DIM, PAPER, PLATE

_LAYER = 40
_HEIGHT = 31.0
_GAP = 8.0  # between sections
_EDGE = 5.0
_MENU = 42.0  # mm at the left and right edges, which the launcher's buttons need
_REMOTE = 0.58  # the scale of a display's own palette, since a mouse is precise
_ICONS = {
    "pen": icons.PEN,
    "eraser": icons.ERASER,
    "move": icons.MOVE,
    "undo": icons.UNDO,
    "redo": icons.REDO,
    "paste": icons.PASTE,
    "physics": icons.PHYSICS,
}
_SECTIONS = (
    (("pen", "eraser", "move"), 25.0),
    (tuple(f"ink {n}" for n in range(len(INKS))), 19.0),
    (tuple(f"size {n}" for n in range(len(WIDTHS))), 18.0),
    (("undo", "redo", "paste"), 24.0),
    (("physics",), 24.0),
)
_GRIP = 24.0
_LENGTH = _GRIP + sum(len(names) * pitch + _GAP for names, pitch in _SECTIONS) - 4


def _lay_out() -> tuple[dict[str, float], list[float]]:
    """Return the positions of the buttons, and those of the separators."""
    x, buttons, separators = _GRIP - _LENGTH / 2, {"grip": (_GRIP - _LENGTH) / 2 + 2}, []
    for names, pitch in _SECTIONS:
        for name in names:
            buttons[name] = x + pitch / 2
            x += pitch
        separators.append(x + _GAP / 2)
        x += _GAP
    return buttons, separators[:-1]


_BUTTONS, _SEPARATORS = _lay_out()


def _plate(accent: Colour) -> Look:
    ends = [(side * (_LENGTH - _HEIGHT) / 2, 0) for side in (-1, 1)]
    rim = accent[0] // 2, accent[1] // 2, accent[2] // 2
    return Look(
        Stroke(ends, _HEIGHT, colour=rim, glow=5),
        Stroke(ends, _HEIGHT - 1.6, colour=PLATE),
        *(Stroke([(x, -8), (x, 8)], 0.7, colour=(62, 71, 102)) for x in _SEPARATORS),
        *(Circle(6, (_BUTTONS[f"ink {n}"], 0), colour=c) for n, c in enumerate(INKS)),
        *(
            Circle(width * 0.62 + 0.3, (_BUTTONS[f"size {n}"], 0), colour=BRIGHT)
            for n, width in enumerate(WIDTHS)
        ),
    )


class Palette(Entity):
    """The buttons of one seat."""

    kind = "palette"
    players_only = True

    def __init__(self, world: World, seat: Seat, on_press: Callable[[Touch], None]) -> None:
        super().__init__(_plate(seat.accent), layer=_LAYER)
        self.seat = seat
        self.at = self.dock_at = 0j
        self.edge: complex = 1  # the right-hand direction of whoever stands at its edge
        self._world = world
        self._size = min(1.0, world.size.x * 0.8 / _LENGTH, world.size.y * 0.9 / _LENGTH)
        self._size *= _REMOTE if seat.source else 1.0
        self._carried = False
        self._shown: object = None
        self._on_press, self.scale = on_press, (self._size, self._size)
        world.add(self)
        marks = {"tool": icons.DISC, "switch": icons.DISC, "ink": icons.RING, "size": icons.RING}
        self._marks = {name: world.add(Entity(look), self) for name, look in marks.items()}
        faces = {**_ICONS, "grip": icons.SCREEN if seat.source else icons.GRIP}
        self._buttons = {name: self._add_button(name, faces.get(name)) for name in _BUTTONS}

    def _add_button(self, name: str, face: Look | None) -> Button:
        button = Button(face, (_BUTTONS[name], 0), radius=17, instant=True, plate=False, name=name)
        button.action = lambda: button.touch and self._on_press(button.touch)
        return self._world.add(button, self)

    def details(self) -> dict[str, Any]:
        width, height = self._world.size
        places = {name: self.position_of(name) for name in _BUTTONS if name != "grip"}
        buttons = {
            n: [round(p.real / width, 4), round(p.imag / height, 4)] for n, p in places.items()
        }
        return {"seat": self.seat.name, "tool": self.seat.tool, "buttons": buttons}

    def position_of(self, button: str) -> complex:
        return self.at + _BUTTONS[button] * self._size * self.seat.facing

    def distance(self, point: complex) -> float:
        """Return the distance from its centre line to `point`."""
        local = (point - self.at) / self.seat.facing
        return abs(complex(max(abs(local.real) - _LENGTH / 2 * self._size, 0), local.imag))

    def button_under(self, touch: Touch) -> str | None:
        return next((name for name, b in self._buttons.items() if b.touch is touch), None)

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

    def update(self, physics: bool) -> None:
        seat, way = self.seat, self.dock_at - self.at
        self.at = self.dock_at if abs(way) < 0.3 else self.at + way * 0.3
        usable = bool(seat.history.done), bool(seat.history.undone), bool(seat.clipboard)
        state = self.at, seat.facing, seat.tool, seat.ink, seat.size, usable, physics
        if state == self._shown:
            return
        self._shown = state
        self.position, self.angle = (self.at.real, self.at.imag), cmath.phase(seat.facing)
        lit = {seat.tool: PAPER, "physics": PAPER if physics else BRIGHT, "grip": seat.accent}
        buttons = zip(("undo", "redo", "paste"), usable, strict=True)
        lit |= {name: DIM for name, on in buttons if not on}
        for name in (*_ICONS, "grip"):
            self._buttons[name].icon.tint = lit.get(name, BRIGHT)
        for name, button, size, tint in (
            ("tool", seat.tool, 1.2, seat.colour if seat.tool == "pen" else BRIGHT),
            ("switch", "physics", 1.2, BRIGHT if physics else PLATE),
            ("ink", f"ink {seat.ink}", 0.86, seat.colour),
            ("size", f"size {seat.size}", 0.76, seat.colour),
        ):
            mark = self._marks[name]
            mark.position, mark.scale, mark.tint = (_BUTTONS[button], 0), (size, size), tint

    def box_at(self, at: complex, facing: complex) -> Box:
        half = complex(_LENGTH, _HEIGHT) * self._size / 2 * facing
        return aabb.around(at - half, at + half, margin=0)

    def _dock_positions(self) -> Iterator[tuple[complex, complex, int]]:
        (width, height), half = self._world.size, _LENGTH * self._size / 2 + _EDGE
        xs, ys = (np.linspace(half, side - half, 41).tolist() for side in (width, height))
        for row in range(3):
            inset = _EDGE + _HEIGHT * self._size / 2 + row * (_HEIGHT + _EDGE)
            for x, y in zip(xs, ys, strict=True):
                yield complex(x, height - inset), 1, row
                yield complex(x, inset), -1, row
                yield complex(_MENU + inset, y), 1j, row
                yield complex(width - _MENU - inset, y), -1j, row
