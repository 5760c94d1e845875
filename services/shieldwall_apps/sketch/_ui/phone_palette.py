"""A phone's palette: one large button, which opens a grid of the others while they are needed."""

from collections.abc import Callable, Mapping, Sequence

from shieldwall_server.api import Look, Polygon, Stroke, Timer, Touch, World, box, ticks
from .._model import aabb
from .._model.seat import Seat
from .icons import BRIGHT, PLATE
from .palette import HEIGHT, ICONS, MENU, Palette, plate

_SCREEN = 720, 390  # CSS pixels, on which a phone shows the whole table
_PITCH_PIXELS = 44  # between buttons, on that screen
_PITCH = 28.0  # before scaling
_ROWS = (
    ("pen", "eraser", "move", "size 0", "size 1", "size 2"),
    tuple(f"ink {n}" for n in range(6)),
    ("undo", "redo", "paste", "physics", "tilt", "page"),
)
_HALF = complex(3 * _PITCH + 3, 1.5 * _PITCH + 3)  # of the panel
_STAYS_OPEN = "undo", "redo", "size 0", "size 1", "size 2"
_OPEN_TICKS = ticks(10)
_LAYER = 55  # over other palettes and handles


class PhonePalette(Palette):
    """It covers others' ink only while it is open, so only its one button is a cover."""

    length = HEIGHT
    places: Mapping[str, complex] = {
        name: complex(column - 2.5, row - 1) * _PITCH
        for row, names in enumerate(_ROWS)
        for column, name in enumerate(names)
    }

    def __init__(self, world: World, seat: Seat, on_press: Callable[[Touch], None]) -> None:
        super().__init__(world, seat, on_press)
        self.look, self.layer = Look(*plate(seat.accent, HEIGHT)), _LAYER
        self._add_button("open", None, 0, self)
        self._panel.scale, self._closing = (0, 0), Timer()

    def _choose_size(self) -> float:
        size = self._world.size
        return max(max(size) / _SCREEN[0], min(size) / _SCREEN[1]) * _PITCH_PIXELS / _PITCH

    def _panel_look(self) -> Look:
        edge = box(2 * _HALF.real, 2 * _HALF.imag, radius=12)
        return Look(Polygon(edge, colour=PLATE), Stroke(edge, 0.8, True, colour=self.seat.accent))

    def position_of(self, button: str) -> complex:
        if button == "open":
            return self.at
        return self.at + (complex(*self._panel.position) + self.places[button]) * self._size

    def note_press(self, button: str | None) -> None:
        opens = button in _STAYS_OPEN or (button == "open" and not self._panel.scale[0])
        self._closing.cancel()
        self._panel.scale = (1, 1) if opens else (0, 0)
        if opens:
            self._closing = self._world.after(_OPEN_TICKS, lambda: self.note_press(None))

    def dock(self, near: complex, edge: complex, others: Sequence[Palette]) -> None:
        """Dock, and put the panel beside the button, towards the middle of the table."""
        super().dock(near, edge, others)
        self.seat.facing, half = 1, _HALF * self._size
        reach = (_HALF.imag if self.edge.real else _HALF.real) + HEIGHT / 2 + 3
        centre = self.dock_at - 1j * self.edge * reach * self._size
        room = MENU, 4, self._world.size.x - MENU, self._world.size.y - 4
        centre += aabb.into(aabb.around(centre - half, centre + half, margin=0), room)
        offset = (centre - self.dock_at) / self._size
        self._panel.position = offset.real, offset.imag

    def update(self, switches: Mapping[str, bool], can_turn_back: bool) -> None:
        super().update(switches, can_turn_back)
        seat, button = self.seat, self._buttons["open"]
        button.face, button.icon.tint = (
            ICONS[seat.tool],
            seat.colour if seat.tool == "pen" else BRIGHT,
        )
