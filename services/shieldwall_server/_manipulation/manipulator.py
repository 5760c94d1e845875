"""Lets hands move pieces, by whichever technique the app has chosen."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, get_args

import pymunk

from shieldwall._protocol.looks import Look
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._manipulation.filtered_input import FingerTrace, OutlineTrace, Trace
from shieldwall_server._manipulation.input_budget import InputBudget
from shieldwall_server._manipulation.movables import MAX_STEP_MM, Pieces
from shieldwall_server._manipulation.outline_proxy import OutlineProxy
from shieldwall_server._manipulation.particle_proxy import Particles
from shieldwall_server._manipulation.point_proxies import (
    FingerProxy,
    ForceProxy,
    PointProxy,
    SpringProxy,
)
from shieldwall_server._manipulation.proxy import Proxy
from shieldwall_server._manipulation.proxy_set import Proxies
from shieldwall_server._physics.chipmunk import Handle, filter_contacts
from shieldwall_server._physics.space import PROXY

Technique = Literal["hybrid", "force", "joints", "proxy", "particles"]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)

_POINT_PROXIES = {
    "hybrid": FingerProxy,
    "force": ForceProxy,
    "joints": SpringProxy,
    "proxy": PointProxy,
}
_MAX_SUBSTEPS = 12
# Substeps times the pieces and the proxies' work; beyond it, tunnelling is preferred to a late tick
_MAX_WORK = 8400


class Manipulator:
    def __init__(self, space: pymunk.Space) -> None:
        self.pieces = Pieces(space)
        self.particles = Particles(self.pieces)
        self.technique: Technique = "hybrid"
        self.traces: dict[int, Trace] = {}  # by the id of the touch or shield
        self.proxies = Proxies(self.pieces)
        self._applied: Technique = self.technique
        self._filter = filter_contacts(space, PROXY, self._should_collide)

    def follow(self, touches: Sequence[Touch], shields: Sequence[Shield], present: float) -> None:
        """Advance the traces by a tick, and make traces for new touches and solid shields.

        `present` is the `amount` of all input on the table.
        """
        before, self.traces = self.traces, {}
        budget = InputBudget(before.values(), present)
        waiting: set[Shield | None] = set()  # their fingertips wait too, as they may be covered
        for shield in [shield for shield in shields if not shield.is_finger]:
            if shield.id in before:
                self.traces[shield.id] = before[shield.id]
            elif budget.outlines > 0:
                self.traces[shield.id] = new = OutlineTrace(shield)
                budget.spend_on(new)
            elif budget.outlines_in_all > 0:
                waiting.add(shield)
        for touch in touches:
            if touch.shield is not None and not touch.shield.solid:
                continue
            if touch.id in before:
                self.traces[touch.id] = before[touch.id]
            elif budget.fingers > 0 and touch.shield not in waiting:
                self.traces[touch.id] = FingerTrace(touch)
                budget.fingers -= 1
        tips: dict[Shield | None, list[FingerTrace]] = {}
        for trace in reversed(self.traces.values()):  # fingers first
            trace.advance()
            if isinstance(trace, FingerTrace):
                tips.setdefault(trace.hand, []).append(trace)
            elif isinstance(trace, OutlineTrace):
                trace.update_fingertips(tips.get(trace.hand, []))

    def act(self, substeps: int, top_speed: float, prepare: Callable[[], None]) -> int:
        """Prepare the space for a tick, and return the number of substeps that it needs.

        `prepare` is called after the pieces have been read, and before hands move them.
        """
        traces = self._active_traces() if self.pieces else []
        by_particles = self.technique == "particles"
        if self._applied != self.technique:
            self._applied = self.technique
            self.proxies.sync([], self._make_proxy, throw=False)
        self.proxies.sync([] if by_particles else traces, self._make_proxy, throw=True)
        self.pieces.read()
        prepare()
        needed = (
            self.particles.act(traces if by_particles else []) / MAX_STEP_MM
            + self.proxies.update_contacts()
        )
        work = len(self.pieces.rows) + self.proxies.work
        affordable = min(_MAX_SUBSTEPS, _MAX_WORK // max(work, 1))
        substeps = max(substeps, min(math.ceil(needed), affordable))
        self.proxies.drive(1 / TICK_RATE / substeps)
        self.pieces.apply_friction(1 / TICK_RATE / substeps, top_speed)
        return substeps

    def feedback(self) -> Look | None:
        parts = [part for proxy in self.proxies.by_trace.values() for part in proxy.feedback()]
        parts += self.particles.feedback()
        return Look(*parts) if parts else None

    def _active_traces(self) -> list[Trace]:
        """Return the traces to use. Of a hand, that is the outline, the fingertips, or both."""
        if self.technique == "hybrid":
            # A fingertip within a flat hand needs no proxy yet.
            outlines = [trace for trace in self.traces.values() if isinstance(trace, OutlineTrace)]
            covered = {tip for outline in outlines for tip in outline.covered_tips}
            covered -= self.proxies.by_trace.keys()
            return [trace for trace in self.traces.values() if trace not in covered]
        traces = dict(self.traces)
        for number, trace in self.traces.items():
            if isinstance(trace, FingerTrace) and (hand := trace.hand) and not hand.is_finger:
                traces.pop(number if self.technique == "particles" else hand.id, None)
        return list(traces.values())

    def _make_proxy(self, trace: Trace) -> Proxy:
        if self.technique == "hybrid" and isinstance(trace, OutlineTrace):
            return OutlineProxy(trace, self.pieces)
        return _POINT_PROXIES[self.technique](trace, self.pieces)

    def _should_collide(self, own_body: Handle, other_shape: Handle) -> bool:
        piece = self.pieces.by_shape.get(other_shape)
        if piece is None or not piece.entity.pushable:
            return False
        proxy = self.proxies.by_body.get(own_body)
        return proxy is None or proxy.meets(piece)
