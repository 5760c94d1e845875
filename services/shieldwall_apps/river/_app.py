"""The river's rules, in the order of a tick."""

from collections import deque
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from shieldwall_server.api import App, Entity, Event, GhostMove, Look, Touch, Vec2d, faded, ticks
from . import _art, _ghosts
from ._dams import Dams
from ._floaters import Boat, RollingBall
from ._grid import Grid
from ._hands import Hands
from ._landscape import make_landscape
from ._plants import GROWTH_TICKS, Plants
from ._rules import MOST_BOATS, Rules
from ._sand import Sand
from ._scenery import Scenery
from ._water import Water

_SURGE, _SURGE_TICKS = 1.8, ticks(9)  # the spring begins this much stronger, to fill the dry bed
_BOAT_TICKS = ticks(3.5)  # between two boats from the spring
_TAP_TICKS, _TAP_MM = ticks(0.35), 12.0
_LAUNCHING_DEPTH = 0.3
_BUBBLE_TICKS = ticks(2.1)
_FOAM = (225, 248, 255)


class River(App):
    """A spring, a landscape of sand, and whatever people do to them."""

    title = "River"
    instruction = "Dig the sand with a finger, and dam the water with a hand"
    ignored_inputs = ("second_finger",)
    rules: Rules
    Rules = Rules
    controls = (
        ("Drag", "dig a channel; hold still to dig a pond"),
        ("Click on water", "launch a boat"),
        ("Right drag", "dam the water, and heap the sand"),
        ("Space", "a new landscape"),
    )

    @classmethod
    def picture(cls, scene: str) -> Look:
        return _art.PICTURE

    def start(self) -> None:
        world = self.world
        world.add_walls(bounce=0.3)
        world.substeps = 1
        self._grid = grid = Grid(world.size, self.rules.cells)
        self._landscape = landscape = make_landscape(grid, world.random)
        self._spring = grid.to_mm(landscape.spring)
        self._sand = Sand(landscape.heights)
        self._water = Water(grid, landscape)
        self._dams = Dams(grid)
        self._plants = Plants(world, grid, landscape)
        self._hands = Hands(world, grid, landscape.plain, self._sand, self._water)
        self._scenery = Scenery(world, grid, self._sand, self._plants, self._water)
        self._bubbles = [world.add(Entity(_art.BUBBLES, self._spring)) for _ in range(3)]
        self._boats: list[Boat] = []
        self._boat_looks = cycle(_art.BOATS)
        self._ball = world.add(RollingBall(self._hillside(), grid))
        self._taps: dict[Touch, int] = {}  # the tick at which each came down on water
        self._launches: deque[Vec2d] = deque(maxlen=MOST_BOATS)  # taps; one gets a boat in a tick

    def on_press(self, touch: Touch) -> None:
        self._hands.press(touch)
        if self._depth(touch.position) > _LAUNCHING_DEPTH:
            self._taps[touch] = self.world.tick
            self.world.emit(Event("splash", touch.position, effect="ring", colour=_FOAM, size=35))

    def on_lift(self, touch: Touch) -> None:
        self._hands.lift(touch)
        pressed = self._taps.pop(touch, None)
        quick = pressed is not None and self.world.tick - pressed <= _TAP_TICKS
        alone = touch.shield and touch.shield.is_finger and not touch.cancelled
        if quick and alone and touch.position.get_distance(touch.pressed_at) < _TAP_MM:
            self._launches.append(touch.position)

    def on_key(self, key: str) -> None:
        if key == "space":
            self.world.restart()

    def on_tick(self) -> None:
        world, sand, water = self.world, self._sand, self._water
        self._hands.act(self._dams)
        sand.settle(self._dams, water)
        if 0 < ticks(self.rules.heal_seconds) <= world.idle_ticks:
            sand.heal()
            water.seep()
        surge = 1 + _SURGE * max(1 - world.tick / _SURGE_TICKS, 0)
        water.step(sand.heights, self._dams, self.rules.spring * surge)
        if world.tick % GROWTH_TICKS == 0:
            self._plants.grow(sand.heights, water.depths)
        self._move_boats()
        self._move_ball()
        self._show_bubbles()
        self._scenery.draw(world.tick)

    def ghost_hands(self) -> list[Iterator[GhostMove]]:
        return [_ghosts.play(self.world, self._depth)]

    def status(self) -> dict[str, Any]:
        ml = self._grid.cell_mm**3 / 1000
        return {
            "water_ml": self._water.volume * ml,
            "inflow_ml": self._water.inflow * ml,
            "outflow_ml": self._water.outflow * ml,
            "sand_moved_ml": self._sand.moved * ml,
            "cell_mm": self._grid.cell_mm,
            "boats": len(self._boats),
        }

    def _depth(self, at: Vec2d) -> float:
        return float(self._water.depths[self._grid.index(at)])

    def _launch(self, at: Vec2d) -> None:
        """Add a boat. If there are too many, the oldest leaves."""
        for boat in self._boats[: 1 - MOST_BOATS]:
            boat.leaving = True
        boat = Boat(next(self._boat_looks), at, self._grid)
        self._boats.append(self.world.add(boat))

    def _move_boats(self) -> None:
        world = self.world
        if self._launches:
            self._launch(at := self._launches.popleft())
            world.emit(Event("launch", at, sound="blip"))
        due = world.tick % _BOAT_TICKS == 0 and len(self._boats) < self.rules.boats
        if due and self._depth(self._spring) > _LAUNCHING_DEPTH:
            self._launch(self._spring + Vec2d(6, world.random.uniform(-2, 2)) * self._grid.cell_mm)
        for boat in self._boats:
            boat.drift(self._water)
            if boat.size <= 0:
                world.remove(boat)
        self._boats = [boat for boat in self._boats if boat.alive]

    def _move_ball(self) -> None:
        ball = self._ball
        if self._grid.is_at_outlet(ball.position):
            ball.position, ball.velocity = self._hillside(), (0, 0)
            self.world.emit(Event("ball", ball.position, effect="ring", size=ball.radius * 3))
        ball.roll(self._sand.heights, self._water)

    def _hillside(self) -> Vec2d:
        """Return a high place between the river and the edges of the table's left part."""
        grid, random = self._grid, self.world.random
        places = [
            grid.to_mm(
                (random.uniform(0.1, 0.6) * grid.columns, random.uniform(0.2, 0.8) * grid.rows)
            )
            for _ in range(12)
        ]
        return places[np.argmax([self._sand.heights[grid.index(at)] for at in places])]

    def _show_bubbles(self) -> None:
        """Spread rings from the spring for as long as it runs."""
        for number, ring in enumerate(self._bubbles):
            age = (self.world.tick / _BUBBLE_TICKS + number / len(self._bubbles)) % 1
            ring.scale = (age**0.7 * self._grid.cell_mm,) * 2
            ring.tint = faded(_FOAM, (1 - age) * min(self._water.spring_flow, 1))
