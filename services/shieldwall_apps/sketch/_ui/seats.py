"""Who sits where: the table's palettes, the displays that have joined, and whose a touch is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from shieldwall_server.api import TICK_RATE, Entity, Event, Touch

from .._model.canvas import Canvas
from .._model.seat import Seat
from .icons import dots
from .palette import Palette
from .selection import Handles

EDGES = 1, -1, 1j, -1j  # bottom, top, left, right
_MICE = "mouse", "remote_mouse"
_AWAY_TICKS = 10 * TICK_RATE  # for which a display that has dropped out keeps its seat


@dataclass(eq=False)
class Place:
    seat: Seat
    palette: Palette
    handles: Handles
    away: int = 0


class Seats:
    def __init__(self, canvas: Canvas, palettes: int) -> None:
        self.places: list[Place] = []
        self._canvas, self._world = canvas, canvas.world
        self._numbers = count()
        self._own_mouse = ""  # the table's own display, which uses the table's palettes
        for number, edge in enumerate(EDGES[:palettes], 1):
            self._add(f"palette-{number}", "", complex(*self._world.size) / 2, edge)
        self._mouse_place = self.places[0]
        self._dots = self._world.add(Entity())
        self._berths: list[complex] = []

    def __iter__(self) -> Iterator[Seat]:
        return (place.seat for place in self.places)

    def nearest(self, at: complex) -> Place:
        tables = (place for place in self.places if not place.seat.source)
        return min(tables, key=lambda place: place.palette.distance(at))

    def of(self, source: str, at: complex) -> Place:
        is_mouse = self._world.devices.get(source) in _MICE
        return self._of_display(source) if is_mouse else self.nearest(at)

    def _of_display(self, source: str) -> Place:
        """The table's own mouse stays with the palette that it last clicked."""
        if own := next((place for place in self.places if place.seat.source == source), None):
            return own
        if not (self._own_mouse or self._world.devices[source] == "remote_mouse"):
            self._own_mouse = source
        if source == self._own_mouse:
            return self._mouse_place
        place = self._add(source, source, complex(*self._world.size), 1)
        at = place.palette.at.real, place.palette.at.imag
        self._world.emit(Event("joined", at, effect="ring", sound="chime", size=90))
        return place

    def claim(self, touch: Touch) -> tuple[Place, str | None]:
        """Whose press it is, and the button under it."""
        at = complex(*touch.pressed_at)
        own = self.of(touch.source, at)
        # At the table a button is its palette's, whoever presses it.
        shared = [] if own.seat.source else [p for p in self.places if not p.seat.source]
        found = [(p, p.handles.button_at(at)) for p in (own, *shared)]
        found += [(p, p.palette.button_at(at)) for p in (own, *shared, *self.places)]
        place, button = next((pair for pair in found if pair[1]), (own, None))
        if place is not own and place not in shared:
            return own, "" if button == "grip" else button  # another's palette works as one's own
        if touch.source == self._own_mouse:
            self._mouse_place = place
        return place, button

    def tick(self) -> None:
        sources = self._world.sources
        if self._own_mouse not in sources:
            self._own_mouse = ""
        for source in (name for name, device in self._world.devices.items() if device in _MICE):
            self._of_display(source)
        for place in [place for place in self.places if place.seat.source]:
            place.away = 0 if place.seat.source in sources else place.away + 1
            if place.away > _AWAY_TICKS:
                place.palette.vanish()
                place.handles.vanish()
                self.places.remove(place)

    def show(self, physics: bool) -> None:
        for place in self.places:
            place.palette.update(physics)
            place.handles.update()
        # The paper's dots have the colour of the palette that a touch there would belong to.
        tables = [place.palette for place in self.places if not place.seat.source]
        if all(p.is_docked for p in tables) and self._berths != (now := [p.at for p in tables]):
            self._berths = now
            self._dots.look = dots(*self._world.size, lambda at: self.nearest(at).seat.accent)

    def _add(self, name: str, source: str, near: complex, edge: complex) -> Place:
        seat = Seat(self._canvas, name, next(self._numbers), source)
        palette = Palette(self._world, seat)
        palette.dock(near, edge, [place.palette for place in self.places])
        palette.at = palette.berth
        self.places.append(Place(seat, palette, Handles(self._canvas, seat)))
        return self.places[-1]
