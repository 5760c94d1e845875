"""All the proxies of a world, updated in batches, since ten hands make sixty of them."""

import math
from collections.abc import Callable

import numpy as np

from shieldwall._geometry.motion import Ring
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.filtered_input import FingerTrace, Trace
from shieldwall_server._manipulation.geometry import square
from shieldwall_server._manipulation.movables import Pieces
from shieldwall_server._manipulation.proxy import Proxy
from shieldwall_server._physics.bodies import Bodies, Indices, Numbers
from shieldwall_server._physics.chipmunk import Handle

_NEAR = 45.0  # mm
_SHAPE_WORK = 2  # a proxy's shape costs as much as two pieces; a piece near one counts again
_MANY_PIECES = 400  # among more, some piece is always fast, so only the hands' speed counts


class Proxies:
    def __init__(self, pieces: Pieces) -> None:
        self.by_trace: dict[Trace, Proxy] = {}
        self.by_body: dict[Handle, Proxy] = {}
        self.work = 0  # what they add to a substep, counted in pieces
        self._pieces = pieces
        self._bodies = Bodies(pieces.space)  # each proxy's target, then its body
        self._states = np.empty((0, 6))
        # Of each trace: its place, its velocity, its angle + i × its spin, and its radius
        self._motions: Ring = np.empty((0, 4), complex)

    def sync(self, traces: list[Trace], make: Callable[[Trace], Proxy], throw: bool) -> None:
        """Remove the proxies of traces that are not listed, and make those that are missing."""
        if traces == list(self.by_trace):
            return
        before = self.by_trace
        listed = set(traces)
        for trace in [trace for trace in before if trace not in listed]:
            cancelled = isinstance(trace, FingerTrace) and trace.touch.cancelled
            before.pop(trace).lift(throw and not cancelled)
        self.by_trace = {trace: before.get(trace) or make(trace) for trace in traces}
        proxies = self.by_trace.values()
        self.by_body = {proxy.handle: proxy for proxy in proxies}
        self._bodies.select(
            [body for proxy in proxies for body in (proxy.target, proxy.body)],
            [address for proxy in proxies for address in proxy.addresses],
        )

    def update_contacts(self) -> float:
        """Update every proxy. Return the substeps needed for none to tunnel into a piece."""
        pieces, traces = self._pieces, self.by_trace
        if not traces:
            self.work = 0
            return 0.0
        self._states = self._bodies.read()
        rows = [(t.before, t.velocity, complex(t.angle_before, t.spin), t.radius) for t in traces]
        self._motions = np.array(rows, complex)
        reaches = np.array([trace.radius + trace.travel + _NEAR for trace in traces])
        owners, near = pieces.near(self._motions[:, 0].copy(), reaches)
        firsts, masses = np.zeros(len(traces) + 1, np.intp), np.empty(len(traces))
        steps = _survey(
            *(owners, near, self._motions, pieces.masses, pieces.velocities, pieces.max_steps),
            *(firsts, masses),
        )
        poses, bounds = self._states.reshape(-1, 12).tolist(), firsts.tolist()
        for index, (proxy, mass) in enumerate(zip(traces.values(), masses.tolist(), strict=True)):
            pose = poses[index]
            proxy.target_at, proxy.target_angle = complex(pose[0], pose[1]), pose[2]
            proxy.at, proxy.angle = complex(pose[6], pose[7]), pose[8]
            proxy.near = near[bounds[index] : bounds[index + 1]]
            if proxy.update_contacts():
                landed = proxy.at.real, proxy.at.imag, proxy.angle, 0, 0, 0
                self._states[2 * index : 2 * index + 2] = landed
            proxy.update_mass(mass)
            proxy.velocity = proxy.trace.velocity
        self.work = _SHAPE_WORK * sum([len(p.shapes) for p in traces.values()]) + len(near)
        return steps

    def drive(self, substep: float) -> None:
        """Set the velocities that take the proxies to their traces. `substep` is in seconds.

        pymunk moves bodies before it solves their joints. The proxies start one substep back, so
        that a held piece follows a change of speed without lagging.
        """
        if self.by_trace:
            _drive(self._states, self._motions, substep)
            self._bodies.set_state(self._states)


@compiled(
    "(intp[::1], intp[::1], complex128[:, ::1], float64[::1], complex128[::1], float64[::1],"
    " intp[::1], float64[::1])"
)
def _survey(
    owners: Indices,
    near: Indices,
    motions: Ring,
    piece_masses: Numbers,
    velocities: Ring,
    max_steps: Numbers,
    firsts: Indices,
    masses: Numbers,
) -> float:
    """Return the substeps that the pairs of a proxy and a piece near it need.

    `firsts` gets the index of each proxy's first pair, and `masses` one that can push its pieces.
    """
    pair, steps = 0, 0.0
    for proxy in range(len(masses)):
        heaviest = total = 0.0
        swing = abs(motions[proxy, 2].imag * motions[proxy, 3].real)
        while pair < len(owners) and owners[pair] == proxy:
            row, closing, pair = near[pair], motions[proxy, 1], pair + 1
            heaviest, total = max(heaviest, piece_masses[row]), total + piece_masses[row]
            if len(velocities) <= _MANY_PIECES:
                closing -= velocities[row]
            steps = max(steps, (math.sqrt(square(closing)) + swing) / max_steps[row])
        firsts[proxy + 1], masses[proxy] = pair, max(2 * heaviest, total / 8)
    return steps / TICK_RATE


@compiled("(float64[:, ::1], complex128[:, ::1], float64)")
def _drive(states: Numbers, motions: Ring, substep: float) -> None:
    for proxy in range(len(motions)):
        at, velocity, turning = motions[proxy, 0], motions[proxy, 1], motions[proxy, 2]
        pose, rates = (at.real, at.imag, turning.real), (velocity.real, velocity.imag, turning.imag)
        target, body = 2 * proxy, 2 * proxy + 1
        for axis in range(3):
            change = rates[axis] - states[target, 3 + axis]
            states[body, axis] -= change * substep
            states[body, 3 + axis] += change
            states[target, axis] = pose[axis] - rates[axis] * substep
            states[target, 3 + axis] = rates[axis]
