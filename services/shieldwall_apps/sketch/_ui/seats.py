"""Creates seats for the table's palettes and for displays, and assigns touches to them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from shieldwall_server.api import TICK_RATE, Entity, Event, Touch
from .._model.canvas import Canvas
from .._model.page import Cover
from .._model.seat import Seat
from .icons import dots
from .palette import MENU, Palette
from .phone_palette import PhonePalette
from .selection import Handles

EDGES = 1, -1, 1j, -1j  # bottom, top, left, right
_PERSONAL = "mouse", "remote_mouse", "phone"  # the devices that one person uses alone
_ABSENT_TICKS = 10 * TICK_RATE  # a disconnected display keeps its seat this long


@dataclass(eq=False)
class SeatView:
    """A seat with its palette and its selection handles."""

    seat: Seat
    palette: Palette
    handles: Handles
    absent_ticks: int = 0


class Seats:
    """All the seats of the table."""

    def __init__(self, canvas: Canvas, palettes: int, on_press: Callable[[Touch], None]) -> None:
        self._on_press = on_press  # for the presses on palettes
        self.views: list[SeatView] = []
        self._canvas, self._world = canvas, canvas.world
        self._numbers = count()
        self._own_mouse = ""  # the table's own display, which uses the table's palettes
        for number, edge in enumerate(EDGES[:palettes], 1):
            self._add(f"palette-{number}", "", complex(*self._world.size) / 2, edge)
        self._mouse_view = self.views[0]
        middle = complex(*self._world.size) / 2
        places = (middle + side * (middle.real - MENU / 2) for side in (-1, 1))
        self._menu_covers = [Cover(at, at, MENU / 2) for at in places]
        self._dots = self._world.add(Entity())
        self._dock_positions: list[complex] = []

    def __iter__(self) -> Iterator[Seat]:
        return (view.seat for view in self.views)

    def nearest(self, at: complex) -> SeatView:
        tables = (view for view in self.views if not view.seat.source)
        return min(tables, key=lambda view: view.palette.distance(at))

    def of(self, source: str, at: complex) -> SeatView:
        is_personal = self._world.devices.get(source) in _PERSONAL
        return self._of_display(source) if is_personal else self.nearest(at)

    def _of_display(self, source: str) -> SeatView:
        """Return a display's seat. The table's own mouse uses the palette that it last clicked."""
        if own := next((view for view in self.views if view.seat.source == source), None):
            return own
        if not self._own_mouse and self._world.devices[source] == "mouse":
            self._own_mouse = source
        if source == self._own_mouse:
            return self._mouse_view
        view = self._add(source, source, complex(*self._world.size), 1)
        at = view.palette.at.real, view.palette.at.imag
        self._world.emit(Event("joined", at, effect="ring", sound="chime", size=90))
        return view

    def claim(self, touch: Touch) -> tuple[SeatView, str | None]:
        """Return the seat that a press belongs to, and the button under it, if any."""
        at = complex(*touch.pressed_at)
        own = self.of(touch.source, at)
        # At the table, a press on a button belongs to that button's seat.
        shared = [] if own.seat.source else [p for p in self.views if not p.seat.source]
        found = [(p, p.handles.button_at(at)) for p in (own, *shared)]
        found += [(p, p.palette.button_under(touch)) for p in (own, *shared, *self.views)]
        view, button = next((pair for pair in found if pair[1]), (own, None))
        if view is not own and view not in shared:
            return own, "" if button == "grip" else button  # other palettes act on one's own seat
        if touch.source == self._own_mouse:
            self._mouse_view = view
        return view, button

    def tick(self) -> None:
        sources = self._world.sources
        if self._own_mouse not in sources:
            self._own_mouse = ""
        for source in (name for name, kind in self._world.devices.items() if kind in _PERSONAL):
            self._of_display(source)
        for view in [view for view in self.views if view.seat.source]:
            view.absent_ticks = 0 if view.seat.source in sources else view.absent_ticks + 1
            if view.absent_ticks > _ABSENT_TICKS:
                self._world.remove(view.palette)
                view.handles.remove_entities()
                self.views.remove(view)

    def covers(self) -> list[Cover]:
        """Return the places of the palettes, and of the server's buttons for the menu."""
        return [view.palette.cover for view in self.views] + (
            [] if self._world.launcher_locked else self._menu_covers
        )

    def show_handles(self) -> None:
        for view in list(self.views):
            view.handles.update()
            if view not in self.views:  # its display has gone during a pause
                view.handles.remove_entities()

    def show_palettes(self, switches: Mapping[str, bool], can_turn_back: bool) -> None:
        for view in self.views:
            view.palette.update(switches, can_turn_back)
        # The paper's dots have the colour of the palette that a touch there would belong to.
        tables = [view.palette for view in self.views if not view.seat.source]
        now = [palette.at for palette in tables]
        if all(palette.is_docked for palette in tables) and self._dock_positions != now:
            self._dock_positions = now
            self._dots.look = dots(*self._world.size, lambda at: self.nearest(at).seat.accent)

    def _add(self, name: str, source: str, near: complex, edge: complex) -> SeatView:
        seat = Seat(self._canvas, name, next(self._numbers), source)
        kind = PhonePalette if self._world.devices.get(source) == "phone" else Palette
        palette = kind(self._world, seat, self._on_press)
        palette.dock(near, edge, [view.palette for view in self.views])
        palette.at = palette.dock_at
        self.views.append(SeatView(seat, palette, Handles(self._canvas, seat)))
        return self.views[-1]
