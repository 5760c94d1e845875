"""Particle proxies: small bodies along every outline, each moved by the flow where it lies.

In each tick, a particle that lies on a piece drags it, and one beside a piece collides with it.
Particles keep no state, so they cannot grasp, and a fast one may climb on to what it pushes.
"""

import cmath
import math
from itertools import accumulate

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, edges_of, pair, to_points
from shieldwall._protocol.looks import Dots, Part
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.filtered_input import OutlineTrace, Trace
from shieldwall_server._manipulation.geometry import distance_to_shapes, square
from shieldwall_server._manipulation.grip import FINGER_GRIP
from shieldwall_server._manipulation.movables import Piece, Pieces
from shieldwall_server._manipulation.proxy import FEEDBACK_COLOUR, Disc, ProxyBody, make_solid
from shieldwall_server._physics.bodies import Bodies, Indices, Mask, Numbers
from shieldwall_server._physics.chipmunk import address_of

RADIUS = 4.0
_GAP = 8.0  # mm between particles
_MAX_PER_RING = 400  # particles
_FINGER = np.append(11 * np.exp(1j * np.arange(9) * math.tau / 9), 0)
_MAX_NEW_BODIES = 120  # in a tick
_SPARE_BODIES = 80
_FINGER_PARTICLES = len(_FINGER)
_PARKING = -20_000 - 20_000j  # where spare bodies wait
_MARGIN = 1.0  # mm; a particle gets a body if it may come this near to a piece in the tick
_MIN_FLOW = 30.0  # mm/s; slower flow is noise


class Particles:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._space = pieces, pieces.space
        self._pool: list[pymunk.Circle] = []
        self._bodies = Bodies(self._space)
        self._addresses: list[int] = []  # of the pool's bodies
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
        colliding, tops, speed = self.cast(traces, [len(both[0]) for both in spread], velocities)
        self.move(velocities, colliding, tops)
        return speed / TICK_RATE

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
            if self._layouts.get(trace, (None,))[0] is not trace.sides:
                spaced = [_resample(ring, ring) for ring in (trace.ring, *trace.holes)]
                self._layouts[trace] = trace.sides, np.concatenate(spaced)
            local = self._layouts[trace][1]
        turn_before, turn = cmath.rect(1, trace.angle_before), cmath.rect(1, trace.angle)
        return _carried(local, turn_before, trace.before, turn, trace.at)

    def cast(
        self, traces: list[Trace], counts: list[int], velocities: Ring
    ) -> tuple[Mask, Indices, float]:
        """Return which particles may collide, each one's top piece or -1, and their top speed."""
        pieces = self._pieces
        fastest = float(np.abs(velocities).max(initial=0))
        furthest = RADIUS + 14 + fastest / TICK_RATE
        owners, near = pieces.near(
            np.array([trace.before for trace in traces], complex),
            np.array([trace.radius + furthest for trace in traces]),
        )
        bounds, (edges, firsts) = np.array([0, *accumulate(counts)]), pieces.shapes
        return _cast(
            *(self.places, velocities, bounds, owners, near, fastest / TICK_RATE, pieces.layers),
            *(pieces.places, pieces.turns, pieces.velocities, pieces.spins, pieces.radii),
            *(pieces.pushable, edges, firsts),
        )

    def move(self, velocities: Ring, colliding: Mask, tops: Indices) -> None:
        self._collide(colliding, velocities)
        self._drag(tops, velocities)

    def _drag(self, tops: Indices, velocities: Ring) -> None:
        """Give each piece the least-squares motion of its particles, limited by their grip."""
        pieces = self._pieces
        centres = pieces.places + pieces.centres * pieces.turns
        rows, new_velocities, spins = _dragged_motion(
            *(tops, self.places, velocities, pieces.draggable, pieces.can_turn),
            *(centres, pieces.velocities, pieces.spins, pieces.gyrations),
        )
        dragged = [pieces.rows[row] for row in rows.tolist()]
        for group, change in ((self._dragged, -1), (dragged, 1)):
            for piece in group:
                piece.state.grips += change
        self._dragged = dragged
        pieces.carried[rows] = True
        pieces.set_motion(rows, new_velocities, spins)

    def _collide(self, chosen: Mask, velocities: Ring) -> None:
        """Lend a pooled body to each of these particles. Each keeps its body while it needs one."""
        if not len(self.places):
            self._shrink(0)
            return
        needed = int(np.count_nonzero(chosen))
        if needed > len(self._pool):
            self._grow(min(needed, len(self._pool) + _MAX_NEW_BODIES) + 8)
        elif len(self._pool) > needed + _SPARE_BODIES:
            self._shrink(len(self._pool) - 4)
        states = np.zeros((len(self._pool), 6))
        _lend(chosen.copy(), self._owners, self.places, velocities, states)
        self._bodies.set_state(states)

    def _shrink(self, count: int) -> None:
        spare, self._owners = self._pool[count:], self._owners[:count]
        del self._pool[count:], self._addresses[count:]
        self._space.remove(*spare, *(shape.body for shape in spare))
        self._bodies.select([shape.body for shape in self._pool], self._addresses)

    def _grow(self, count: int) -> None:
        self._owners = np.append(self._owners, np.full(count - len(self._pool), -1))
        while len(self._pool) < count:
            body = ProxyBody(body_type=pymunk.Body.KINEMATIC)
            body.position = pair(_PARKING - len(self._pool) * 20)
            self._pool.append(Disc(body, RADIUS))
            make_solid(self._pool[-1])
            self._space.add(body, self._pool[-1])
            self._addresses.append(address_of(body))
        self._bodies.select([shape.body for shape in self._pool], self._addresses)


@compiled("(boolean[::1], intp[::1], complex128[::1], complex128[::1], float64[:, ::1])")
def _lend(waiting: Mask, owners: Indices, places: Ring, velocities: Ring, states: Numbers) -> None:
    """Give the bodies to the waiting particles while any are left, and write the bodies' states."""
    for slot in range(len(owners)):
        if 0 <= owners[slot] < len(waiting) and waiting[owners[slot]]:
            waiting[owners[slot]] = False
        else:
            owners[slot] = -1
    following = 0
    for slot in range(len(owners)):
        while owners[slot] < 0 and following < len(waiting):
            owners[slot], following = following if waiting[following] else -1, following + 1
        at, velocity = _PARKING - slot * 20, 0j
        if owners[slot] >= 0:
            at, velocity = places[owners[slot]], velocities[owners[slot]]
        states[slot, 0], states[slot, 1] = at.real, at.imag
        states[slot, 3], states[slot, 4] = velocity.real, velocity.imag


@compiled("(complex128[::1], complex128, complex128, complex128, complex128)")
def _carried(
    local: Ring, turn_before: complex, before: complex, turn: complex, at: complex
) -> tuple[Ring, Ring]:
    """Return the positions and velocities of points that go from one pose to another in a tick."""
    both = np.empty((2, len(local)), np.complex128)
    for i, point in enumerate(local):
        both[0, i] = point * turn_before + before
        both[1, i] = (point * turn + at - both[0, i]) * TICK_RATE
    return both[0], both[1]


@compiled(
    "(complex128[::1], complex128[::1], intp[::1], intp[::1], intp[::1], float64, float64[::1],"
    " complex128[::1], complex128[::1], complex128[::1], float64[::1], float64[::1],"
    " boolean[::1], float64[:, ::1], intp[::1])"
)
def _cast(
    points: Ring,
    flows: Ring,
    bounds: Indices,
    owners: Indices,
    near: Indices,
    longest_step: float,
    layers: Numbers,
    places: Ring,
    turns: Ring,
    velocities: Ring,
    spins: Numbers,
    radii: Numbers,
    pushable: Mask,
    edges: Numbers,
    firsts: Indices,
) -> tuple[Mask, Indices, float]:
    """Test the particles of each trace, which `bounds` delimit, against the pieces near it."""
    colliding, tops, fastest = np.zeros(len(points), np.bool_), np.full(len(points), -1), 0.0
    top_layers = np.empty(len(points))
    for k, row in enumerate(near):
        shapes, back = edges[firsts[row] : firsts[row + 1]], turns[row].conjugate()
        limit = radii[row] + RADIUS + _MARGIN + longest_step + abs(velocities[row]) / TICK_RATE
        limit /= max(1 - abs(spins[row]) / TICK_RATE, 1e-6)  # no further particle can meet it
        for i in range(bounds[owners[k]], bounds[owners[k] + 1]):
            arm = points[i] - places[row]
            if square(arm) > limit * limit:
                continue
            step = (flows[i] - velocities[row] - 1j * spins[row] * arm) * (1 / TICK_RATE)
            travel = math.sqrt(square(step))
            if square(arm) < (radii[row] + RADIUS + _MARGIN + travel) ** 2:
                distance = distance_to_shapes(shapes, arm * back)
                if distance < 0 and (tops[i] < 0 or layers[row] >= top_layers[i]):
                    tops[i], top_layers[i] = row, layers[row]
                after = distance_to_shapes(shapes, (arm + step) * back)
                # A short step is nearest to the piece at one of its ends.
                least = min(distance, after) - max(travel - 2 * RADIUS, 0.0) / 2
                meets = pushable[row] and least < RADIUS + _MARGIN
                colliding[i] = tops[i] < 0 and (colliding[i] or meets)
                fastest = max(fastest, math.sqrt(square(flows[i])))
    return colliding, tops, fastest


@compiled(
    "(intp[::1], complex128[::1], complex128[::1], boolean[::1], boolean[::1], complex128[::1],"
    " complex128[::1], float64[::1], float64[::1])"
)
def _dragged_motion(
    tops: Indices,
    points: Ring,
    flows: Ring,
    draggable: Mask,
    can_turn: Mask,
    centres: Ring,
    velocities: Ring,
    spins: Numbers,
    gyrations: Numbers,
) -> tuple[Indices, Ring, Numbers]:
    """Return the rows of the pieces that particles lie on, and their new velocities and spins."""
    arms, drifts = np.zeros(len(spins), np.complex128), np.zeros(len(spins), np.complex128)
    counts, twists, inertias = np.zeros(len(spins)), np.zeros(len(spins)), np.zeros(len(spins))
    for i, row in enumerate(tops):
        if row >= 0 and draggable[row]:
            arm = points[i] - centres[row]
            counts[row], inertias[row] = counts[row] + 1, inertias[row] + square(arm)
            arms[row], drifts[row] = arms[row] + arm, drifts[row] + flows[i]
            twists[row] += (arm.conjugate() * flows[i]).imag
    rows, found = np.empty(len(spins), np.intp), 0
    new_velocities, new_spins = np.empty(len(spins), np.complex128), np.empty(len(spins))
    for row, count in enumerate(counts):
        if count:
            middle, drift, spin = arms[row] * (1 / count), drifts[row] * (1 / count), spins[row]
            if can_turn[row]:  # one particle does not determine a spin, so it then keeps its own
                twist = twists[row] / count - (middle.conjugate() * drift).imag
                spin = (twist + spin) / (inertias[row] / count - square(middle) + 1)
            push, turn = drift - 1j * spin * middle - velocities[row], spin - spins[row]
            needed = math.sqrt(square(push) + (turn * gyrations[row]) ** 2)
            share = min(count * FINGER_GRIP / _FINGER_PARTICLES / TICK_RATE / (needed + 1e-9), 1.0)
            rows[found], new_velocities[found] = row, velocities[row] + push * share
            new_spins[found], found = spins[row] + turn * share, found + 1
    return rows[:found], new_velocities[:found], new_spins[:found]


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
