"""Particle proxies: small bodies along every outline, each moved by the flow where it lies.

In each tick, a particle that lies on a piece drags it, and one beside a piece collides with it.
Particles keep no state, so they cannot grasp, and a fast one may climb on to what it pushes.
"""

import cmath
import math

import numpy as np
import pymunk
import shapely

from shieldwall._geometry.motion import Ring, edges_of, pair, sums_by, to_complex, to_points
from shieldwall._protocol.looks import Dots, Part
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._manipulation.filtered_input import OutlineTrace, Trace
from shieldwall_server._manipulation.grip import FINGER_GRIP
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._manipulation.proxy import FEEDBACK_COLOUR, make_solid
from shieldwall_server._physics.bodies import Bodies, Indices, Mask

RADIUS = 4.0
_GAP = 8.0  # mm between particles
_MAX_PER_RING = 400  # particles
_FINGER = np.append(11 * np.exp(1j * np.arange(9) * math.tau / 9), 0)
_PARKING = -20_000 - 20_000j  # where spare bodies wait
_MIN_FLOW = 30.0  # mm/s; slower flow is noise


class Particles:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._space = pieces, pieces.space
        self._pool: list[pymunk.Circle] = []
        self._bodies = Bodies(self._space)
        self._owners: Indices = np.empty(0, np.intp)  # the particle that has each body, or -1
        self._layouts: dict[Trace, tuple[object, Ring]] = {}
        self._dragged: list[Piece] = []
        self.places: Ring = np.empty(0, complex)

    def act(self, traces: list[Trace]) -> float:
        """Move the particles. Return the furthest that one near a piece goes in this tick."""
        if not (traces or len(self.places)):
            return 0.0
        self._layouts = {t: self._layouts[t] for t in traces if t in self._layouts}
        spread = [self.spread(trace) for trace in traces]
        self.places, velocities = (
            np.concatenate([np.empty(0, complex), *(both[n] for both in spread)]) for n in (0, 1)
        )
        particles, rows, tops = self.cast(traces, [places for places, _ in spread], velocities)
        beside = np.zeros(len(self.places), bool)
        beside[particles[self._pieces.pushable[rows]]] = True
        self.move(velocities, beside & (tops < 0), tops)
        return float(np.abs(velocities[particles]).max(initial=0)) / TICK_RATE

    def feedback(self) -> list[Part]:
        return (
            [Dots(to_points(self.places), 2.2, colour=FEEDBACK_COLOUR)] if len(self.places) else []
        )

    def spread(self, trace: Trace) -> tuple[Ring, Ring]:
        """Return the positions of a trace's particles at the tick's start, and their velocities."""
        local = _FINGER
        if isinstance(trace, OutlineTrace):
            if (flow := trace.motion.contour.flow) is not None:
                return _by_flow(trace, flow)
            if self._layouts.get(trace, (None,))[0] is not trace.polygon:
                rings = [shapely.get_coordinates(r)[:-1] for r in shapely.get_rings(trace.polygon)]
                spaced = [_resample(ring, ring) for ring in map(to_complex, rings)]
                self._layouts[trace] = trace.polygon, np.concatenate(spaced)
            local = self._layouts[trace][1]
        before = local * cmath.rect(1, trace.angle_before) + trace.before
        return before, (local * cmath.rect(1, trace.angle) + trace.at - before) * TICK_RATE

    def cast(
        self, traces: list[Trace], groups: list[Ring], velocities: Ring
    ) -> tuple[Indices, Indices, Indices]:
        """Return the particle and row of each close pair, and each particle's top piece or -1."""
        pieces, first = self._pieces, 0
        reach = RADIUS + 4 + np.abs(velocities) / TICK_RATE
        pairs = [np.empty((2, 0), np.intp)]
        furthest = float(reach.max(initial=0)) + 10
        owners, nearby = pieces.near_each(
            np.array([trace.before for trace in traces], complex),
            np.array([trace.radius + furthest for trace in traces]),
        )
        for owner, places in enumerate(groups):
            near = nearby[owners == owner]
            offsets = places[:, None] - pieces.places[near]
            limits = reach[first : first + len(places), None] + pieces.radii[near]
            particles, columns = np.nonzero(offsets.real**2 + offsets.imag**2 < limits**2)
            pairs.append(np.array([particles + first, near[columns]]))
            first += len(places)
        particles, rows = np.concatenate(pairs, axis=1)
        local = (self.places[particles] - pieces.places[rows]) / pieces.turns[rows]
        maybe = np.flatnonzero(np.abs(local) < pieces.radii[rows])
        distinct, which = np.unique(rows[maybe], return_inverse=True)
        under = [pieces.rows[row] for row in distinct.tolist()]
        polygons = np.fromiter((piece.footprint.polygon for piece in under), object, len(under))
        inside = shapely.contains_xy(polygons[which], local[maybe].real, local[maybe].imag)
        layers = np.array([piece.entity.layer for piece in under])[which[inside]]
        on = maybe[inside][np.lexsort((rows[maybe[inside]], layers))]
        tops = np.full(len(self.places), -1)
        tops[particles[on]] = rows[on]  # the last write wins, which is the highest layer
        return particles, rows, tops

    def move(self, velocities: Ring, colliding: Mask, tops: Indices) -> None:
        self._collide(np.flatnonzero(colliding), velocities)
        on = np.flatnonzero(tops >= 0)
        on = on[self._pieces.draggable[tops[on]]]
        self._drag(tops[on], self.places[on], velocities[on])

    def _drag(self, tops: Indices, places: Ring, velocities: Ring) -> None:
        """Give each piece the least-squares motion of its particles, limited by their grip."""
        pieces = self._pieces
        rows, owner, counts = np.unique(tops, return_inverse=True, return_counts=True)
        dragged = [pieces.rows[row] for row in rows.tolist()]
        for group, change in ((self._dragged, -1), (dragged, 1)):
            for piece in group:
                piece.state.grips += change
        self._dragged = dragged
        pieces.carried[rows] = True
        if not dragged:
            return

        def mean(values: Ring) -> Ring:
            return np.asarray(sums_by(owner, values) / counts, complex)

        arms = places - (pieces.places[rows] + pieces.centres[rows] * pieces.turns[rows])[owner]
        middles, drift = mean(arms), mean(velocities)
        arms -= middles[owner]
        # One particle does not determine a spin, so the piece then keeps its own.
        twist = mean(arms.conj() * velocities).imag + pieces.spins[rows]
        spins = twist / (mean(arms.conj() * arms).real + 1)
        spins = np.where([piece.can_turn for piece in dragged], spins, pieces.spins[rows])
        push = drift - 1j * spins * middles - pieces.velocities[rows]
        turn = spins - pieces.spins[rows]
        needed = np.hypot(np.abs(push), turn * pieces.gyrations[rows])
        share = np.minimum(counts * FINGER_GRIP / len(_FINGER) / TICK_RATE / (needed + 1e-9), 1)
        pieces.set_motion(
            rows, pieces.velocities[rows] + push * share, pieces.spins[rows] + turn * share
        )

    def _collide(self, chosen: Indices, velocities: Ring) -> None:
        """Lend a pooled body to each of these particles. Each keeps its body while it needs one."""
        if not len(self.places):
            self._space.remove(*self._pool, *(shape.body for shape in self._pool))
            self._pool, self._owners = [], np.empty(0, np.intp)
            return
        if len(chosen) > len(self._pool):
            self._grow(len(chosen) + 16)
        wanted = np.zeros(max(len(self.places), self._owners.max(initial=0) + 1) + 1, bool)
        wanted[chosen] = True
        kept = wanted[self._owners]  # a spare body's -1 indexes the last element, which is False
        wanted[self._owners] = False
        self._owners[~kept] = -1
        newcomers = np.flatnonzero(wanted)
        self._owners[np.flatnonzero(~kept)[: len(newcomers)]] = newcomers
        slots, lent = np.arange(len(self._pool)), self._owners >= 0
        states = np.zeros((len(slots), 6))
        states[:, :2] = to_points(np.where(lent, self.places[self._owners], _PARKING - slots * 20))
        states[:, 3:5] = to_points(velocities[self._owners] * lent)
        self._bodies.set_state(slots, states)

    def _grow(self, count: int) -> None:
        self._owners = np.append(self._owners, np.full(count - len(self._pool), -1))
        while len(self._pool) < count:
            body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
            body.position = pair(_PARKING - len(self._pool) * 20)
            self._pool.append(pymunk.Circle(body, RADIUS))
            make_solid(self._pool[-1])
            self._space.add(body, self._pool[-1])
        self._bodies.select([shape.body for shape in self._pool])


def _by_flow(trace: OutlineTrace, flow: Ring) -> tuple[Ring, Ring]:
    """Return positions and velocities from the reported flow. Holes have none, and move rigidly."""
    motion, contour = trace.motion, trace.motion.contour
    flow = _resample(contour.ring, flow)
    flow[np.abs(flow) < _MIN_FLOW] = 0
    local = np.concatenate([_resample(ring, ring) for ring in (contour.ring, *contour.holes)])
    places = local * cmath.rect(1, motion.angle_before) + motion.centre_before
    rigid = trace.velocity + 1j * trace.spin * (places[len(flow) :] - trace.before)
    return places, np.concatenate([flow, rigid])


def _resample(ring: Ring, values: Ring) -> Ring:
    """Interpolate values given at a ring's vertices to even steps along the ring."""
    ends = np.concatenate([[0], np.abs(edges_of(ring)).cumsum()])
    count = min(int(ends[-1] / _GAP) + 1, _MAX_PER_RING)
    steps = np.arange(count) * (ends[-1] / count)
    return np.asarray(np.interp(steps, ends, np.append(values, values[0])), complex)
