"""What each finger, hand and object does to the sand."""

from dataclasses import dataclass

from shieldwall_server.api import TICK_RATE, Shield, Touch, Vec2d, World
from ._dams import Dams
from ._grid import Cells, Grid
from ._sand import Sand
from ._water import Water

_FINGERTIP_MM = 12.0  # the contact that digs `_DEPTH` deep; also one whose size is unknown
_RADIUS, _DEPTH = 5.0, 3.3
_LEVELLED = 5.0  # a finger cuts through a rise this high, so that water can follow it
_POINTING_MM = 45.0  # a pointing finger's tip is at least this far from the middle of its hand
_RESTING_SPEED = 40.0  # mm/s; a slower finger sinks in
_SINKING = 0.7  # in a second, as a share of its depth
_MOST_DAMS, _MOST_DIGGING = 32, 64  # at once, which bounds the time of a tick
_DIGS_A_TICK = 32  # more fingers take turns; a dam counts as half a finger
_COLOUR = (84, 48, 30)  # dark, to show on sand


@dataclass
class _Stroke:
    at: Vec2d
    surface: Cells  # the sand when the stroke began, so that each stroke digs deeper
    tick: int  # up to which it has been dug
    sunk: float = 0.0  # from 0 to 1


class Hands:
    """Lone and pointing fingers dig. Everything else dams the water, and sweeps sand."""

    def __init__(self, world: World, grid: Grid, plain: Cells, sand: Sand, water: Water) -> None:
        self._plain = plain
        self._world, self._grid, self._sand, self._water = world, grid, sand, water
        self._strokes: dict[Touch, _Stroke] = {}
        self._surface, self._surface_tick = plain, -1

    def act(self, dams: Dams) -> None:
        tips: dict[Shield | None, list[Touch]] = {}
        for touch in self._world.touches:
            tips.setdefault(touch.shield, []).append(touch)
        shields: list[Shield] = []
        digging: list[Touch] = []
        directions = []
        for shield in self._world.shields:
            shield.colour = _COLOUR
            if shield.is_finger:
                shield.solid = len(digging) < _MOST_DIGGING
                digging += tips[shield]
                continue
            if digs := _is_pointing(shield, tips.get(shield, [])):
                digging += tips[shield]
            shield.solid = len(shields) < _MOST_DAMS
            if shield.solid:
                shields.append(shield)
                directions.append(0j if digs else complex(*shield.velocity.normalized()))
        dams.update(shields)
        self._sand.sweep(dams, directions)
        self._strokes = {
            touch: self._strokes.get(touch) or self._begin(touch.position)
            for touch in digging[:_MOST_DIGGING]
        }
        turns = sorted(self._strokes, key=lambda touch: self._strokes[touch].tick)
        for touch in turns[: _DIGS_A_TICK - len(shields) // 2]:
            self._dig(touch)

    def press(self, touch: Touch) -> None:
        """Begin a lone finger's stroke where it came down, although it may have moved since."""
        if touch.shield and touch.shield.is_finger and len(self._strokes) < _MOST_DIGGING:
            self._strokes[touch] = self._begin(touch.pressed_at)

    def lift(self, touch: Touch) -> None:
        """Dig the last of a stroke, which may have come in the same tick as its lift."""
        if touch in self._strokes:
            self._dig(touch)
            del self._strokes[touch]

    def _begin(self, at: Vec2d) -> _Stroke:
        """Return a new stroke. All that begin in one tick share a copy of the sand."""
        if self._surface_tick != self._world.tick:
            self._surface, self._surface_tick = self._sand.heights.copy(), self._world.tick
        return _Stroke(self._grid.to_cells(at), self._surface, self._world.tick - 1)

    def _dig(self, touch: Touch) -> None:
        stroke, at = self._strokes[touch], self._grid.to_cells(touch.position)
        seconds = (self._world.tick - stroke.tick) / TICK_RATE
        sinking = _SINKING * (1 - touch.velocity.length / _RESTING_SPEED) * seconds
        stroke.sunk = min(max(stroke.sunk + sinking, 0), 1)
        size = (touch.size or _FINGERTIP_MM) / _FINGERTIP_MM
        pressure = min(max(size, 0.6), 2.0) * (1 + stroke.sunk)
        cell = self._grid.nearest(at)
        rise = stroke.surface.item(cell) - self._plain.item(cell)
        depth = _DEPTH * pressure + min(max(rise, 0), _LEVELLED)
        radius = _RADIUS * (depth / _DEPTH) ** 0.7
        self._sand.dig(stroke.at, at, radius, depth, stroke.surface, self._water)
        stroke.at, stroke.tick = at, self._world.tick


def _is_pointing(shield: Shield, tips: list[Touch]) -> bool:
    """Return whether it is a hand with one or two fingers out, and not two fingers side by side."""
    return len(tips) == 1 or (
        len(tips) == 2 and tips[0].position.get_distance(shield.position) > _POINTING_MM
    )
