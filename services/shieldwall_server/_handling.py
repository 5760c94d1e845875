"""Lets hands move pieces, by whichever technique the app has chosen."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, get_args

import pymunk

from shieldwall._looks import Look
from shieldwall._wire import TICK_RATE
from shieldwall_server._outline_proxy import OutlineProxy
from shieldwall_server._particles import Particles
from shieldwall_server._pieces import STRIDE, Pieces
from shieldwall_server._point_proxies import FingerProxy, ForceProxy, PointProxy, SpringProxy
from shieldwall_server._proxy import PROXY, Proxy
from shieldwall_server._shield import Shield
from shieldwall_server._touch import Touch
from shieldwall_server._trace import FingerTrace, OutlineTrace, Trace

Technique = Literal["hybrid", "force", "joints", "proxy", "particles"]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)

_POINTS = {"hybrid": FingerProxy, "force": ForceProxy, "joints": SpringProxy, "proxy": PointProxy}
_MAX_SUBSTEPS = 12


class Handling:
    def __init__(self, space: pymunk.Space) -> None:
        self.pieces = Pieces(space)
        self.particles = Particles(self.pieces)
        self.technique: Technique = "hybrid"
        self.traces: dict[int, Trace] = {}  # by the id of the touch or shield
        self.proxies: dict[Trace, Proxy] = {}
        self._acting: Technique = self.technique
        self._by_body: dict[pymunk.Body, Proxy] = {}
        space.add_wildcard_collision_handler(PROXY).begin = self._begin

    def follow(self, touches: Sequence[Touch], shields: Sequence[Shield]) -> None:
        """Move the traces on by a tick."""
        before, self.traces = self.traces, {}
        for shield in shields:
            if shield.solid and not shield.is_finger:
                self.traces[shield.id] = before.get(shield.id) or OutlineTrace(shield)
        for touch in touches:
            if touch.shield is None or touch.shield.solid:
                self.traces[touch.id] = before.get(touch.id) or FingerTrace(touch)
        for trace in self.traces.values():
            trace.advance()

    def act(self, substeps: int, top_speed: float, between: Callable[[], None]) -> int:
        """Get the space ready for a tick. Returns how many substeps that needs.

        `between` is called once the pieces have been read, before hands move them.
        """
        traces = self._chosen() if self.pieces else []
        by_particles = self.technique == "particles"
        self._lift_all_but([] if by_particles or self._acting != self.technique else traces)
        self._acting = self.technique
        self.pieces.read()
        between()
        needed = self.particles.act(traces if by_particles else []) / STRIDE
        for trace in [] if by_particles else traces:
            proxy = self.proxies.get(trace) or self._make_proxy(trace)
            proxy.feel()
            needed = max(needed, proxy.substeps_needed())
        substeps = max(substeps, min(math.ceil(needed), _MAX_SUBSTEPS))
        for proxy in self.proxies.values():
            proxy.drive(1 / TICK_RATE / substeps)
        self.pieces.rub(1 / TICK_RATE / substeps, top_speed)
        return substeps

    def feedback(self) -> Look | None:
        parts = [part for proxy in self.proxies.values() for part in proxy.feedback()]
        parts += self.particles.feedback()
        return Look(*parts) if parts else None

    def _chosen(self) -> list[Trace]:
        """Particles know a hand by its outline, points by its fingertips, the hybrid by both."""
        traces = dict(self.traces)
        for number, trace in self.traces.items():
            hand = trace.touch.shield if isinstance(trace, FingerTrace) else None
            if hand and not hand.is_finger and self.technique != "hybrid":
                traces.pop(number if self.technique == "particles" else hand.id, None)
        return list(traces.values())

    def _lift_all_but(self, staying: list[Trace]) -> None:
        for trace in [trace for trace in self.proxies if trace not in staying]:
            proxy = self.proxies.pop(trace)
            del self._by_body[proxy.body]
            touch = trace.touch if isinstance(trace, FingerTrace) else None
            proxy.lift(throws=trace not in self.traces.values() and not (touch and touch.cancelled))

    def _make_proxy(self, trace: Trace) -> Proxy:
        proxy: Proxy
        if self.technique == "hybrid" and isinstance(trace, OutlineTrace):
            proxy = OutlineProxy(trace, self.pieces)
        else:
            proxy = _POINTS[self.technique](trace, self.pieces)
        self.proxies[trace] = self._by_body[proxy.body] = proxy
        return proxy

    def _begin(self, arbiter: pymunk.Arbiter, _space: pymunk.Space, _data: object) -> bool:
        own, other = arbiter.shapes
        piece = self.pieces.by_shape.get(other)
        if not (piece and piece.entity.pushable and piece.body.body_type == pymunk.Body.DYNAMIC):
            return False
        proxy = self._by_body.get(own.body)
        return proxy is None or proxy.meets(piece)
