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
# The most new input in one tick: two hands or an arm. The rest is taken in the next ticks.
_LANDING_VERTICES, _LANDING_FINGERS = 150, 10
# The most input at once: about 24 outlines. The rest moves nothing until some of that has gone.
_MAX_VERTICES, _MAX_FINGERS = 2400, 80
_OUTLINE_COST = 30  # what an outline costs besides its vertices, counted in vertices


class Manipulator:
    def __init__(self, space: pymunk.Space) -> None:
        self.pieces = Pieces(space)
        self.particles = Particles(self.pieces)
        self.technique: Technique = "hybrid"
        self.traces: dict[int, Trace] = {}  # by the id of the touch or shield
        self.proxies = Proxies(self.pieces)
        self._applied: Technique = self.technique
        self._filter = filter_contacts(space, PROXY, self._should_collide)

    def follow(self, touches: Sequence[Touch], shields: Sequence[Shield]) -> None:
        """Advance the traces by a tick, and make traces for new touches and solid shields."""
        before, self.traces = self.traces, {}
        outlines = [trace for trace in before.values() if isinstance(trace, OutlineTrace)]
        room = _MAX_VERTICES - sum(map(_cost, outlines))
        landing = min(_LANDING_VERTICES, room)
        fingers = min(_LANDING_FINGERS, _MAX_FINGERS - len(before) + len(outlines))
        waiting: set[Shield | None] = set()  # their fingertips wait too, as they may be covered
        for shield in shields:
            if shield.is_finger:
                continue
            if trace := before.get(shield.id):
                self.traces[shield.id] = trace
            elif landing > 0:
                self.traces[shield.id] = new = OutlineTrace(shield)
                landing, room = landing - _cost(new), room - _cost(new)
            elif room > 0:
                waiting.add(shield)
        for touch in touches:
            if touch.shield is not None and not touch.shield.solid:
                continue
            if trace := before.get(touch.id):
                self.traces[touch.id] = trace
            elif touch.shield not in waiting and (fingers := fingers - 1) >= 0:
                self.traces[touch.id] = FingerTrace(touch)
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
            return [trace for trace in self.traces.values() if not self._is_covered_tip(trace)]
        traces = dict(self.traces)
        for number, trace in self.traces.items():
            if isinstance(trace, FingerTrace) and (hand := trace.hand) and not hand.is_finger:
                traces.pop(number if self.technique == "particles" else hand.id, None)
        return list(traces.values())

    def _is_covered_tip(self, trace: Trace) -> bool:
        """Return whether it is a fingertip within a flat hand, which needs no proxy yet."""
        if (
            not isinstance(trace, FingerTrace)
            or trace.hand is None
            or trace in self.proxies.by_trace
        ):
            return False
        hand = self.traces.get(trace.hand.id)
        return isinstance(hand, OutlineTrace) and trace in hand.covered_tips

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


def _cost(trace: OutlineTrace) -> int:
    return len(trace.sides) + _OUTLINE_COST
