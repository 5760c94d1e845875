"""All the proxies of a world, weighed and driven together: ten hands make sixty."""

from collections.abc import Callable

import numpy as np
import pymunk

from shieldwall._geometry.motion import to_points
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._manipulation.filtered_input import Trace
from shieldwall_server._manipulation.movables import Pieces
from shieldwall_server._manipulation.proxy import Proxy
from shieldwall_server._physics.bodies import Bodies

_NEAR = 45.0  # mm


class Proxies:
    def __init__(self, pieces: Pieces) -> None:
        self.by_trace: dict[Trace, Proxy] = {}
        self.by_body: dict[pymunk.Body, Proxy] = {}
        self._pieces = pieces
        self._bodies = Bodies(pieces.space)  # each proxy's lead, then its body
        self._states = np.empty((0, 2, 6))

    def keep(
        self, traces: list[Trace], make: Callable[[Trace], Proxy], throws: Callable[[Trace], bool]
    ) -> None:
        """Lift those of other traces, and make those that are missing."""
        if traces == list(self.by_trace):
            return
        before = self.by_trace
        for trace in [trace for trace in before if trace not in traces]:
            before.pop(trace).lift(throws(trace))
        self.by_trace = {trace: before.get(trace) or make(trace) for trace in traces}
        self.by_body = {proxy.body: proxy for proxy in self.by_trace.values()}
        self._bodies.choose([body for p in self.by_trace.values() for body in (p.lead, p.body)])

    def feel(self) -> float:
        """Returns how many substeps it takes for none to pass into a piece."""
        pieces, traces, count = self._pieces, list(self.by_trace), len(self.by_trace)
        if not traces:
            return 0.0
        self._states = self._bodies.read().reshape(count, 2, 6)
        rows = [
            (t.before, t.velocity, t.radius + t.travel + _NEAR, t.spin * t.radius) for t in traces
        ]
        places, velocities, reaches, swings = np.array(rows, complex).T
        owners, near = pieces.near_each(places, reaches.real)
        heaviest = np.zeros(count)
        np.maximum.at(heaviest, owners, pieces.masses[near])
        masses = np.maximum(2 * heaviest, np.bincount(owners, pieces.masses[near], count) / 8)
        for index, (proxy, mass, (lead, body)) in enumerate(
            zip(
                self.by_trace.values(), masses.tolist(), self._states[..., :3].tolist(), strict=True
            )
        ):
            proxy.lead_at, proxy.lead_angle = complex(lead[0], lead[1]), lead[2]
            proxy.at, proxy.angle, proxy.crowded = complex(body[0], body[1]), body[2], mass > 0
            if proxy.feel():
                self._states[index] = proxy.at.real, proxy.at.imag, proxy.angle, 0, 0, 0
            proxy.weigh(mass)
        closing = np.abs(pieces.velocities[near] - velocities[owners]) + np.abs(swings)[owners]
        return float((closing / pieces.strides[near]).max(initial=0)) / TICK_RATE

    def drive(self, substep: float) -> None:
        """Set off for where the traces are, in substeps of so many seconds.

        pymunk moves bodies before it solves their joints. Starting one substep back lets what is
        held learn of a change of speed before it is left behind.
        """
        if not self.by_trace:
            return
        rows = []
        for trace, proxy in self.by_trace.items():
            proxy.velocity = trace.velocity
            rows.append((trace.before, trace.angle_before, proxy.velocity, trace.spin))
        places, angles, velocities, spins = np.array(rows, complex).T
        motion = np.column_stack([to_points(velocities), spins.real])
        leads, bodies = self._states[:, 0], self._states[:, 1]
        change = motion - leads[:, 3:]
        bodies[:, :3] -= change * substep
        bodies[:, 3:] += change
        leads[:, :3] = np.column_stack([to_points(places), angles.real]) - motion * substep
        leads[:, 3:] = motion
        self._bodies.set_state(np.arange(2 * len(rows)), self._states.reshape(-1, 6))
