"""What is shown in the sky: the levels, the goal, the budget, the records and the height."""

from collections.abc import Callable
from functools import lru_cache, partial

from shieldwall_server.api import (
    Button,
    Circle,
    Colour,
    Entity,
    Label,
    Look,
    Polygon,
    Records,
    Stroke,
    Text,
    box,
    ticks,
)
from .. import _art as art
from .._arena import Arena
from .._art import GOLD
from .catalogue import Level

_PITCH = 28.0  # mm between the levels' buttons
_HOLD = 0.5  # seconds; another level clears the table
_WARNING: Colour = (255, 130, 110)


@lru_cache(16)
def _badge(colour: Colour, ring: Colour | None) -> Look:
    rings = [Circle(12, width=1.2, colour=ring, glow=4)] if ring else []
    return Look(Polygon(art.star(8.5), colour=colour), *rings)


@lru_cache(64)
def _budget(total: int, used: int, spent: Colour) -> Look:
    """Return a row of small bricks, of which the last `used` are only outlines."""
    places = [box(15, 5, ((n - (total - 1) / 2) * 19, 0)) for n in range(total)]
    left = total - used
    return Look(
        *(Polygon(place, colour=art.paint_for(n)) for n, place in enumerate(places[:left])),
        *(Stroke(place, 0.7, True, colour=spent) for place in places[left:]),
    )


@lru_cache(256)
def _gauge(centimetres: int) -> Look:
    return Look(Stroke([(0, 0), (20, 0)], 1.2), Text(f"{centimetres} cm", 11, (24, 0), 0))


class Scoreboard:
    """In a study scene, only the height gauge is shown."""

    def __init__(
        self, arena: Arena, count: int, choose: Callable[[int], None], zoom: float
    ) -> None:
        self._arena, self._world, world = arena, arena.world, arena.world
        self._gauge = world.add(Entity(layer=-2))
        self._gauge.tint, self._gauge.scale = world.theme.shade(0.65), (zoom, zoom)
        self._board = Entity(None, (world.size.x / 2, 0), layer=-2)
        self._board.scale = zoom, zoom
        self._width = min(world.size.x / zoom - 20, 340)
        self.buttons = [
            Button(None, ((n - (count - 1) / 2) * _PITCH, 15), partial(choose, n + 1), radius=12)
            for n in range(count)
        ]
        for number, button in enumerate(self.buttons, 1):
            button.hold, button.plate, button.name = _HOLD, False, f"level {number}"
        self._line = Label("", (0, 38), 15, width=self._width, lines=1)
        self._bricks = Entity(None, (0, 57))
        self._records: Records | None = None
        self._number = 0

    def begin(self, number: int) -> None:
        """Show this level, or with 0, none."""
        world, self._number = self._world, number
        world.remove(self._board)
        if not number:
            return
        self._records = Records(
            (0, 75),
            10,
            name=f"level {number}",
            lowest=True,
            show="{:.1f} s".format,
            colour=world.theme.shade(0.6),
            width=self._width,
        )
        world.add(self._board)
        for child in *self.buttons, self._line, self._bricks, self._records:
            world.add(child, self._board)

    def show_height(self, height: float) -> None:
        self._gauge.look = _gauge(round(height / 10)) if height > 20 else None
        self._gauge.position = 44, max(self._arena.floor - height, 8)

    def show_progress(self, done: set[int]) -> None:
        theme = self._world.theme
        for number, button in enumerate(self.buttons if self._number else (), 1):
            colour = GOLD if number in done else theme.shade(0.22)
            button.face = _badge(colour, theme.accent if number == self._number else None)

    def show_level(self, level: Level, used: int, warning: str) -> None:
        self._line.text = self._world.translate(warning or level.goal)
        self._line.colour = _WARNING if warning else None
        self._bricks.look = _budget(level.budget, used, self._world.theme.shade(0.4))

    def report(self, seconds: float, last: bool) -> None:
        """Show a win, and keep its time if it is a record."""
        assert self._records
        world, time = self._world, self._records.show(seconds)
        if self._records.report(seconds) and not last:
            self._line.text = world.translate("{time}: a new record!", time=time)
        elif last:
            self._line.text = world.translate("You have won every star!")
        else:
            self._line.text = world.translate("Built in {time}", time=time)
        self._line.colour, self._line.scale = GOLD, (1.6, 1.6)
        world.animate(self._line, ticks(0.5), "out", scale=1)
