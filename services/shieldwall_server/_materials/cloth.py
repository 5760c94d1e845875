"""Cloth, seen from above. It is not in the pymunk space, and lies under everything that is.

It uses position-based dynamics with long-range attachments: each point is tethered to every hold by
the length of cloth between them. So no drag can stretch it, and it tears only where two holds are
further apart than that.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shieldwall._geometry.motion import Ring, pair, sums_by, to_points
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Colour, Look, Mesh, Point
from shieldwall_server._input.shield import Shield
from shieldwall_server._manipulation.filtered_input import FingerTrace, OutlineTrace, Trace
from shieldwall_server._manipulation.point_proxies import PointProxy
from shieldwall_server._manipulation.proxy import Proxy
from shieldwall_server._materials.cloth_solver import (
    ClothMesh,
    ShortestPaths,
    covered,
    overstretch,
    pinched,
    shading,
    tether,
)
from shieldwall_server._physics.bodies import Indices, Numbers
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Material

_GAP = 14.0  # mm between points
_MAX_POINTS = 700  # a larger cloth gets a coarser mesh
_STATIC_FRICTION = 0.35  # mm in a tick; the table holds a point that would move less
_INERTIA = 0.55  # the share of its speed that a point keeps for the next tick
_STROKING = 40.0  # mm/s; a slower hand or object pins the cloth
_FLAT_HAND = 3000.0  # mm² of cloth under a hand that lies on it


@dataclass
class _Hold:
    points: Indices
    places: Ring  # in the trace's frame
    reach: ShortestPaths
    hand: Shield | None
    slides: bool = False
    shape: object = None  # the outline's sides when the hold began


class Cloth(Entity):
    """A checked sheet to drag, crumple, fold, smooth, pin and tear."""

    kind = "cloth"
    live = True
    _internals: "_Sheet"

    def __init__(
        self, at: Point, size: Point, colour: Colour, *, angle: float = 0.0, layer: int = -101
    ) -> None:
        super().__init__(None, at, layer=layer)
        self._internals = _Sheet(self, size, colour, angle)

    @property
    def points(self) -> np.ndarray:
        """The position of each point of the mesh, row by row."""
        return to_points(self._internals.points.copy())

    @property
    def torn(self) -> bool:
        return self._internals.torn

    def details(self) -> dict[str, Any]:
        return {"torn": self.torn, "pieces": int(self._internals.parts.max()) + 1}


class _Sheet(Material):
    """A cloth's points, the holds on them, and the mesh that is drawn from them."""

    def __init__(self, entity: Cloth, size: Point, colour: Colour, angle: float) -> None:
        self._entity = entity
        gap = max(_GAP, math.sqrt(size[0] * size[1] / _MAX_POINTS))
        self._mesh = ClothMesh(complex(*size), gap)
        self.points: Ring = self._mesh.flat * cmath.rect(1, angle) + complex(*entity.position)
        self._steps: Ring = np.zeros_like(self.points)
        self._rest = self.points.copy()  # where each would lie if the cloth were smooth
        self.parts: Indices = np.zeros(len(self.points), np.intp)
        self._holds: dict[Trace, _Hold] = {}
        self._colours = _gingham(colour)
        self.torn = self._tearing = False
        self._draw()

    def hashed_state(self) -> bytes:
        return self.points.tobytes()

    def after_physics(self, engine: Engine) -> None:
        strokes = self._update_holds(engine)
        self.grips = len(self._holds)
        if not (self._steps.any() or self._tearing or any(t.travel for t in self._holds)):
            return
        before = self.points
        points, free = before + self._steps * _INERTIA, np.ones(len(before), bool)
        for hold in self._holds.values():
            points[hold.points] = before[hold.points]
        for hand in strokes:
            self._smooth(points, hand)
        holds = sorted(self._holds.items(), key=lambda item: not item[1].slides)
        pinned = any(not hold.slides for _, hold in holds)
        for trace, hold in holds:
            places = hold.places * cmath.rect(1, trace.angle) + trace.at
            if hold.slides:
                places += points[hold.points] - before[hold.points]
            points[hold.points] = places
            free[hold.points] = hold.slides and len(holds) > 1
        self._tear(points, engine)
        for _, hold in holds:
            if not (hold.slides and pinned):
                tether(points, free, hold.reach.starts, hold.reach.lengths)
        self._mesh.relax(points, free)
        points = points.real.clip(0, engine.size.x) + 1j * points.imag.clip(0, engine.size.y)
        steps = points - before
        self._steps = steps * (1 - _STATIC_FRICTION * free / (np.abs(steps) + 1e-9)).clip(0)
        self.points = before + self._steps
        self._steps[np.abs(self._steps) < 0.02] = 0
        self._draw()

    def _update_holds(self, engine: Engine) -> list[OutlineTrace]:
        """Update the holds; a finger keeps its points. Return the flat hands that stroke it."""
        manipulator, old, strokes = engine.manipulator, self._holds, []
        self._holds = {}
        for trace in manipulator.traces.values():  # outlines come before fingers
            hold = None if trace.jumped else old.get(trace)
            if not hold and abs(trace.before - self._middle) > self._reach + trace.radius:
                continue
            if isinstance(trace, OutlineTrace):
                moving = abs(trace.mean_velocity) + abs(trace.spin) * trace.radius > _STROKING
                if trace.arched:
                    continue
                if not hold or hold.slides or moving or hold.shape is not trace.sides:
                    hold = self._hold(trace, self._under(trace), hold)
                if hold:
                    hold.shape = trace.sides
                if hold and moving:
                    hold.slides = True
                    flat = len(hold.points) * self._mesh.gap**2 > _FLAT_HAND
                    if flat and not trace.holes:
                        strokes.append(trace)
            elif isinstance(trace, FingerTrace):
                if strokes and any(trace.hand is stroke.hand for stroke in strokes):
                    continue
                if hold is None and not _is_on_piece(manipulator.proxies.by_trace.get(trace)):
                    hold = self._hold(trace, self._pinch(trace.before), None)
            if hold:
                self._holds[trace] = hold
        return strokes

    def _under(self, trace: OutlineTrace) -> Indices:
        back = cmath.rect(1, -trace.angle)
        return covered(self.points, trace.sides, back, -trace.before * back, self._mesh.gap / 3)

    def _pinch(self, at: complex) -> Indices:
        return pinched(self.points, self._mesh.flat, self._heights, at, self._mesh.gap)

    def _hold(self, trace: Trace, points: Indices, old: _Hold | None) -> _Hold | None:
        if not len(points):
            return None
        same = old and np.array_equal(old.points, points)
        places = (self.points[points] - trace.before) * cmath.rect(1, -trace.angle_before)
        return _Hold(
            points, places, old.reach if old and same else self._mesh.reach(points), trace.hand
        )

    def _smooth(self, points: Ring, trace: OutlineTrace) -> None:
        """Move points towards their uncreased positions, most strongly near a moving flat hand."""
        nearness = 1 / (1 + (np.abs(points - trace.at) / (trace.radius * 1.5)) ** 4)
        points += (self._rest - self.points) * nearness * min(trace.travel / 25, 0.2)

    def _tear(self, points: Ring, engine: Engine) -> None:
        """Tear the cloth where two holds overstretch it. A tear goes on while they stay apart."""
        tearing, self._tearing = self._tearing, False
        pins, flat = [hold for hold in self._holds.values() if not hold.slides], self._mesh.flat
        if len(pins) < 2:
            return
        held = np.concatenate([pin.points for pin in pins])
        first_of_hand: dict[Shield | None, int] = {}
        hands = [first_of_hand.setdefault(pin.hand, n) for n, pin in enumerate(pins)]
        hand_of_held, later = np.repeat(hands, [len(pin.points) for pin in pins]), 0
        for one, hand in zip(pins, hands, strict=True):
            later += len(one.points)
            others = held[later:][hand_of_held[later:] != hand]
            paths, gap = (one.reach.starts, one.reach.lengths), self._mesh.gap
            if (end := overstretch(points, flat, others, *paths, gap, tearing)) >= 0:
                self._tearing = True
                if not tearing or engine.tick % 2:
                    self._rip(one.reach, end, engine)
                return

    def _rip(self, reach: ShortestPaths, end: int, engine: Engine) -> None:
        point = self._mesh.rip(reach, end)
        self.torn, self.parts = True, self._mesh.parts()
        for hold in self._holds.values():
            hold.reach = self._mesh.reach(hold.points)
        engine.events.append(Event("tear", pair(complex(self.points[point])), sound="click"))

    def _fit(self) -> Numbers:
        """Fit each part's flat shape to it (shape matching). Return each point's error."""
        flat, parts = self._mesh.flat, self.parts

        def mean(values: Ring) -> Ring:
            sums = sums_by(parts, values * weights)
            return np.asarray((sums / np.bincount(parts, weights))[parts], complex)

        misfit = np.abs(self.points - self._steps - self._rest)
        weights = 1 / (1 + misfit / 10)
        arms, middles = flat - mean(flat), mean(self.points)
        turns = np.exp(1j * np.angle(mean(arms.conj() * (self.points - middles))))
        self._rest = middles + arms * turns
        return np.asarray(np.abs(self.points - self._rest))

    def _draw(self) -> None:
        """Build the look. What is furthest from its flat position is drawn on top."""
        mesh, points = self._mesh, self.points
        self._heights = self._fit()
        order = (self._heights[mesh.triangles].sum(axis=1) // 12).argsort(kind="stable")
        triangles = mesh.triangles[order]
        turned_over, shades = shading(points, mesh.flat, triangles)
        colours = self._colours[turned_over, mesh.bands[order]]
        self._middle = complex(points.mean())
        offsets = points - self._middle
        self._reach = float(np.abs(offsets).max()) + mesh.gap  # nothing further away can hold it
        self._entity.position = pair(self._middle)
        vertices = np.round(to_points(offsets) * 8) / 8  # coarse numbers compress well
        self._entity.look = Look(Mesh(vertices, triangles, colours, np.round(shades * 32) / 32))


def _is_on_piece(proxy: Proxy | None) -> bool:
    return isinstance(proxy, PointProxy) and proxy.top is not None


def _gingham(colour: Colour) -> Numbers:
    """Return the colours of the front and of the back, where 0, 1 and 2 pale bands cross."""
    dye, bands = np.array(colour[:3]), np.arange(3)[:, None]
    return np.array([dye + (245 - dye) * (bands / 2) ** 1.3 * 0.9, dye * 0.25 + 165 + bands * 6])
