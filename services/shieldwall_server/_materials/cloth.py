"""Cloth, seen from above. It is not in the pymunk space: it lies under whatever is.

Its knots are moved, not pushed. Each is tethered to every hold by the length of cloth between them,
so no drag can stretch it; it tears only where two holds are further apart than that.
"""

import cmath
import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from shieldwall._geometry.motion import Ring, pair, sums_by, to_points
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Colour, Look, Mesh, Point
from shieldwall_server._input.shield import Shield
from shieldwall_server._manipulation.filtered_input import FingerTrace, OutlineTrace, Trace
from shieldwall_server._manipulation.point_proxies import PointProxy
from shieldwall_server._materials.cloth_solver import Reach, Weave
from shieldwall_server._physics.bodies import Indices, Numbers
from shieldwall_server._world.material import Material
from shieldwall_server._world.world import World

_GAP = 14.0  # mm between knots
_MOST_KNOTS = 700  # a larger cloth is woven more coarsely
_STICKS = 0.35  # mm in a tick; the table holds a knot that would move less
_GLIDE = 0.55  # the share of its speed that a knot keeps for the next tick
_STROKING = 40.0  # mm/s; a slower hand or object pins
_FLAT_HAND = 3000.0  # mm² of cloth under a hand that lies on it
_STRETCH, _SLACK = 1.12, 25.0  # it tears when pulled to so many times its length, plus so many mm


@dataclass
class _Hold:
    knots: Indices
    places: Ring  # in the trace's frame
    reach: Reach
    hand: Shield | None
    slides: bool = False
    shape: object = None  # of the outline when it took hold


class Cloth(Material):
    """A checked sheet to drag, crumple, fold, smooth, pin and tear."""

    kind = "cloth"
    live = True

    def __init__(
        self, at: Point, size: Point, colour: Colour, *, angle: float = 0.0, layer: int = -101
    ) -> None:
        super().__init__(None, at, layer=layer)
        gap = max(_GAP, math.sqrt(size[0] * size[1] / _MOST_KNOTS))
        self._weave = Weave(complex(*size), gap)
        self._knots: Ring = self._weave.flat * cmath.rect(1, angle) + complex(*at)
        self._steps: Ring = np.zeros_like(self._knots)
        self._ironed = self._knots.copy()  # where each would lie if the cloth were smooth
        self._parts: Indices = np.zeros(len(self._knots), np.intp)
        self._holds: dict[Trace, _Hold] = {}
        self._colour = np.array(colour[:3])
        self._torn = self._running = False
        self._draw()

    @property
    def points(self) -> np.ndarray:
        """A row for each knot, row by row of the weave."""
        return to_points(self._knots.copy())

    @property
    def torn(self) -> bool:
        return self._torn

    def details(self) -> dict[str, Any]:
        return {"torn": self.torn, "pieces": int(self._parts.max()) + 1}

    def _state(self) -> bytes:
        return self._knots.tobytes()

    def _after_physics(self, world: World) -> None:
        strokes = self._take_holds(world)
        self._grip_count = len(self._holds)
        if not (self._steps.any() or self._running or any(t.travel for t in self._holds)):
            return
        before = self._knots
        knots, free = before + self._steps * _GLIDE, np.ones(len(before), bool)
        for hold in self._holds.values():
            knots[hold.knots] = before[hold.knots]
        for hand in strokes:
            self._iron(knots, hand)
        holds = sorted(self._holds.items(), key=lambda item: not item[1].slides)
        pinned = any(not hold.slides for _, hold in holds)
        for trace, hold in holds:
            places = hold.places * cmath.rect(1, trace.angle) + trace.at
            knots[hold.knots] = places + (knots - before)[hold.knots] * hold.slides
            free[hold.knots] = hold.slides and len(holds) > 1
        self._tear(knots, world)
        for _, hold in holds:
            if not (hold.slides and pinned):
                spans = knots - knots[hold.reach.starts]
                excess = 1 - hold.reach.lengths / (np.abs(spans) + 1e-9)
                knots -= spans * excess.clip(0) * free
        self._weave.relax(knots, free)
        knots = knots.real.clip(0, world.size.x) + 1j * knots.imag.clip(0, world.size.y)
        steps = knots - before
        self._steps = steps * (1 - _STICKS * free / (np.abs(steps) + 1e-9)).clip(0)
        self._knots = before + self._steps
        self._steps[np.abs(self._steps) < 0.02] = 0
        self._draw()

    def _take_holds(self, world: World) -> list[OutlineTrace]:
        """Fingers keep the knots that they took. Returns the flat hands that are stroking it."""
        handling, old, strokes = world._handling, self._holds, []
        self._holds = {}
        for trace in handling.traces.values():  # outlines come before fingers
            hold = None if trace.jumped else old.get(trace)
            if isinstance(trace, OutlineTrace):
                moving = abs(trace.throw) + abs(trace.spin) * trace.radius > _STROKING
                if trace.arched:
                    continue
                if not hold or hold.slides or moving or hold.shape is not trace.polygon:
                    hold = self._hold(trace, self._under(trace), hold)
                if hold:
                    hold.shape = trace.polygon
                if hold and moving:
                    hold.slides = True
                    flat = len(hold.knots) * self._weave.gap**2 > _FLAT_HAND
                    if flat and not trace.polygon.interiors:
                        strokes.append(trace)
            elif isinstance(trace, FingerTrace):
                proxy = handling.proxies.by_trace.get(trace)
                if any(trace.hand is stroke.hand for stroke in strokes):
                    continue
                if hold is None and not (isinstance(proxy, PointProxy) and proxy.top):
                    hold = self._hold(trace, self._pinch(trace.before), None)
            if hold:
                self._holds[trace] = hold
        return strokes

    def _under(self, trace: OutlineTrace) -> Indices:
        near = np.flatnonzero(np.abs(self._knots - trace.before) < trace.radius + _GAP)
        # A thin rim may run between knots, so each is tried at a few places round it.
        around = self._knots[near, None] + np.array([0, 1, 1j, -1, -1j]) * self._weave.gap / 3
        moved = trace.at - trace.before
        return np.compress(trace.covers(around + moved).any(axis=1), near)

    def _pinch(self, at: complex) -> Indices:
        """The knots that a finger takes: of the topmost layer only."""
        distances = np.abs(self._knots - at)
        near = np.flatnonzero(distances < self._weave.gap * 0.9)
        if not len(near):
            return near
        top = near[(self._heights[near] - distances[near]).argmax()]
        flat = self._weave.flat
        return np.compress(np.abs(flat[near] - flat[top]) < self._weave.gap * 1.1, near)

    def _hold(self, trace: Trace, knots: Indices, old: _Hold | None) -> _Hold | None:
        if not len(knots):
            return None
        same = old and np.array_equal(old.knots, knots)
        places = (self._knots[knots] - trace.before) * cmath.rect(1, -trace.angle_before)
        return _Hold(
            knots, places, old.reach if old and same else self._weave.reach(knots), trace.hand
        )

    def _iron(self, knots: Ring, trace: OutlineTrace) -> None:
        """A flat hand that moves works the creases out, most of all near itself."""
        nearness = 1 / (1 + (np.abs(knots - trace.at) / (trace.radius * 1.5)) ** 4)
        knots += (self._ironed - self._knots) * nearness * min(trace.travel / 25, 0.2)

    def _tear(self, knots: Ring, world: World) -> None:
        """Once begun, a rip runs on for as long as the holds stay apart."""
        running, self._running = self._running, False
        firm, flat = [hold for hold in self._holds.values() if not hold.slides], self._weave.flat
        for one, other in combinations(firm, 2):
            if one.hand is other.hand:
                continue
            starts, ways = one.reach.starts[other.knots], one.reach.lengths[other.knots]
            lengths = np.abs(flat[other.knots] - flat[starts]) if running else ways
            excess = np.abs(knots[other.knots] - knots[starts]) - lengths * _STRETCH - _SLACK
            excess[np.isinf(ways) | (ways < self._weave.gap * 2)] = -1  # apart, or in one pinch
            if excess.max() > 0:
                self._running = True
                if not running or world.tick % 2:
                    self._rip(one.reach, int(other.knots[excess.argmax()]), world)
                return

    def _rip(self, reach: Reach, end: int, world: World) -> None:
        knot = self._weave.rip(reach, end)
        self._torn, self._parts = True, self._weave.parts()
        for hold in self._holds.values():
            hold.reach = self._weave.reach(hold.knots)
        world.emit(Event("tear", pair(complex(self._knots[knot])), sound="click"))

    def _fit(self) -> Numbers:
        """Lay each part's flat shape where most of it lies. Returns how far off each knot is."""
        flat, parts = self._weave.flat, self._parts

        def mean(values: Ring) -> Ring:
            sums = sums_by(parts, values * weights)
            return np.asarray((sums / np.bincount(parts, weights))[parts], complex)

        misfit = np.abs(self._knots - self._steps - self._ironed)
        weights = 1 / (1 + misfit / 10)
        arms, middles = flat - mean(flat), mean(self._knots)
        turns = np.exp(1j * np.angle(mean(arms.conj() * (self._knots - middles))))
        self._ironed = middles + arms * turns
        return np.asarray(np.abs(self._knots - self._ironed))

    def _draw(self) -> None:
        """What has been moved furthest from its place is taken to lie on top."""
        weave, knots = self._weave, self._knots
        self._heights = self._fit()
        triangles = weave.triangles
        triangles = triangles[(self._heights[triangles].sum(axis=1) // 12).argsort(kind="stable")]
        areas = _areas(knots[triangles]) / _areas(weave.flat[triangles])
        # A crease is dark: where the cloth is squeezed, or faces both ways at one knot.
        corners = triangles.ravel()
        facing = np.bincount(corners, areas.clip(-1, 1).repeat(3), len(knots))
        shades = 0.4 + 0.6 * np.abs(facing) / np.bincount(corners, minlength=len(knots)).clip(1)
        row, column = np.divmod(triangles, weave.columns)
        bands = (row.min(axis=1) // 2 % 2 + column.min(axis=1) // 2 % 2)[:, None]
        front = self._colour + (245 - self._colour) * (bands / 2) ** 1.3 * 0.9
        back = self._colour * 0.25 + 165 + bands * 6
        middle = complex(knots.mean())
        self.position = pair(middle)
        points = np.round(to_points(knots - middle) * 8) / 8  # coarse numbers compress well
        colours = np.where(areas[:, None] < -0.05, back, front)
        self.look = Look(Mesh(points, triangles, colours, np.round(shades * 32) / 32))


def _areas(corners: Ring) -> Numbers:
    """Twice each triangle's, and less than 0 where it is turned over."""
    return np.asarray(
        ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag
    )
