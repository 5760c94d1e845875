"""The boats, which drift with the current, and the ball, which rolls downhill."""

import math

from shieldwall_server.api import TICK_RATE, Ball, Look, Vec2d, ticks
from ._art import BALL, BALL_RADIUS
from ._grid import Cells, Grid, slope
from ._water import Water

_DRAUGHT = 0.35  # the depth at which a boat floats freely
_DRIFT = 0.55  # of the current's speed, so that a boat is easy to follow and to catch
_BOAT_DRAG, _GROUND_DRAG, _BALL_DRAG, _AIR_DRAG = 0.07, 0.12, 0.05, 0.006  # shares, in a tick
_SHORE_PUSH = 70.0  # cells/s², from a shore with a slope of 1 towards deeper water
_STRANDED_TICKS = ticks(8)
_GROWING = 0.06  # the share of its size that a boat gains or loses in a tick
_GRAVITY = 330.0  # cells/s², on a slope of 1
_ROLLING_FRICTION = 9.0  # cells/s²


class Boat(Ball):
    kind = "boat"

    def __init__(self, look: Look, at: Vec2d, grid: Grid) -> None:
        super().__init__(look, at, 3.4 * grid.cell_mm, bounce=0.25, layer=2)
        self._grid = grid
        self._stranded = 0  # ticks
        self.size = _GROWING  # it grows to 1 when it is launched, and shrinks to 0 when it leaves
        self.leaving = False
        self.scale = (0, 0)

    def drift(self, water: Water) -> None:
        grid, cell = self._grid, self._grid.index(self.position)
        afloat = min(water.depths.item(cell) / _DRAUGHT, 1)
        current = water.velocity(*cell) * (_DRIFT * grid.cell_mm)
        velocity = self.velocity + (current - self.velocity) * (_BOAT_DRAG * afloat)
        if water.depths.item(cell) < 4 * _DRAUGHT:
            velocity += slope(water.depths, *cell) * (_SHORE_PUSH * grid.cell_mm / TICK_RATE)
        self.velocity = velocity * (1 - _GROUND_DRAG * (1 - afloat))
        turn = math.remainder(velocity.angle - self.angle, math.tau)
        self.body.angular_velocity = turn * min(velocity.length / (4 * grid.cell_mm), 4)
        self._stranded = 0 if afloat > 0.5 else self._stranded + 1
        self.leaving |= self._stranded > _STRANDED_TICKS or grid.is_at_outlet(self.position)
        self.size = min(self.size + (-_GROWING if self.leaving else _GROWING), 1)
        self.scale = (max(self.size, 0) * grid.cell_mm,) * 2


class RollingBall(Ball):
    def __init__(self, at: Vec2d, grid: Grid) -> None:
        super().__init__(BALL, at, BALL_RADIUS * grid.cell_mm, bounce=0.5, layer=3)
        self._grid = grid
        self.scale = (grid.cell_mm, grid.cell_mm)

    def roll(self, sand: Cells, water: Water) -> None:
        """Accelerate down the slope, and drift with the current where it floats."""
        cell_mm, cell = self._grid.cell_mm, self._grid.index(self.position)
        afloat = min(water.depths.item(cell), 1)
        velocity = self.velocity / cell_mm
        velocity -= slope(sand, *cell) * (_GRAVITY * (1 - 0.95 * afloat) / TICK_RATE)
        braking = _ROLLING_FRICTION * (1 - afloat) / TICK_RATE + velocity.length * _AIR_DRAG
        velocity -= velocity.normalized() * min(braking, velocity.length)
        velocity += (water.velocity(*cell) * _DRIFT - velocity) * (_BALL_DRAG * afloat)
        self.velocity = velocity * cell_mm
        self.body.angular_velocity = velocity.x / BALL_RADIUS * (1 - 0.8 * afloat)
