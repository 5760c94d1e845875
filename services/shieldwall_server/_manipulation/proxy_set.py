"""All the proxies of a world, updated in batches, since ten hands make sixty of them."""

from collections.abc import Callable

import numpy as np
import pymunk

from shieldwall._geometry.motion import to_points
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled
from shieldwall_server._manipulation.filtered_input import FingerTrace, Trace
from shieldwall_server._manipulation.movables import Pieces
from shieldwall_server._manipulation.proxy import Proxy
from shieldwall_server._physics.bodies import Bodies, Indices, Numbers

_NEAR = 45.0  # mm
_MANY_PIECES = 400  # among more, some piece is always fast, so only the hands' speed counts


class Proxies:
    def __init__(self, pieces: Pieces) -> None:
        self.by_trace: dict[Trace, Proxy] = {}
        self.by_body: dict[pymunk.Body, Proxy] = {}
        self._pieces = pieces
        self._bodies = Bodies(pieces.space)  # each proxy's target, then its body
        self._states = np.empty((0, 2, 6))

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
        self.by_body = {proxy.body: proxy for proxy in self.by_trace.values()}
        self._bodies.select([body for p in self.by_trace.values() for body in (p.target, p.body)])

    def update_contacts(self) -> float:
        """Update every proxy. Return the substeps needed for none to tunnel into a piece."""
        pieces, traces, count = self._pieces, list(self.by_trace), len(self.by_trace)
        if not traces:
            return 0.0
        self._states = self._bodies.read().reshape(count, 2, 6)
        rows = [
            (t.before, t.velocity, t.radius + t.travel + _NEAR, t.spin * t.radius) for t in traces
        ]
        places, velocities, reaches, swings = np.array(rows, complex).T.copy()
        owners, near = pieces.near(places, reaches.real.copy())
        firsts = owners.searchsorted(np.arange(count + 1))
        masses = _masses(firsts, pieces.masses[near]).tolist()
        poses, bounds = self._states[..., :3].tolist(), firsts.tolist()
        for index, proxy in enumerate(self.by_trace.values()):
            target, body = poses[index]
            proxy.target_at, proxy.target_angle = complex(target[0], target[1]), target[2]
            proxy.at, proxy.angle = complex(body[0], body[1]), body[2]
            proxy.near = near[bounds[index] : bounds[index + 1]]
            if proxy.update_contacts():
                self._states[index] = proxy.at.real, proxy.at.imag, proxy.angle, 0, 0, 0
            proxy.update_mass(masses[index])
        closing = velocities[owners]
        if len(pieces.rows) <= _MANY_PIECES:
            closing -= pieces.velocities[near]
        speeds = np.abs(closing) + np.abs(swings)[owners]
        return float((speeds / pieces.max_steps[near]).max(initial=0)) / TICK_RATE

    def drive(self, substep: float) -> None:
        """Set the velocities that take the proxies to their traces. `substep` is in seconds.

        pymunk moves bodies before it solves their joints. The proxies start one substep back, so
        that a held piece follows a change of speed without lagging.
        """
        if not self.by_trace:
            return
        rows = []
        for trace, proxy in self.by_trace.items():
            proxy.velocity = trace.velocity
            rows.append((trace.before, trace.angle_before, proxy.velocity, trace.spin))
        places, angles, velocities, spins = np.array(rows, complex).T
        motion = np.column_stack([to_points(velocities), spins.real])
        targets, bodies = self._states[:, 0], self._states[:, 1]
        change = motion - targets[:, 3:]
        bodies[:, :3] -= change * substep
        bodies[:, 3:] += change
        targets[:, :3] = np.column_stack([to_points(places), angles.real]) - motion * substep
        targets[:, 3:] = motion
        self._bodies.set_state(np.arange(2 * len(rows)), self._states.reshape(-1, 6))


@compiled("(intp[::1], float64[::1])")
def _masses(firsts: Indices, near: Numbers) -> Numbers:
    """Return for each proxy a mass with which it can push the masses near it."""
    masses = np.empty(len(firsts) - 1)
    for proxy in range(len(masses)):
        heaviest = total = 0.0
        for mass in near[firsts[proxy] : firsts[proxy + 1]]:
            heaviest, total = max(heaviest, mass), total + mass
        masses[proxy] = max(2 * heaviest, total / 8)
    return masses
